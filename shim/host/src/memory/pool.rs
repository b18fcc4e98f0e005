//! Keeping the memory of dropped buffers for the next ones.

use super::allocate;
use super::shelves::{Block, Shelves, size_class};
use crate::context::Context;
use crate::order::{Owner, Resource, Tracker};
use crate::table::call;
use crate::{Device, Error, ErrorKind, Result, Stream};
use gpushim_abi::Space;
use parking_lot::{Mutex, RwLock};
use std::sync::Arc;

/// A device's pool of memory, from [`Device::pool`].
///
/// A dropped buffer's memory is reused at once by the stream that last used it, and is kept across
/// synchronisations. While it may be busy, another stream gets it only if the pool is at its limit
/// or holds many such blocks, and then waits for that work. The pool empties itself before it
/// reports `OutOfMemory`. During a capture it cannot, and hands out any block that is large enough.
#[derive(Clone, Copy)]
pub struct Pool<'a>(&'a Blocks);

/// What a pool holds. Sizes are in bytes, of whole blocks, which are usually within a quarter of
/// what was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// In buffers that are alive.
    pub in_use: usize,
    /// Kept for reuse.
    pub idle: usize,
    /// The most that was ever in use.
    pub peak: usize,
    /// The most that is kept idle.
    pub limit: usize,
    /// Allocations that reused memory.
    pub hits: u64,
    /// Allocations that went to the driver.
    pub misses: u64,
}

pub(crate) struct Blocks {
    context: Arc<Context>,
    shelves: Mutex<Shelves>,
    /// Shared by threads that have taken blocks out and not yet freed them.
    freeing: RwLock<()>,
}

impl Blocks {
    pub fn new(context: &Arc<Context>) -> Self {
        let mut shelves = Shelves::default();
        shelves.stats.limit = usize::try_from(context.info.total_memory / 4).unwrap_or(usize::MAX);
        Self {
            context: context.clone(),
            shelves: Mutex::new(shelves),
            freeing: RwLock::new(()),
        }
    }

    #[inline]
    pub fn give_back(&self, address: u64, bytes: usize, tracker: Tracker) {
        self.update(|shelves| {
            shelves.stats.in_use -= bytes;
            let block = Block::new(address, bytes, tracker);
            if bytes > shelves.stats.limit && !self.context.is_capturing() {
                return vec![block];
            }
            shelves.put(block);
            self.excess(shelves)
        });
    }

    /// Frees what a capture has kept past the limit.
    pub fn after_capture(&self) {
        self.update(|shelves| self.excess(shelves));
    }

    /// What is past the limit. A capture would put off freeing it, so then it stays of use here.
    #[inline]
    fn excess(&self, shelves: &mut Shelves) -> Vec<Block> {
        match shelves.stats.idle > shelves.stats.limit && !self.context.is_capturing() {
            true => shelves.evict(shelves.stats.limit),
            false => Vec::new(),
        }
    }

    /// Changes the shelves, and then frees the blocks that the change took out.
    #[inline]
    fn update(&self, change: impl FnOnce(&mut Shelves) -> Vec<Block>) {
        // In a forked child, the lock's holder may be gone.
        if self.context.is_forked() {
            return;
        }
        let mut shelves = self.shelves.lock();
        let evicted = change(&mut shelves);
        if !evicted.is_empty() {
            let _freeing = self.freeing.read_recursive();
            drop(shelves);
            self.free(evicted);
        }
    }

    #[cold]
    fn free(&self, blocks: Vec<Block>) {
        for block in blocks {
            // SAFETY: the context is current, and the block idle and out of the pool.
            let free = move |context: &Context| unsafe {
                call!(context, memory_free(Space::DEVICE, block.address))
            };
            block.tracker.release(&self.context, Box::new(free));
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        Pool(self).trim();
    }
}

impl Pool<'_> {
    /// What it holds now.
    pub fn stats(self) -> PoolStats {
        let mut stats = PoolStats::default();
        self.0.update(|shelves| {
            stats = shelves.stats;
            Vec::new()
        });
        stats
    }

    /// Sets the most bytes to keep idle; at first, a quarter of the device's memory. A drop that
    /// goes past the limit frees the longest idle blocks, and waits for their work.
    /// While a graph is being captured on the device, that is put off until the capture ends.
    pub fn set_limit(self, bytes: usize) {
        self.0.update(|shelves| {
            shelves.stats.limit = bytes;
            self.0.excess(shelves)
        });
    }

    /// Gives all idle memory back to the driver, after waiting for work that still uses it. While
    /// a graph is being captured on the device, that is put off until the capture ends.
    pub fn trim(self) {
        self.0.update(|shelves| shelves.evict(0));
    }
}

impl std::fmt::Debug for Pool<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stats().fmt(f)
    }
}

impl Device {
    /// The pool that its buffers come from.
    pub fn pool(&self) -> Pool<'_> {
        Pool(&self.0.blocks)
    }

    /// Runs `attempt`, and once more with the pool emptied if it runs out of memory.
    pub(crate) fn retry_with_memory<R>(&self, attempt: impl Fn() -> Result<R>) -> Result<R> {
        attempt().or_else(|error| self.make_room(error).and_then(|()| attempt()))
    }

    /// Empties the pool if that may cure `error`, and otherwise gives the error back.
    #[cold]
    pub(crate) fn make_room(&self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::OutOfMemory {
            return Err(error);
        }
        if self.context().is_capturing() {
            let cause = "nothing can be freed while a graph is captured; trim the pool first";
            return Err(error.because(cause));
        }
        self.pool().trim();
        // Another thread may have emptied it just before, and still be waiting for its work.
        drop(self.0.blocks.freeing.write());
        Ok(())
    }

    fn new_block(&self, bytes: usize) -> Result<Block> {
        let allocated = self.retry_with_memory(|| allocate(self.context(), Space::DEVICE, bytes));
        let mut shelves = self.0.blocks.shelves.lock();
        match allocated {
            Ok(address) => {
                shelves.count_miss(bytes);
                Ok(Block::new(address, bytes, Tracker::new()))
            }
            // A capture has kept the pool from emptying.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                shelves.take_any(bytes).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }
}

impl Stream {
    pub(super) fn take_block(&self, bytes: usize) -> Result<(Arc<Resource>, u64)> {
        let (device, bytes) = (&self.device, size_class(bytes));
        let Blocks {
            context, shelves, ..
        } = &device.0.blocks;
        context.check_callable()?;
        context.health()?;
        let reused = shelves.lock().take(bytes, &self.timeline);
        let block = match reused {
            Some(block) => block,
            None => device.new_block(bytes)?,
        };
        let (address, bytes) = (block.address, block.bytes);
        let owner = Owner::Pool { address, bytes };
        let resource = Resource::new(device, Space::DEVICE, block.tracker, owner);
        Ok((Arc::new(resource), address))
    }
}
