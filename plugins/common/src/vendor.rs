//! What sets one vendor apart.

use crate::{Binder, Code, Codes, Device, Driver, Result, Started};
use gpushim_abi::{Address, Context, Function, Isa, Module, Stream};
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// A vendor's own calls, and the steps that use them.
pub trait Vendor: Sized + Send + Sync + 'static {
    /// What the driver calls a thread's current context. All-zero bytes are a valid value.
    type Context: Copy;

    /// The back end's name in selectors.
    const NAME: &'static CStr;
    /// The API's name in messages.
    const TITLE: &'static str;
    /// The images that its devices run.
    const ISA: Isa;
    /// Whose libraries to look for.
    const LIBRARIES: gpushim_locate::Vendor;
    /// Two copies of the library cannot share a process, so the first that loads is the last.
    const ONE_A_PROCESS: bool;
    /// The oldest supported driver version, as the driver encodes it.
    const OLDEST: i32;
    /// Its result codes.
    const CODES: &'static Codes;

    /// Where the outcome of the start is kept.
    fn started() -> &'static OnceLock<Started<Self>>;

    /// Lists every symbol and constant.
    fn bind(binder: &mut Binder) -> Driver<Self>;

    /// Spells a version that the driver encoded as one number.
    fn dotted(version: i32) -> String;

    /// The version of the vendor's runtime library, if the process holds one.
    fn runtime_version(&self) -> Option<i32>;

    /// The driver's description of a code.
    fn describe(&self, code: Code) -> Option<String>;

    /// Clears what a failed call left behind for the next caller on this thread to trip over.
    fn forget_error(&self) {}

    /// What to do about a start that failed with `code`, where the code alone tells.
    fn cure(code: Code) -> Option<&'static str>;

    /// The host's form of a context.
    fn to_host(context: Self::Context) -> Context;

    /// The inverse of [`Vendor::to_host`].
    fn from_host(context: Context) -> Self::Context;

    /// A device's architecture, such as `sm_90`.
    fn architecture(driver: &Driver<Self>, device: Device) -> Result<String>;

    /// The shared memory that a block can opt into, where that is more than it gets anyway.
    fn opt_in_shared_memory(_: &Driver<Self>, _: Device) -> Option<u32> {
        None
    }

    /// Opens a device, leaving the current context as it is.
    fn open(driver: &Driver<Self>, device: Device) -> Result<Self::Context>;

    /// Queues a copy from pinned memory to pinned memory.
    ///
    /// # Safety
    /// As for the table's `memory_copy`.
    unsafe fn copy_on_host(
        driver: &Driver<Self>,
        copy: (Address, Address, usize, Stream),
    ) -> Result;

    /// Loads an image into the current context.
    ///
    /// # Safety
    /// As for the table's `module_load`.
    unsafe fn load(driver: &Driver<Self>, image: &[u8]) -> Result<Module>;

    /// Finds a kernel that is linked into the process.
    ///
    /// # Safety
    /// As for the table's `function_from_host`.
    unsafe fn function_from_host(driver: &Driver<Self>, address: *const c_void)
    -> Result<Function>;
}
