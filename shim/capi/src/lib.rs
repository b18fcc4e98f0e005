//! libgpushim, the C API. `include/gpushim.h` is generated from these sources, and its opening
//! comment states the rules for pointers that every function here requires of its caller.

#![expect(non_camel_case_types, reason = "these are the names that C sees")]
#![expect(
    clippy::missing_safety_doc,
    reason = "one contract covers all; see above"
)]

mod device;
mod dlpack;
mod error;
mod graph;
mod handle;
mod launch;
mod memory;
mod module;
mod pointer;
mod stream;

// Only C reads most of the statuses.
pub use error::*;
