//! Reading and writing through the caller's pointers, any of which may be null.

use crate::error::{Result, api, gpushim_status, invalid};
use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

/// Where a result goes.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// `pointer` is null, or writable while the result lives.
    pub unsafe fn new(pointer: *mut T) -> Result<Self> {
        NonNull::new(pointer)
            .map(Self)
            .ok_or_else(|| invalid("the pointer for the result is null"))
    }

    pub fn write(&self, value: T) {
        // SAFETY: `new` requires it.
        unsafe { self.0.write_unaligned(value) };
    }
}

/// The body of a function that gives one value.
///
/// # Safety
/// `out` is null or writable.
pub(crate) unsafe fn answer<T>(out: *mut T, value: impl FnOnce() -> Result<T>) -> gpushim_status {
    // SAFETY: passed on from the caller.
    api(|| unsafe { Out::new(out) }.and_then(|out| value().map(|value| out.write(value))))
}

/// # Safety
/// `text` is null or a C string that lives for `'a`.
pub(crate) unsafe fn optional_text<'a>(text: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: it is not null, so the caller vouches for it.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose()
        .map_err(|error| invalid(format!("`{name}` is not UTF-8: {error}")))
}

/// # Safety
/// As for `optional_text`.
pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: passed on from the caller.
    unsafe { optional_text(text, name) }?.ok_or_else(|| invalid(format!("`{name}` is null")))
}

/// A pointer that a slice of `count` items can have.
pub(crate) fn checked<T>(items: *const T, count: usize, name: &str) -> Result<*mut T> {
    match count {
        0 => Ok(NonNull::dangling().as_ptr()),
        _ if items.is_null() => Err(invalid(format!("`{name}` is null"))),
        _ if !items.is_aligned() || std::alloc::Layout::array::<T>(count).is_err() => Err(invalid(
            format!("`{name}` cannot hold {count} items at {items:p}"),
        )),
        _ => Ok(items.cast_mut()),
    }
}

/// # Safety
/// `items` is null, or points to `count` items that live for `'a`.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: passed on from the caller.
    checked(items, count, name).map(|items| unsafe { std::slice::from_raw_parts(items, count) })
}
