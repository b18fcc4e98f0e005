//! Large copies of ordinary host memory, through a few pinned chunks on several threads.
//!
//! A driver stages such memory itself, but on one thread, whose `memcpy` is slower than the bus.

use super::allocate;
use super::transfer::Transfer;
use crate::Result;
use crate::context::Context;
use crate::order::Timeline;
use crate::table::{Handle, call};
use gpushim_abi::{Direction, Space};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CHUNK: usize = 2 << 20;
const MAX_WORKERS: usize = 8;
/// Below this, starting threads costs more than it saves.
const THRESHOLD: usize = 8 << 20;

pub(crate) struct Staging {
    context: Arc<Context>,
    /// Two for each worker, so that it fills one while the other travels. Made on first use.
    chunks: Mutex<Vec<Chunk>>,
}

struct Chunk {
    address: u64,
    /// Reached when the device has finished with the chunk.
    event: Handle,
}

impl Staging {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            chunks: Mutex::default(),
        }
    }

    /// Does the copy on `timeline`, unless it is better left to the driver.
    ///
    /// # Safety
    /// Both sides are valid during the call, and the device's until the stream has finished.
    pub(super) unsafe fn try_copy(
        &self,
        timeline: &Timeline,
        copy: Transfer,
    ) -> Option<Result<()>> {
        let info = self.context.info;
        if copy.bytes < THRESHOLD
            || copy.direction == Direction::HOST
            || !info.gpu
            || info.integrated
        {
            return None;
        }
        // Another large copy already keeps the bus busy.
        let mut chunks = self.chunks.try_lock()?;
        if chunks.is_empty() {
            let workers = std::thread::available_parallelism().map_or(1, usize::from);
            let wanted = 2 * workers.min(MAX_WORKERS);
            chunks.extend(std::iter::from_fn(|| self.new_chunk().ok()).take(wanted));
        }
        let (pairs, _) = chunks.as_chunks::<2>();
        let (ours, theirs) = pairs.split_first()?;
        let job = Job {
            timeline,
            copy,
            next: AtomicUsize::new(0),
        };
        Some(std::thread::scope(|scope| {
            let job = &job;
            // SAFETY: passed on from the caller, and each worker has its own pair.
            let work = move |pair| unsafe { job.work(pair) };
            // With fewer threads than asked for, the others take more pieces.
            let spawn = |pair| std::thread::Builder::new().spawn_scoped(scope, move || work(pair));
            let wanted = theirs.iter().take(copy.bytes / (2 * CHUNK));
            let workers: Vec<_> = wanted.flat_map(spawn).collect();
            let outcome = work(ours);
            let outcomes = workers.into_iter().map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            outcomes.fold(outcome, Result::and)
        }))
    }

    fn new_chunk(&self) -> Result<Chunk> {
        let context = &self.context;
        let _entered = context.enter()?;
        // SAFETY: the context is current, and the event is new.
        unsafe {
            let event = Handle::create(|out| call!(context, event_create(false, out)))?;
            let address = allocate(context, Space::PINNED, CHUNK)
                .inspect_err(|_| _ = call!(context, event_destroy(event.raw())))?;
            Ok(Chunk { address, event })
        }
    }
}

struct Job<'a> {
    timeline: &'a Timeline,
    copy: Transfer,
    /// The offset of the first piece that no worker has taken.
    next: AtomicUsize,
}

impl Job<'_> {
    /// Copies pieces until none is left, and leaves its chunks idle.
    ///
    /// # Safety
    /// As for `try_copy`, and no other thread uses `pair`.
    unsafe fn work(&self, pair: &[Chunk; 2]) -> Result<()> {
        let (context, stream) = (&self.timeline.context, self.timeline.handle.raw());
        let Transfer {
            direction,
            to,
            from,
            bytes: total,
        } = self.copy;
        let uploading = direction == Direction::UPLOAD;
        let _entered = context.enter()?;
        let mut travelling: [Option<(u64, usize)>; 2] = [None; 2];
        // SAFETY: the context is current. Each piece lies within both sides and goes to one
        // worker, and the host touches a chunk only while it does not travel.
        let mut pump = || unsafe {
            let memcpy = |to: u64, from: u64, bytes| {
                (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes);
            };
            for turn in [0, 1].into_iter().cycle() {
                let Chunk { address, event } = pair[turn];
                if let Some((offset, bytes)) = travelling[turn].take() {
                    call!(context, event_synchronize(event.raw()))?;
                    if !uploading {
                        memcpy(to + offset, address, bytes);
                    }
                }
                let offset = self.next.fetch_add(CHUNK, Relaxed);
                if offset < total {
                    let (offset, bytes) = (offset as u64, CHUNK.min(total - offset));
                    let (to, from) = if uploading {
                        memcpy(address, from + offset, bytes);
                        (to + offset, address)
                    } else {
                        (address, from + offset)
                    };
                    call!(context, memory_copy(stream, direction, to, from, bytes))?;
                    call!(context, event_record(event.raw(), stream))?;
                    travelling[turn] = Some((offset, bytes));
                } else if travelling == [None; 2] {
                    break;
                }
            }
            Ok(())
        };
        // SAFETY: the context is current. After a failure the events cannot be trusted, and the
        // next copy must find the chunks idle.
        pump().inspect_err(|_| _ = unsafe { call!(context, stream_synchronize(stream)) })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        for Chunk { address, event } in self.chunks.get_mut().drain(..) {
            // SAFETY: the context is current, and every copy has left its chunks idle.
            self.context.dispose(move |context| unsafe {
                let destroyed = call!(context, event_destroy(event.raw()));
                destroyed.and(call!(context, memory_free(Space::PINNED, address)))
            });
        }
    }
}
