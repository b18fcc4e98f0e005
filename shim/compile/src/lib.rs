//! Compiles one kernel source for NVIDIA, AMD and the CPU.

mod error;

pub use error::Error;
