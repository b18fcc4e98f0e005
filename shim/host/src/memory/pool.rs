//! Keeping the memory of dropped buffers for the next ones.

use super::allocate;
use crate::context::Context;
use crate::order::{Owner, Resource, Timeline, Tracker};
use crate::table::call;
use crate::{Device, ErrorKind, Result, Stream};
use gpushim_abi::Space;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// How many of a size's latest blocks are checked for one that needs no wait, and how many may be
/// busy on other streams before the pool stops growing.
const CANDIDATES: usize = 16;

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
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Sorted by size, with each size's oldest block first. There are few sizes, so this is
    /// quicker to search than a tree.
    idle: Vec<(usize, VecDeque<Block>)>,
    stats: PoolStats,
    clock: u64,
}

struct Block {
    address: u64,
    bytes: usize,
    tracker: Tracker,
    idle_since: u64,
}

/// Rounds up to one of few sizes, so that similar requests share blocks.
fn size_class(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 16).clamp(256, 2 << 20);
    bytes.max(1).next_multiple_of(step)
}

impl State {
    /// Where the first size of at least `bytes` is, or would be.
    #[inline]
    fn position(&self, bytes: usize) -> usize {
        self.idle.partition_point(|(size, _)| *size < bytes)
    }

    #[inline]
    fn put(&mut self, block: Block) {
        let at = self.position(block.bytes);
        if self
            .idle
            .get(at)
            .is_none_or(|(size, _)| *size != block.bytes)
        {
            self.idle.insert(at, (block.bytes, VecDeque::new()));
        }
        self.stats.idle += block.bytes;
        self.idle[at].1.push_back(block);
    }

    #[inline]
    fn take(&mut self, bytes: usize, timeline: &Timeline) -> Option<Block> {
        let first = self.position(bytes);
        // A graph waits only once, and nothing can be freed to make room while it is captured.
        let may_grow =
            self.stats.idle.saturating_add(bytes) <= self.stats.limit && !timeline.is_capturing();
        let larger = self.idle[first..].iter_mut();
        let mut sizes = larger.take_while(|(size, _)| *size <= bytes + bytes / 8);
        let (_, blocks) = sizes.find(|(_, blocks)| !blocks.is_empty())?;
        let mut latest = (0..blocks.len()).rev().take(CANDIDATES);
        let block = match latest.find(|&at| blocks[at].tracker.is_ready_for(timeline)) {
            Some(at) if at + 1 == blocks.len() => blocks.pop_back(),
            Some(at) => blocks.remove(at),
            // A busy block would make this stream wait for work that is none of its business.
            None if may_grow && blocks.len() < CANDIDATES => None,
            // Waiting for the oldest beats growing without bound while the host runs ahead.
            None => blocks.pop_front(),
        }?;
        self.count_hit(block.bytes);
        Some(block)
    }

    /// The smallest block that is large enough, however much of it goes to waste.
    fn take_any(&mut self, bytes: usize) -> Option<Block> {
        let first = self.position(bytes);
        let mut larger = self.idle[first..].iter_mut();
        let block = larger.find_map(|(_, blocks)| blocks.pop_front())?;
        self.count_hit(block.bytes);
        Some(block)
    }

    #[inline]
    fn count_hit(&mut self, bytes: usize) {
        self.stats.idle -= bytes;
        self.stats.hits += 1;
        self.count_in_use(bytes);
    }

    fn count_in_use(&mut self, bytes: usize) {
        self.stats.in_use += bytes;
        self.stats.peak = self.stats.peak.max(self.stats.in_use);
    }

    /// Takes out the longest idle blocks until at most `keep` bytes are left.
    fn evict(&mut self, keep: usize) -> Vec<Block> {
        let mut evicted = Vec::new();
        while self.stats.idle > keep {
            self.idle.retain(|(_, blocks)| !blocks.is_empty());
            let sizes = self.idle.iter_mut().map(|(_, blocks)| blocks);
            let oldest = sizes.min_by_key(|blocks| blocks[0].idle_since);
            let Some(block) = oldest.and_then(VecDeque::pop_front) else {
                break;
            };
            self.stats.idle -= block.bytes;
            evicted.push(block);
        }
        evicted
    }
}

