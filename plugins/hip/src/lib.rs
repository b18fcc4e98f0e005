//! gpushim's plugin for AMD GPUs. It loads `libamdhip64`, of HIP 5 to 7, at run time.
//!
//! It is checked against AMD's headers and libraries, but has not run on AMD hardware.

mod codes;
mod symbols;

#[doc(hidden)]
pub use symbols::Hip;

use gpushim_abi::{Address, Context, Error, Function, Isa, Module, Plugin, Status, Stream};
use gpushim_plugin_common::{Binder, Code, Codes, Device, Driver, Result, Started, Vendor, table};
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// The plugin's table. Getting it touches no driver.
pub fn plugin() -> &'static Plugin {
    &PLUGIN
}

/// The error that a `hipError_t` stands for; `None` for success. It loads no driver.
pub fn error(code: i32) -> Option<Error> {
    Driver::<Hip>::error_of(code)
}

static PLUGIN: Plugin = Plugin {
    device_close: Some(device_close),
    function_allow_shared: Some(function_allow_shared),
    ..table::<Hip>()
};

/// HIP keeps every device open for as long as the process lives.
extern "C" fn device_close(_: u32, _: Context) -> Status {
    std::ptr::null()
}

/// A block gets all of an AMD chip's shared memory without asking.
extern "C" fn function_allow_shared(_: Function, _: u32) -> Status {
    std::ptr::null()
}

impl Vendor for Hip {
    /// HIP's context calls are deprecated: a thread has a current device instead.
    type Context = Device;

    const NAME: &'static CStr = c"hip";
    const TITLE: &'static str = "HIP";
    const ISA: Isa = Isa::AMD;
    const LIBRARIES: gpushim_locate::Vendor = gpushim_locate::Vendor::Hip;
    const ONE_A_PROCESS: bool = true;
    const OLDEST: i32 = 50_000_000;
    const CODES: &'static Codes = &codes::CODES;

    #[inline(always)]
    fn started() -> &'static OnceLock<Started<Self>> {
        static STARTED: OnceLock<Started<Hip>> = OnceLock::new();
        &STARTED
    }

    fn bind(binder: &mut Binder) -> Driver<Self> {
        symbols::bind(binder)
    }

    fn dotted(version: i32) -> String {
        let (major, minor) = (version / 10_000_000, version / 100_000 % 100);
        format!("{major}.{minor}.{}", version % 100_000)
    }

    fn runtime_version(&self) -> Option<i32> {
        let mut version = 0;
        // SAFETY: it writes one integer.
        let code = unsafe { self.runtime_version.invoke((&raw mut version,)) };
        (code == Some(Code::SUCCESS)).then_some(version)
    }

    fn describe(&self, code: Code) -> Option<String> {
        // SAFETY: it takes any number, and returns a static string.
        let text = unsafe { gpushim_abi::text(self.error_text.invoke((code,))?) };
        // HIP 5 only repeats the code's name.
        text.filter(|text| !text.starts_with("hipError"))
    }

    /// Other users of HIP in the process check this after their launches, and from HIP 7 on a
    /// call that succeeds no longer clears it.
    fn forget_error(&self) {
        // SAFETY: it has no arguments.
        unsafe { self.take_last_error.invoke(()) };
    }

    fn cure(code: Code) -> Option<&'static str> {
        const INSUFFICIENT_DRIVER: Code = Code(35);
        (code == INSUFFICIENT_DRIVER)
            .then_some("update the amdgpu kernel driver, or use an older ROCm")
    }

    /// Null means "none" to the host, so ordinals count from 1.
    fn to_host(device: Device) -> Context {
        std::ptr::without_provenance_mut((device as usize).wrapping_add(1))
    }

    fn from_host(context: Context) -> Device {
        context.addr().wrapping_sub(1) as Device
    }

    fn architecture(driver: &Driver<Self>, device: Device) -> Result<String> {
        let properties = match driver.own.properties.get.is_present() {
            true => &driver.own.properties,
            false => &driver.own.old_properties,
        };
        // One word more than the struct, so that the name ends in a zero byte whatever it holds.
        let mut words = vec![0_u64; properties.size as usize / 8 + 1];
        // SAFETY: the buffer is aligned and large enough, and the offset lies within it.
        unsafe {
            driver.call(&properties.get, (words.as_mut_ptr().cast(), device))?;
            let name = words
                .as_ptr()
                .byte_add(properties.architecture_offset as usize);
            Ok(gpushim_abi::text(name.cast()).unwrap_or_default())
        }
    }

    fn open(_: &Driver<Self>, device: Device) -> Result<Device> {
        Ok(device)
    }

    unsafe fn copy_on_host(
        driver: &Driver<Self>,
        (to, from, bytes, stream): (Address, Address, usize, Stream),
    ) -> Result {
        let own = &driver.own;
        // SAFETY: the caller vouches for the ranges and the stream.
        unsafe { driver.call(&own.copy_any, (to, from, bytes, own.host_to_host, stream)) }
    }

    unsafe fn load(driver: &Driver<Self>, image: &[u8]) -> Result<Module> {
        let image = image.as_ptr().cast();
        // SAFETY: the caller vouches for the image.
        unsafe { driver.fetch(&driver.own.module_load, |module| (module, image)) }
    }

    unsafe fn function_from_host(
        driver: &Driver<Self>,
        address: *const c_void,
    ) -> Result<Function> {
        // SAFETY: it only looks the address up, and writes one handle.
        unsafe { driver.fetch(&driver.own.function_from_host, |to| (to, address)) }
    }
}
