//! The driver's own calls, as a C program would make them: one call a step, and no checks.
//!
//! Streams, modules and graphs are left to the end of the process.

use crate::{Contender, Operands, WIDTH};
use anyhow::Result;
use cudarc::driver::sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

const PTX: &str = concat!(include_str!("../../kernels/add.ptx"), "\0");
const EMPTY_PTX: &str = ".version 7.0\n.target sm_75\n.address_size 64\n\
    .visible .entry add(.param .u64 a, .param .u64 b, .param .u64 sum, .param .u32 n) { ret; }\0";

/// Makes a driver call, and returns its error.
macro_rules! driver {
    ($call:expr) => {
        // SAFETY: the handles come from the driver, and each size is that of its buffer.
        unsafe { $call }.result()?
    };
}

/// The bare driver.
pub struct Bare {
    context: CUcontext,
    stream: CUstream,
    kernel: CUfunction,
    /// Whether its memory comes from the driver's pool.
    pooled: bool,
}

/// Device memory.
pub struct Memory {
    address: CUdeviceptr,
    bytes: usize,
    /// The stream that frees it, if it is from the driver's pool.
    stream: Option<CUstream>,
}

// SAFETY: any thread may use the driver's handles.
unsafe impl Send for Bare {}
// SAFETY: as above.
unsafe impl Send for Memory {}

impl Drop for Memory {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and was only used on this stream.
        unsafe {
            match self.stream {
                Some(stream) => cuMemFreeAsync(self.address, stream),
                None => cuMemFree_v2(self.address),
            }
        };
    }
}

impl Operands<Bare> {
    #[inline]
    fn pointers(&self) -> [*mut c_void; 4] {
        let [a, b, sum] = [&self.a, &self.b, &self.sum].map(|memory| &raw const memory.address);
        [a as _, b as _, sum as _, std::ptr::from_ref(&WIDTH) as _]
    }
}

impl Bare {
    /// With `cuMemAlloc`, which spares a short program setting up the driver's pool.
    pub fn without_pool() -> Result<Self> {
        Ok(Self {
            pooled: false,
            ..Self::new()?
        })
    }

    /// Sets how many idle bytes the driver's pool keeps at a synchronisation; at first, none.
    pub fn keep_idle(mut bytes: u64) -> Result<()> {
        let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        let mut pool = null_mut();
        driver!(cuDeviceGetDefaultMemPool(&mut pool, 0));
        driver!(cuMemPoolSetAttribute(
            pool,
            threshold,
            (&raw mut bytes).cast()
        ));
        Ok(())
    }

    /// With a kernel that takes the same arguments, and returns at once.
    pub fn with_empty_kernel() -> Result<Self> {
        Self::load(EMPTY_PTX)
    }

    fn load(ptx: &str) -> Result<Self> {
        let (mut device, mut context, mut module) = (0, null_mut(), null_mut());
        let mut kernel = null_mut();
        driver!(cuInit(0));
        driver!(cuDeviceGet(&mut device, 0));
        driver!(cuDevicePrimaryCtxRetain(&mut context, device));
        driver!(cuCtxSetCurrent(context));
        driver!(cuModuleLoadData(&mut module, ptx.as_ptr().cast()));
        driver!(cuModuleGetFunction(&mut kernel, module, c"add".as_ptr()));
        Self::with_stream(context, kernel)
    }

    fn with_stream(context: CUcontext, kernel: CUfunction) -> Result<Self> {
        let mut stream = null_mut();
        let non_blocking = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        driver!(cuStreamCreate(&mut stream, non_blocking));
        Ok(Self {
            context,
            stream,
            kernel,
            pooled: true,
        })
    }

    /// Launches through the newer call, as gpushim does.
    #[inline]
    pub fn launch_ex(&self, on: &mut Operands<Self>) -> Result<()> {
        let config = CUlaunchConfig {
            gridDimX: 1,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: WIDTH,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: self.stream,
            attrs: null_mut(),
            numAttrs: 0,
        };
        let mut arguments = on.pointers();
        driver!(cuLaunchKernelEx(
            &config,
            self.kernel,
            arguments.as_mut_ptr(),
            null_mut()
        ));
        Ok(())
    }

    /// Leaves this thread with no current context.
    pub fn leave_context() -> Result<()> {
        driver!(cuCtxSetCurrent(null_mut()));
        Ok(())
    }
}

impl Contender for Bare {
    type Buffer = Memory;
    type Graph = CUgraphExec;

    fn new() -> Result<Self> {
        Self::load(PTX)
    }

    fn sibling(&self) -> Result<Self> {
        let _guard = self.guard()?;
        Self::with_stream(self.context, self.kernel)
    }

    fn guard(&self) -> Result<impl Sized + use<>> {
        driver!(cuCtxSetCurrent(self.context));
        Ok(())
    }

    #[inline]
    fn alloc(&self, len: usize) -> Result<Memory> {
        let (mut address, bytes) = (0, len * size_of::<u32>());
        let stream = self.pooled.then_some(self.stream);
        match stream {
            Some(stream) => driver!(cuMemAllocAsync(&mut address, bytes, stream)),
            None => driver!(cuMemAlloc_v2(&mut address, bytes)),
        }
        Ok(Memory {
            address,
            bytes,
            stream,
        })
    }

    fn send(&self, to: &mut Memory, from: &[u32]) -> Result<()> {
        let (bytes, from) = (size_of_val(from).min(to.bytes), from.as_ptr().cast());
        driver!(cuMemcpyHtoDAsync_v2(to.address, from, bytes, self.stream));
        Ok(())
    }

    fn read(&self, to: &mut [u32], from: &Memory) -> Result<()> {
        let (bytes, to) = (size_of_val(to).min(from.bytes), to.as_mut_ptr().cast());
        driver!(cuMemcpyDtoHAsync_v2(to, from.address, bytes, self.stream));
        self.synchronize()
    }

    fn copy(&self, to: &mut Memory, from: &Memory) -> Result<()> {
        let bytes = to.bytes.min(from.bytes);
        driver!(cuMemcpyDtoDAsync_v2(
            to.address,
            from.address,
            bytes,
            self.stream
        ));
        Ok(())
    }

    #[inline]
    fn launch(&self, on: &mut Operands<Self>) -> Result<()> {
        let (kernel, stream, mut arguments) = (self.kernel, self.stream, on.pointers());
        let arguments = arguments.as_mut_ptr();
        driver!(cuLaunchKernel(
            kernel,
            1,
            1,
            1,
            WIDTH,
            1,
            1,
            0,
            stream,
            arguments,
            null_mut()
        ));
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        driver!(cuStreamSynchronize(self.stream));
        Ok(())
    }

    fn capture(&self, operands: &mut Operands<Self>, count: u32) -> Result<CUgraphExec> {
        let (mut recording, mut graph) = (null_mut(), null_mut());
        let relaxed = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        driver!(cuStreamBeginCapture_v2(self.stream, relaxed));
        (0..count).try_for_each(|_| self.launch(operands))?;
        driver!(cuStreamEndCapture(self.stream, &mut recording));
        driver!(cuGraphInstantiateWithFlags(&mut graph, recording, 0));
        Ok(graph)
    }

    fn replay(&self, graph: &CUgraphExec) -> Result<()> {
        driver!(cuGraphLaunch(*graph, self.stream));
        Ok(())
    }
}
