//! A loaded driver, and the steps that take more than one call of it.

use crate::{Arguments, Call, Calls, Code, Constants, Device, Vendor};
use gpushim_abi::{
    Callback, DeviceInfo, Error, Function, FunctionInfo, Graph, Kind, Launch, Stream, fixed_text,
};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// What an entry's body returns.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A vendor's library, bound.
pub struct Driver<V: Vendor> {
    /// The calls that both vendors have.
    pub calls: Calls<V::Context>,
    /// The constants that both vendors have.
    pub constants: Constants,
    /// The rest.
    pub own: V,
}

impl<V: Vendor> Driver<V> {
    /// The driver that the plugin started.
    #[inline(always)]
    pub fn get() -> Result<&'static Self> {
        #[cold]
        fn not_started() -> Error {
            Error::new(Kind::NO_DRIVER, "the driver has not started")
        }
        let started = V::started().get();
        (started.and_then(|started| started.driver())).ok_or_else(not_started)
    }

    /// The error that a code stands for, in the driver's words if it has started. Success is `None`.
    pub fn error_of(code: i32) -> Option<Error> {
        let text = |driver: &Self| driver.own.describe(Code(code));
        (Code(code) != Code::SUCCESS)
            .then(|| V::CODES.error(Code(code), Self::get().ok().and_then(text)))
    }

    /// Makes a call.
    ///
    /// # Safety
    /// As for [`Call::invoke`].
    #[inline(always)]
    pub unsafe fn call<A: Arguments>(&self, call: &Call<A>, arguments: A) -> Result {
        // SAFETY: the caller vouches for the arguments.
        match unsafe { call.invoke(arguments) } {
            Some(Code::SUCCESS) => Ok(()),
            code => Err(self.failure(call.name(), code)),
        }
    }

    /// Makes a call that writes one result, through the pointer that `arguments` is given.
    ///
    /// # Safety
    /// As for [`Call::invoke`], and all-zero bytes are a valid `T`.
    #[inline(always)]
    pub unsafe fn fetch<T, A: Arguments>(
        &self,
        call: &Call<A>,
        arguments: impl FnOnce(*mut T) -> A,
    ) -> Result<T> {
        let mut result = MaybeUninit::zeroed();
        // SAFETY: the caller vouches for the arguments, and the result is zero or the driver's.
        unsafe {
            self.call(call, arguments(result.as_mut_ptr()))?;
            Ok(result.assume_init())
        }
    }

    /// Makes a call to which `no` is an answer and not a failure, and gives false for that.
    ///
    /// # Safety
    /// As for [`Call::invoke`].
    pub unsafe fn ask<A: Arguments>(&self, call: &Call<A>, arguments: A, no: Code) -> Result<bool> {
        // SAFETY: the caller vouches for the arguments.
        match unsafe { call.invoke(arguments) } {
            Some(Code::SUCCESS) => Ok(true),
            Some(code) if code == no => Ok(false),
            code => Err(self.failure(call.name(), code)),
        }
    }

    /// The error of a call that returned `code`, or that the driver lacks.
    #[cold]
    #[inline(never)]
    pub fn failure(&self, call: &str, code: Option<Code>) -> Error {
        let mut error = match code {
            Some(code) => {
                self.own.forget_error();
                V::CODES.error(code, self.own.describe(code))
            }
            None => Error::new(
                Kind::UNSUPPORTED,
                format!("this {} driver lacks {call}; update it", V::TITLE),
            ),
        };
        error.call = Some(call.to_owned());
        error
    }

    /// The driver's version, as it encodes it.
    pub fn version(&self) -> Result<i32> {
        // SAFETY: it writes one integer.
        unsafe { self.fetch(&self.calls.driver_version, |version| (version,)) }
    }

    /// The handle of the device with this ordinal.
    pub fn device(&self, ordinal: u32) -> Result<Device> {
        // SAFETY: it checks the ordinal and writes one integer.
        unsafe { self.fetch(&self.calls.device, |device| (device, ordinal as i32)) }
    }

    /// One of a device's attributes.
    pub fn attribute(&self, device: Device, attribute: u32) -> Result<u32> {
        let call = &self.calls.device_attribute;
        // SAFETY: it checks both numbers and writes one integer.
        let value: i32 = unsafe { self.fetch(call, |value| (value, attribute, device)) }?;
        Ok(value as u32)
    }

    pub(crate) fn describe_device(&self, device: Device, info: &mut DeviceInfo) -> Result {
        let (calls, ids) = (&self.calls, &self.constants);
        let number = |attribute| self.attribute(device, attribute);
        let triple = |[x, y, z]: [u32; 3]| Ok::<_, Error>([number(x)?, number(y)?, number(z)?]);
        // A driver that does not know a feature's attribute does not have the feature.
        let flag = |attribute| number(attribute).is_ok_and(|value| value != 0);
        let text = |call| {
            // SAFETY: it writes at most 255 bytes, so the string ends in a zero byte.
            unsafe {
                let text: [c_char; 256] =
                    self.fetch(call, |text: *mut [c_char; 256]| (text.cast(), 255, device))?;
                Ok::<_, Error>(gpushim_abi::text(text.as_ptr()).unwrap_or_default())
            }
        };
        // SAFETY: each writes the one value that its signature shows.
        let (uuid, memory) = unsafe {
            (
                self.fetch(&calls.device_uuid, |uuid| (uuid, device)),
                self.fetch(&calls.device_memory, |bytes| (bytes, device))?,
            )
        };
        let pci_address = text(&calls.device_pci_address).unwrap_or_default();
        let shared_memory = number(ids.shared_memory)?;
        let opt_in = V::opt_in_shared_memory(self, device).unwrap_or(0);
        info.name = fixed_text(&text(&calls.device_name)?);
        info.arch = fixed_text(&V::architecture(self, device)?);
        info.pci_address = fixed_text(&pci_address.to_ascii_lowercase());
        info.uuid = uuid.unwrap_or_default();
        info.total_memory = memory as u64;
        info.isa = V::ISA;
        info.multiprocessors = number(ids.multiprocessors)?;
        info.warp_size = number(ids.warp_size)?;
        info.max_threads_per_block = number(ids.max_threads_per_block)?;
        info.max_block = triple(ids.max_block)?;
        info.max_grid = triple(ids.max_grid)?;
        info.default_shared_memory = shared_memory;
        info.max_shared_memory = shared_memory.max(opt_in);
        info.gpu = true;
        info.integrated = flag(ids.integrated);
        info.managed_memory = flag(ids.managed_memory) && calls.allocate_managed.is_present();
        info.concurrent_managed_access = flag(ids.concurrent_managed_access);
        Ok(())
    }

    pub(crate) fn stream_create(&self, priority: i32) -> Result<Stream> {
        let (mut least, mut most) = (0, 0);
        if priority != 0 {
            // SAFETY: it writes two integers.
            unsafe { self.call(&self.calls.priority_range, (&raw mut least, &raw mut most)) }?;
        }
        let priority = if priority > 0 { most } else { least };
        let (call, flags) = (
            &self.calls.stream_create,
            self.constants.stream_non_blocking,
        );
        // SAFETY: it writes one handle.
        unsafe { self.fetch(call, |stream| (stream, flags, priority)) }
    }

    /// Uses the older callback call, since host functions are skipped after a fault.
    ///
    /// # Safety
    /// As for the table's `stream_callback`.
    pub(crate) unsafe fn stream_callback(
        &self,
        stream: Stream,
        callback: Callback,
        data: *mut c_void,
    ) -> Result {
        /// # Safety
        /// `boxed` is the box that was queued with this call, which happens once.
        unsafe extern "C" fn relay(_: Stream, result: Code, boxed: *mut c_void) {
            // SAFETY: as the function requires; the host vouches for its callback.
            unsafe {
                let (callback, data) = *Box::from_raw(boxed.cast::<(Callback, *mut c_void)>());
                callback(data, result == Code::SUCCESS);
            }
        }
        let boxed = Box::into_raw(Box::new((callback, data)));
        // SAFETY: the stream is alive. The box is freed by `relay`, or here if that never runs.
        unsafe {
            self.call(
                &self.calls.stream_callback,
                (stream, relay, boxed.cast(), 0),
            )
            .inspect_err(|_| drop(Box::from_raw(boxed)))
        }
    }

    /// # Safety
    /// The function is alive.
    pub(crate) unsafe fn describe_function(
        &self,
        function: Function,
        info: &mut FunctionInfo,
    ) -> Result {
        let attribute = |attribute| {
            let call = &self.calls.function_attribute;
            // SAFETY: the function is alive, and it writes one integer.
            let value = unsafe { self.fetch(call, |value| (value, attribute, function)) };
            value.map(|value: i32| value as u32)
        };
        info.max_threads_per_block = attribute(self.constants.kernel_max_threads)?;
        info.static_shared_memory = attribute(self.constants.kernel_shared_memory)?;
        info.registers = attribute(self.constants.kernel_registers)?;
        Ok(())
    }

    /// Queues a kernel through the call that both vendors have.
    ///
    /// # Safety
    /// As for the table's `launch`.
    pub unsafe fn launch(&self, stream: Stream, kernel: Function, launch: &Launch) -> Result {
        let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.block);
        let (shared, values, extra) = (launch.shared_memory, launch.arguments, std::ptr::null());
        let all = (
            kernel, gx, gy, gz, bx, by, bz, shared, stream, values, extra,
        );
        // SAFETY: the caller vouches for the handles and the arguments.
        match unsafe { self.calls.launch.invoke(all) } {
            Some(Code::SUCCESS) => Ok(()),
            code => Err(self.launch_failure(self.calls.launch.name(), code)),
        }
    }

    /// Drivers answer a bad grid, block or shared memory size with their general "invalid value".
    #[cold]
    pub fn launch_failure(&self, call: &str, code: Option<Code>) -> Error {
        let mut error = self.failure(call, code);
        if code == Some(Code::INVALID_VALUE) {
            error.kind = Kind::INVALID_LAUNCH;
        }
        error
    }

    /// # Safety
    /// The stream is alive.
    pub(crate) unsafe fn capture_end(&self, stream: Stream) -> Result<Graph> {
        let calls = &self.calls;
        // SAFETY: the stream is alive, and a graph does not need the recording that it came from.
        unsafe {
            let recording = self.fetch(&calls.capture_end, |recording| (stream, recording))?;
            let graph = self.fetch(&calls.graph_instantiate, |graph| (graph, recording, 0));
            // Failing to free the recording is no reason to lose the graph.
            let _ = self.call(&calls.recording_destroy, (recording,));
            graph
        }
    }
}
