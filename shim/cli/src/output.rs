//! Output files, which change only once all of them have been written in full.

use anyhow::{Context, Result, ensure};
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A place that was found fit to write to.
#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    /// With links followed, so that a link stays one and its target changes.
    path: PathBuf,
    /// A device or pipe, such as `/dev/null`, is written to and not replaced.
    is_stream: bool,
}

/// New contents that have not yet taken the old ones' place.
pub struct Draft<'a> {
    output: &'a Output,
    file: Option<NamedTempFile>,
}

impl Output {
    /// Checks a path before any long work is done for it.
    pub fn new(path: &Path) -> Result<Self> {
        let check = || {
            let output = match path.metadata() {
                Ok(file) => {
                    ensure!(!file.is_dir(), "it is a folder");
                    ensure!(!file.permissions().readonly(), "it is read-only");
                    let is_stream = !file.is_file();
                    Self {
                        path: if is_stream {
                            path.into()
                        } else {
                            path.canonicalize()?
                        },
                        is_stream,
                    }
                }
                Err(_) => {
                    ensure!(!path.is_symlink(), "it is a broken link");
                    let last = path
                        .as_os_str()
                        .as_bytes()
                        .rsplit(|&byte| byte == b'/')
                        .next();
                    ensure!(!matches!(last, Some(b"" | b".")), "it names no file");
                    let path = std::path::absolute(path)?;
                    let (folder, name) = path
                        .parent()
                        .zip(path.file_name())
                        .context("it names no file")?;
                    let folder = folder.canonicalize().context("its folder is not there")?;
                    Self {
                        path: folder.join(name),
                        is_stream: false,
                    }
                }
            };
            if !output.is_stream {
                output.temporary()?;
            }
            Ok(output)
        };
        check().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether writing here would undo what is at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        !self.is_stream
            && (self.path == path || path.canonicalize().is_ok_and(|path| path == self.path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        // The umask then gives a new file the usual rights.
        builder
            .prefix(".gpushim-")
            .permissions(Permissions::from_mode(0o666));
        let file = builder.tempfile_in(self.path.parent().unwrap_or(&self.path))?;
        if let Ok(old) = self.path.metadata() {
            // Only root can keep another user as the owner.
            _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file)
    }

    /// Writes the new contents beside the old. Dropping the draft discards them.
    pub fn draft(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Draft<'_>> {
        let attempt = || {
            if self.is_stream {
                return write(&mut File::options().write(true).open(&self.path)?).map(|()| None);
            }
            let mut file = self.temporary()?;
            write(file.as_file_mut())?;
            // Some filesystems report a full disk only now.
            file.as_file().sync_data()?;
            Ok(Some(file))
        };
        Ok(Draft {
            output: self,
            file: attempt().with_context(|| self.failure())?,
        })
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

impl Draft<'_> {
    /// Puts the new contents in place, in one step.
    pub fn commit(self) -> Result<()> {
        if let Some(file) = self.file {
            file.persist(&self.output.path)
                .with_context(|| self.output.failure())?;
        }
        Ok(())
    }
}
