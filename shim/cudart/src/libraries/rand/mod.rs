//! cuRAND's host API. On NVIDIA with cuRAND installed, a generator is that library's. Otherwise it
//! is `ours` or `sobol`, since rocRAND's streams are not cuRAND's.

mod calls;
mod directions;
mod ours;
mod sobol;
mod status;
mod xorwow;
