//! Compiles one kernel source for NVIDIA, AMD and the CPU.
//!
//! The compilers are found and loaded at run time, and results are kept in a [`Cache`] on disk.
//!
//! ```no_run
//! let source = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }".into();
//! let compiled = gpushim_compile::compile(&source, &"sm_90".parse()?)?;
//! std::fs::write("twice.cubin", &compiled.image.code)?;
//! # Ok::<(), gpushim_compile::Error>(())
//! ```

// With a compiler left out, parts of what the compilers share have no user.
#![cfg_attr(not(feature = "program"), allow(unused))]

#[cfg(feature = "hiprtc")]
mod amd;
mod bundling;
mod cache;
mod compiled;
mod compiler;
#[cfg(feature = "cpu")]
mod cpu;
mod error;
#[cfg(feature = "front")]
mod front;
mod instances;
#[cfg(feature = "nvrtc")]
mod nvidia;
#[cfg(any(feature = "nvrtc", feature = "hiprtc"))]
mod os;
#[cfg(any(feature = "nvrtc", feature = "hiprtc"))]
mod prelude;
#[cfg(feature = "program")]
#[doc(hidden)]
pub mod program;
mod refusals;
#[cfg(any(feature = "nvrtc", feature = "hiprtc"))]
mod rtc;
mod stage;
#[cfg(feature = "program")]
mod variables;

pub use bundling::{Built, BundleBuilder, BundleError, Progress, typed_kernels};
pub use cache::{Cache, Usage};
#[doc(hidden)]
pub use compiled::Deferred;
pub use compiled::{Assembled, Compiled};
pub use compiler::{Chip, Compiler, compile};
pub use error::Error;
#[cfg(feature = "program")]
#[doc(hidden)]
pub use variables::uses_variables;
