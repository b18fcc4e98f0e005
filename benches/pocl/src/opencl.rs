//! As much of OpenCL as the benchmark needs, loaded when it runs.

use crate::cases::{Argument, Case};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

type Handle = *mut c_void;
const NONE: Handle = null_mut();

const PLATFORM_VERSION: u32 = 0x0901;
const DEVICE_TYPE_CPU: u64 = 2;
const MEM_COPY_HOST_PTR: u64 = 32;

/// Calls an OpenCL function. Each argument is given with its C type.
macro_rules! cl {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*) -> $result:ty) => {
        // SAFETY: every use spells the function's signature as `cl.h` does, and passes live handles
        // and memory of the stated sizes.
        unsafe {
            $library.get::<unsafe extern "C" fn($($ty),*) -> $result>(stringify!($name))?($($argument),*)
        }
    };
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*) -> $result:ty, with status) => {{
        let mut status = 0;
        let made = cl!($library, $name($($argument => $ty,)* &raw mut status => *mut i32) -> $result);
        check(stringify!($name), status)?;
        made
    }};
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*)) => {
        check(stringify!($name), cl!($library, $name($($argument => $ty),*) -> i32))?
    };
}

fn check(call: &str, status: i32) -> Result<()> {
    ensure!(status == 0, "{call} gave {status}");
    Ok(())
}

/// PoCL with `kernels.cl` built. The process is short-lived, so only buffers are ever released.
pub struct Pocl {
    library: Library,
    context: Handle,
    queue: Handle,
    program: Handle,
    pub version: String,
}

/// A kernel with its arguments set.
pub struct Prepared<'a> {
    pocl: &'a Pocl,
    case: &'a Case,
    kernel: Handle,
    buffers: Vec<Handle>,
    /// The output buffer and its words.
    output: (Handle, usize),
}

impl Pocl {
    pub fn open() -> Result<Self> {
        // SAFETY: the OpenCL loader is sound to load.
        let library = unsafe { Library::new("libOpenCL.so.1") }?;
        let (mut platforms, mut count) = ([NONE; 16], 0);
        cl!(library, clGetPlatformIDs(16 => u32, platforms.as_mut_ptr() => *mut Handle, &raw mut count => *mut u32));
        let mut found = None;
        for &platform in platforms.iter().take(count as usize) {
            let mut text = [0u8; 1024];
            cl!(library, clGetPlatformInfo(platform => Handle, PLATFORM_VERSION => u32, text.len() => usize,
                text.as_mut_ptr() => *mut u8, NONE => Handle));
            let text = CStr::from_bytes_until_nul(&text)?.to_string_lossy();
            let version = text
                .split_once("PoCL ")
                .and_then(|(_, rest)| rest.split(' ').next());
            found = found.or(version.map(|version| (platform, version.to_owned())));
        }
        let (platform, version) = found.context("no OpenCL platform is PoCL")?;

        let mut device = NONE;
        cl!(library, clGetDeviceIDs(platform => Handle, DEVICE_TYPE_CPU => u64, 1 => u32,
            &raw mut device => *mut Handle, NONE => Handle));
        let context = cl!(library, clCreateContext(NONE => Handle, 1 => u32, &raw const device => *const Handle,
            NONE => Handle, NONE => Handle) -> Handle, with status);
        let queue = cl!(library, clCreateCommandQueue(context => Handle, device => Handle, 0 => u64) -> Handle, with status);
        let source = CString::new(include_str!("kernels.cl"))?;
        let program = cl!(library, clCreateProgramWithSource(context => Handle, 1 => u32,
            &source.as_ptr() => *const *const c_char, null() => *const usize) -> Handle, with status);
        cl!(library, clBuildProgram(program => Handle, 0 => u32, NONE => Handle, c"".as_ptr() => *const c_char,
            NONE => Handle, NONE => Handle));
        Ok(Self {
            library,
            context,
            queue,
            program,
            version,
        })
    }

    pub fn prepare<'a>(&'a self, name: &str, case: &'a Case) -> Result<Prepared<'a>> {
        let name = CString::new(name)?;
        let kernel = cl!(self.library, clCreateKernel(self.program => Handle, name.as_ptr() => *const c_char) -> Handle, with status);
        let mut prepared = Prepared {
            pocl: self,
            case,
            kernel,
            buffers: Vec::new(),
            output: (NONE, 0),
        };
        for (index, argument) in (0..).zip(&case.arguments) {
            let bytes = match argument {
                Argument::Scalar(word) => word.to_ne_bytes().to_vec(),
                Argument::Input(words) | Argument::Output(words) => {
                    let buffer = cl!(self.library, clCreateBuffer(self.context => Handle, MEM_COPY_HOST_PTR => u64,
                        4 * words.len() => usize, words.as_ptr() => *const u32) -> Handle, with status);
                    prepared.buffers.push(buffer);
                    if let Argument::Output(_) = argument {
                        prepared.output = (buffer, words.len());
                    }
                    buffer.expose_provenance().to_ne_bytes().to_vec()
                }
            };
            cl!(self.library, clSetKernelArg(kernel => Handle, index => u32, bytes.len() => usize, bytes.as_ptr() => *const u8));
        }
        Ok(prepared)
    }
}

impl Prepared<'_> {
    /// Launches the kernel and waits for it.
    pub fn run(&self) -> Result<()> {
        let Pocl { library, queue, .. } = self.pocl;
        let local = self.case.threads.map(|threads| threads as usize);
        let global = [0, 1].map(|axis| local[axis] * self.case.blocks[axis] as usize);
        cl!(library, clEnqueueNDRangeKernel(*queue => Handle, self.kernel => Handle, 2 => u32, NONE => Handle,
            global.as_ptr() => *const usize, local.as_ptr() => *const usize, 0 => u32, NONE => Handle, NONE => Handle));
        cl!(library, clFinish(*queue => Handle));
        Ok(())
    }

    /// Reads the output.
    pub fn output(&self) -> Result<Vec<u32>> {
        let Pocl { library, queue, .. } = self.pocl;
        let (buffer, mut words) = (self.output.0, vec![0; self.output.1]);
        cl!(library, clEnqueueReadBuffer(*queue => Handle, buffer => Handle, 1 => u32, 0 => usize, 4 * words.len() => usize,
            words.as_mut_ptr() => *mut u32, 0 => u32, NONE => Handle, NONE => Handle));
        Ok(words)
    }

    pub fn release(self) -> Result<()> {
        for buffer in self.buffers {
            cl!(self.pocl.library, clReleaseMemObject(buffer => Handle));
        }
        Ok(())
    }
}
