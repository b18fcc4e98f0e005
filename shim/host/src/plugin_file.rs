//! Looks at a plugin library before the loader does, which crashes on one that is cut short.

use crate::{Error, ErrorKind, Result};
use object::{Object, ObjectSegment};
use std::path::Path;

pub(crate) fn check(path: &Path) -> Result<()> {
    let refuse = |why: String| Error::new(ErrorKind::Plugin, why);
    let unreadable = |error| refuse(format!("it cannot be read: {error}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("it is no plugin: it is not a file".into()));
    }
    let file = object::ReadCache::new(std::fs::File::open(path).map_err(unreadable)?);
    let library = object::File::parse(&file)
        .map_err(|error| refuse(format!("it is no shared library, or is cut short: {error}")))?;
    let mut ranges = library.segments().map(|segment| segment.file_range());
    if ranges.any(|(start, length)| start.saturating_add(length) > metadata.len()) {
        return Err(refuse("it is cut short".into()));
    }
    Ok(())
}
