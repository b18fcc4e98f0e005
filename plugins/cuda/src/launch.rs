//! Launching through `cuLaunchKernelEx`, which is quicker than `cuLaunchKernel`.

use crate::symbols::Cuda;
use gpushim_abi::{Function, Launch, Stream};
use gpushim_plugin_common::{Binder, Code, Driver, Result};
use std::ffi::c_void;
use std::mem::offset_of;

const NOT_SUPPORTED: Code = Code(801);

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_memory: u32,
    stream: Stream,
    attributes: *const c_void,
    attribute_count: u32,
}

/// Lists the layout of [`Config`] for the header check.
pub(crate) fn declare_layout(binder: &mut Binder) {
    macro_rules! fields {
        ($($ours:ident: $theirs:literal),*) => {$(
            let expression = concat!("offsetof(CUlaunchConfig, ", $theirs, ")");
            binder.constant(expression, offset_of!(Config, $ours) as u32);
        )*};
    }
    fields!(
        grid: "gridDimX", block: "blockDimX", shared_memory: "sharedMemBytes", stream: "hStream",
        attributes: "attrs", attribute_count: "numAttrs"
    );
    binder.constant("sizeof(CUlaunchConfig)", size_of::<Config>() as u32);
}

/// # Safety
/// As for the table's `launch`.
#[inline(always)]
pub(crate) unsafe fn launch(
    driver: &Driver<Cuda>,
    stream: Stream,
    function: Function,
    launch: &Launch,
) -> Result {
    let config = Config {
        grid: launch.grid,
        block: launch.block,
        shared_memory: launch.shared_memory,
        stream,
        attributes: std::ptr::null(),
        attribute_count: 0,
    };
    let (call, config) = (&driver.own.launch_configured, (&raw const config).cast());
    // SAFETY: the caller vouches for the handles and the arguments.
    unsafe {
        match call.invoke((config, function, launch.arguments, std::ptr::null())) {
            Some(Code::SUCCESS) => Ok(()),
            // A stand-in for NVIDIA's driver may export calls that it does not implement.
            None | Some(NOT_SUPPORTED) => driver.launch(stream, function, launch),
            code => Err(driver.launch_failure(call.name(), code)),
        }
    }
}
