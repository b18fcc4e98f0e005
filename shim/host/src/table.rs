//! A plugin's table, checked and copied, and the way to call through it.

use crate::{Error, ErrorKind, Result};
use gpushim_abi as abi;
use std::ffi::c_void;
use std::mem::offset_of;

/// Calls an entry of a [`Table`] or a `Context` inside a `tracing` span, and gives a `Result`.
/// It needs an `unsafe` block: the caller keeps the entry's contract.
macro_rules! call {
    ($callee:expr, $entry:ident($($argument:expr),* $(,)?)) => {{
        let callee = &$callee;
        let span = tracing::level_enabled!(tracing::Level::TRACE)
            .then(|| tracing::trace_span!(stringify!($entry), backend = callee.name()).entered());
        let outcome = match callee.entries().$entry {
            Some(entry) => match entry($($argument),*) {
                status if status.is_null() => Ok(()),
                status => Err(callee.failure(status)),
            },
            None => Err($crate::table::unsupported(callee.name(), stringify!($entry))),
        };
        // Dropping the `Option` would be a call, even with no span in it.
        if let Some(span) = span {
            drop(span);
        }
        outcome
    }};
}
pub(crate) use call;

/// A plugin's opaque handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(*mut c_void);

// SAFETY: the ABI lets any thread use any handle, and the host never dereferences one.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const fn new(raw: *mut c_void) -> Self {
        Self(raw)
    }

    /// The handle that `make` writes to its out-parameter.
    pub fn create(make: impl FnOnce(*mut *mut c_void) -> Result<()>) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        make(&raw mut raw)?;
        Ok(Self(raw))
    }

    pub fn raw(self) -> *mut c_void {
        self.0
    }
}

/// A copy of a plugin's table at the host's size, in which entries that the plugin lacks are null.
pub(crate) struct Table {
    entries: abi::Plugin,
    name: String,
}

impl Table {
    /// # Safety
    /// `plugin` is null or points to at least a `size` and a `version`. If they are plausible, it
    /// is a table that keeps the ABI's contract for the rest of the process.
    pub unsafe fn read(plugin: *const abi::Plugin) -> Result<Self> {
        let refuse = |why: String| Err(Error::new(ErrorKind::Plugin, why));
        if plugin.is_null() {
            return refuse("its entry point returned no table".into());
        }
        // SAFETY: every version of the table starts with these two.
        let (size, version) = unsafe { ((*plugin).size, (*plugin).version) };
        if version != abi::ABI_VERSION {
            return refuse(format!(
                "it is built for version {version} of the plugin ABI, and this program for version {}",
                abi::ABI_VERSION
            ));
        }
        if size < offset_of!(abi::Plugin, start) {
            return refuse(format!("its table of {size} bytes is too short"));
        }
        let mut entries = abi::Plugin::new(c"");
        // Never half a pointer.
        let shared = size.min(size_of::<abi::Plugin>()) / size_of::<usize>() * size_of::<usize>();
        // SAFETY: both tables have `shared` bytes, laid out alike, and the name is null or a string.
        let name = unsafe {
            (plugin.cast::<u8>()).copy_to_nonoverlapping((&raw mut entries).cast(), shared);
            abi::text(entries.name).unwrap_or_default()
        };
        if matches!(&*name, "" | "auto" | "gpu") || !name.chars().all(is_name_char) {
            return refuse(format!(
                "its name {name:?} cannot be a selector; use lower-case letters, digits, - and _"
            ));
        }
        let required = [
            ("start", entries.start.is_some()),
            ("device_info", entries.device_info.is_some()),
            ("device_open", entries.device_open.is_some()),
        ];
        if let Some((entry, _)) = required.iter().find(|(_, present)| !present) {
            return refuse(format!("its table lacks the required entry `{entry}`"));
        }
        Ok(Self { entries, name })
    }

    #[inline]
    pub fn entries(&self) -> &abi::Plugin {
        &self.entries
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// # Safety
    /// `status` is what an entry has just returned.
    #[cold]
    pub unsafe fn failure(&self, status: abi::Status) -> Error {
        // SAFETY: it has not been released yet.
        let cause = unsafe { abi::Error::from_status(status) };
        let cause = cause.unwrap_or_else(|| abi::Error::new(abi::Kind::PLUGIN, "no cause given"));
        Error::of_plugin(&self.name, cause)
    }
}

#[cold]
pub(crate) fn unsupported(backend: &str, entry: &str) -> Error {
    let message = format!("this back end does not offer `{entry}`");
    Error::new(ErrorKind::Unsupported, message).on(backend)
}

pub(crate) fn is_name_char(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')
}
