//! The one rule on where code may be loaded from, for every path that the user did not name.

use crate::os;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Why code at a path may have been put there by someone else.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Untrusted {
    /// The path is relative.
    #[error("{} depends on the working folder", .0.display())]
    Relative(PathBuf),
    /// The file, or a folder on the way to it, is open to other users.
    #[error("other users can write to {} (`chmod go-w` it)", .0.display())]
    Writable(PathBuf),
    /// The file, or a folder on the way to it, has an owner who could change it.
    #[error("{} belongs to another user (uid {})", .0.display(), .1)]
    ForeignOwner(PathBuf, u32),
    /// The path could not be examined.
    #[error("{} cannot be examined: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
}

/// Checks that nobody but this user, root and this program's owner can change an existing file,
/// or what is in an existing folder.
///
/// Every folder above counts too, before and after links are followed. One that is open to all
/// but sticky, like `/tmp`, is fine as a parent, though not as the folder that holds the code.
/// A path that the user named needs no check.
///
/// ```
/// assert!(gpushim_locate::trust::check("plugins/libsample.so").is_err());
/// ```
pub fn check(path: impl AsRef<Path>) -> Result<(), Untrusted> {
    let path = path.as_ref();
    if path.is_relative() {
        return Err(Untrusted::Relative(path.into()));
    }
    let real = path
        .canonicalize()
        .map_err(|error| Untrusted::Unreadable(path.into(), error))?;
    check_ancestors(&real)?;
    if real != path {
        check_ancestors(path)?;
    }
    Ok(())
}

/// Checks who can change an open file, wherever it lies. That is enough for a file that is read
/// through this handle and whose contents prove its name. `path` is for the message.
pub fn check_open(file: &File, path: &Path) -> Result<(), Untrusted> {
    let metadata = (file.metadata()).map_err(|error| Untrusted::Unreadable(path.into(), error))?;
    match os::foreign_owner(&metadata) {
        Some(owner) => Err(Untrusted::ForeignOwner(path.into(), owner)),
        None if os::others_can_write(&metadata) => Err(Untrusted::Writable(path.into())),
        None => Ok(()),
    }
}

fn check_ancestors(path: &Path) -> Result<(), Untrusted> {
    let mut above_the_folder = false;
    for part in path.ancestors() {
        let unreadable = |error| Untrusted::Unreadable(part.into(), error);
        let link = part.symlink_metadata().map_err(unreadable)?;
        let target = if link.is_symlink() {
            part.metadata().map_err(unreadable)?
        } else {
            link.clone()
        };
        if let Some(owner) = os::foreign_owner(&link).or_else(|| os::foreign_owner(&target)) {
            return Err(Untrusted::ForeignOwner(part.into(), owner));
        }
        if os::others_can_write(&target) && !(above_the_folder && os::is_sticky(&target)) {
            return Err(Untrusted::Writable(part.into()));
        }
        above_the_folder |= target.is_dir();
    }
    Ok(())
}