impl Blocks {
    pub fn new(context: &Arc<Context>) -> Self {
        let mut state = State::default();
        state.stats.limit = usize::try_from(context.info.total_memory / 4).unwrap_or(usize::MAX);
        Self {
            context: context.clone(),
            state: Mutex::new(state),
        }
    }

    #[inline]
    pub fn give_back(&self, address: u64, bytes: usize, tracker: Tracker) {
        self.update(|state| {
            state.clock += 1;
            state.stats.in_use -= bytes;
            let block = Block {
                address,
                bytes,
                tracker,
                idle_since: state.clock,
            };
            if bytes > state.stats.limit {
                return vec![block];
            }
            state.put(block);
            match state.stats.idle > state.stats.limit {
                true => state.evict(state.stats.limit),
                false => Vec::new(),
            }
        });
    }

    /// Changes the state, and then frees the blocks that the change took out.
    #[inline]
    fn update(&self, change: impl FnOnce(&mut State) -> Vec<Block>) {
        // In a forked child, the lock's holder may be gone.
        if self.context.is_forked() {
            return;
        }
        let evicted = change(&mut self.state.lock());
        if !evicted.is_empty() {
            self.free(evicted);
        }
    }

    #[cold]
    fn free(&self, blocks: Vec<Block>) {
        for mut block in blocks {
            self.context.dispose(move |context| {
                block.tracker.wait_until_unused()?;
                // SAFETY: the context is current, and the block idle and out of the pool.
                unsafe { call!(context, memory_free(Space::DEVICE, block.address)) }
            });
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
        self.0.update(|state| {
            stats = state.stats;
            Vec::new()
        });
        stats
    }

    /// Sets the most bytes to keep idle; at first, a quarter of the device's memory. A drop that
    /// goes past the limit frees the longest idle blocks, and waits for their work.
    pub fn set_limit(self, bytes: usize) {
        self.0.update(|state| {
            state.stats.limit = bytes;
            state.evict(bytes)
        });
    }

    /// Gives all idle memory back to the driver, after waiting for work that still uses it. While
    /// a graph is being captured on the device, that is put off until the capture ends.
    pub fn trim(self) {
        self.0.update(|state| state.evict(0));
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
        let error = match attempt() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => error,
            outcome => return outcome,
        };
        if self.context().is_capturing() {
            let cause = "nothing can be freed while a graph is captured; trim the pool first";
            return Err(error.because(cause));
        }
        self.pool().trim();
        attempt()
    }

    fn new_block(&self, bytes: usize) -> Result<Block> {
        let Blocks { context, state } = &self.0.blocks;
        let allocated = self.retry_with_memory(|| allocate(context, Space::DEVICE, bytes));
        let mut state = state.lock();
        let address = match allocated {
            // A capture has kept the pool from emptying.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return state.take_any(bytes).ok_or(error);
            }
            outcome => outcome?,
        };
        state.stats.misses += 1;
        state.count_in_use(bytes);
        Ok(Block {
            address,
            bytes,
            tracker: Tracker::new(),
            idle_since: 0,
        })
    }
}

impl Stream {
    pub(super) fn take_block(&self, bytes: usize) -> Result<(Arc<Resource>, u64)> {
        let (device, bytes) = (&self.device, size_class(bytes));
        let Blocks { context, state } = &device.0.blocks;
        context.check_callable()?;
        context.health()?;
        let reused = state.lock().take(bytes, &self.timeline);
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

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn a_class_holds_the_request_and_wastes_little() {
        let near_powers = (0..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for bytes in near_powers.chain([isize::MAX as usize]) {
            let class = size_class(bytes);
            assert!(class >= bytes.max(1), "{bytes}");
            assert!(class - bytes <= (bytes / 8).max(256), "{bytes}");
        }
    }
}
