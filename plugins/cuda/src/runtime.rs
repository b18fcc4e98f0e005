//! The copies of libcudart that the program brought. The plugin never loads one itself.

use crate::codes::RUNTIME_CODES;
use crate::symbols::Runtime;
use gpushim_abi::{Error, Function, Kind};
use gpushim_plugin_common::{Code, Result, with_loaded};
use std::ffi::c_void;

const SONAMES: [&str; 3] = ["libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"];

const ONLY_SHARED: &str = "a kernel is found by its host address only through the shared \
                           libcudart that registered it; link it with `nvcc -cudart shared`";

fn loaded() -> impl Iterator<Item = Runtime> {
    // SAFETY: these are the names of libcudart.
    (SONAMES.iter()).filter_map(|soname| unsafe { with_loaded(soname, Runtime::bind) })
}

/// The version of the newest copy.
pub(crate) fn version() -> Option<i32> {
    let mut version = 0;
    // SAFETY: it writes one integer.
    let code = unsafe { loaded().next()?.version.invoke((&raw mut version,)) };
    (code == Some(Code::SUCCESS)).then_some(version)
}

/// Asks each copy for the kernel, in the current context.
///
/// # Safety
/// `address` is a function's.
pub(crate) unsafe fn function_from_host(address: *const c_void) -> Result<Function> {
    let mut error = Error::new(Kind::NOT_FOUND, ONLY_SHARED);
    for runtime in loaded() {
        let (call, mut function) = (&runtime.function_from_host, std::ptr::null_mut());
        // SAFETY: it only looks the address up, and writes one handle.
        match unsafe { call.invoke((&raw mut function, address)) } {
            Some(Code::SUCCESS) => return Ok(function),
            Some(code) => {
                // SAFETY: it has no arguments. Left there, the error would reach the program.
                unsafe { runtime.take_last_error.invoke(()) };
                error = RUNTIME_CODES.error(code, None);
                error.call = Some(call.name().to_owned());
                if error.kind != Kind::NOT_FOUND {
                    break;
                }
                error.message = ONLY_SHARED.to_owned();
            }
            None => {}
        }
    }
    Err(error)
}
