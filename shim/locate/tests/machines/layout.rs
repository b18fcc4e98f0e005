//! Lays out a machine in a temporary folder.

use gpushim_locate::{Lost, Machine, Search};
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub struct Layout(tempfile::TempDir);

/// A library that has the driver's soname, and whose `cuInit` returns `code`.
fn library_answering(code: i32) -> Vec<u8> {
    let layout = Layout::new();
    let source = layout.file(
        "driver.c",
        format!("int cuInit(unsigned flags) {{ return {code}; }}"),
    );
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o"]);
    assert!(
        compiler
            .arg(layout.path("out"))
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    fs::read(layout.path("out")).unwrap()
}

pub static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| library_answering(0));
pub static STUB: LazyLock<Vec<u8>> = LazyLock::new(|| library_answering(34));

impl Layout {
    pub fn new() -> Self {
        // SAFETY: `umask` has no precondition. Folders that a group can write to are not trusted.
        unsafe { libc::umask(0o022) };
        let layout = Self(tempfile::tempdir().unwrap());
        layout.chmod("", 0o755);
        layout
    }

    pub fn machine(&self) -> Machine {
        Machine::at(self.0.path())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// A value for a variable such as `PATH`.
    pub fn list(&self, folders: &[&str]) -> std::ffi::OsString {
        std::env::join_paths(folders.iter().map(|folder| self.path(folder))).unwrap()
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn with_folder(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.with_folder(path);
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn library(&self, path: &str) -> PathBuf {
        self.file(path, &*LIBRARY)
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> PathBuf {
        let path = self.with_folder(path);
        symlink(target, &path).unwrap();
        path
    }

    /// A shell script. Another process writes it, since a file that this one had open for writing
    /// while a neighbouring test forked would not run.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.with_folder(path);
        let mut writer = Command::new("sh");
        writer
            .args(["-c", r#"cat > "$0" && chmod 755 "$0""#])
            .arg(&path)
            .stdin(Stdio::piped());
        let mut writer = writer.spawn().unwrap();
        write!(writer.stdin.take().unwrap(), "#!/bin/sh\n{body}\n").unwrap();
        assert!(writer.wait().unwrap().success());
        path
    }

    pub fn ptxas(&self, root: &str, version: &str) -> PathBuf {
        let banner = format!("echo 'Cuda compilation tools, release 0.0, V{version}'");
        self.script(&format!("{root}/bin/ptxas"), &banner)
    }
}

pub fn paths(search: Search) -> Vec<PathBuf> {
    search.map(|found| found.path).collect()
}

#[track_caller]
pub fn assert_lost(lost: &[Lost], path: &Path, words: &str) {
    let reason = lost
        .iter()
        .find(|lost| lost.path == path)
        .map(|lost| &lost.reason);
    assert!(
        reason.is_some_and(|reason| reason.contains(words)),
        "{path:?}, {words:?}: {lost:#?}"
    );
}
