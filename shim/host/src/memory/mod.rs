//! Buffers, the pool that they come from, and copies between them.

mod buffer;
mod fill;
mod host;
mod pool;
mod shelves;
mod slice;
mod staging;
mod transfer;

pub use buffer::Buffer;
pub use host::{HostView, HostViewMut};
pub use pool::{Pool, PoolStats};
pub use slice::{Slice, SliceMut};

pub(crate) use buffer::byte_size;
pub(crate) use pool::Blocks;
pub(crate) use staging::Staging;

use crate::Result;
use crate::context::Context;
use crate::table::call;
use gpushim_abi::Space;

/// Allocates straight from the plugin.
fn allocate(context: &Context, space: Space, bytes: usize) -> Result<u64> {
    let _entered = context.enter()?;
    let mut address = 0;
    // SAFETY: the context is current, and the size is not 0.
    unsafe { call!(context, memory_allocate(space, bytes.max(1), &mut address)) }?;
    Ok(address)
}
