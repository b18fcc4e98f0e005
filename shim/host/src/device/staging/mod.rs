//! Large copies of ordinary host memory, through a ring of pinned slabs, on several threads.
//!
//! A driver stages such memory itself, but on one thread, whose `memcpy` is slower than the bus.
//! Here all threads move small pieces, and the caller alone talks to the driver, in transfers that
//! are as long as is ready.

mod contest;
mod crew;
mod job;
mod plan;
mod streaming;

use crate::context::Context;
use crate::table::{Handle, call};
use crate::{Error, Result};
use contest::Contest;
use crew::Crew;
use gpushim_abi::{self as abi, Direction, Space};
use job::{Job, Patience};
use parking_lot::Mutex;
use plan::{Plan, SLAB};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// Transfers that are queued at once.
const IN_FLIGHT: usize = 3;
/// Bytes of a download's first and last transfers.
const SHORT_TRANSFER: usize = 256 << 10;

/// One copy, as the plugin takes it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub direction: Direction,
    pub to: u64,
    pub from: u64,
    pub bytes: usize,
}

impl Transfer {
    pub fn new(to: (Space, u64), from: (Space, u64), bytes: usize) -> Self {
        let direction = match (from.0, to.0) {
            (Space::PINNED, Space::PINNED) => Direction::HOST,
            (Space::PINNED, _) => Direction::UPLOAD,
            (_, Space::PINNED) => Direction::DOWNLOAD,
            _ => Direction::DEVICE,
        };
        Self {
            direction,
            to: to.1,
            from: from.1,
            bytes,
        }
    }

    fn host_and_device(self) -> (u64, u64) {
        match self.direction {
            Direction::UPLOAD => (self.from, self.to),
            _ => (self.to, self.from),
        }
    }

    /// Both sides must be in one address space.
    pub fn check_apart(self) -> Result<()> {
        if self.to.abs_diff(self.from) < self.bytes as u64 {
            return Err(Error::invalid("the two sides of a copy overlap"));
        }
        Ok(())
    }
}

pub(crate) struct Staging {
    context: Arc<Context>,
    ring: Mutex<Ring>,
}

/// It grows as copies need it, and is idle between them.
#[derive(Default)]
struct Ring {
    slabs: Vec<u64>,
    events: Vec<Handle>,
    crew: Crew,
    /// By whether copies upload, and by the logarithm of their size.
    contests: HashMap<(bool, u32), Contest>,
}

/// Asking the system reads several files, so it is done once.
fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

impl Staging {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            ring: Mutex::default(),
        }
    }

    /// Does the copy on `stream` and waits for it, unless it is better left to the driver.
    ///
    /// # Safety
    /// The context is current, and has the stream. Both sides are valid during the call.
    #[inline]
    pub unsafe fn try_copy(&self, stream: abi::Stream, copy: Transfer) -> Option<Result<()>> {
        let plan = Plan::new(copy.direction, copy.bytes, cores)?;
        let (context, info) = (&self.context, self.context.info);
        if !info.gpu || info.integrated || context.entries().event_query.is_none() {
            return None;
        }
        let (host, mut known) = (copy.host_and_device().0, abi::PointerInfo::default());
        // SAFETY: passed on from the caller.
        unsafe {
            // Memory that someone has pinned needs no staging.
            if call!(context, memory_describe(host, &mut known)).is_ok()
                && known.device_address != 0
            {
                return None;
            }
            self.copy_by(plan, stream, copy)
        }
    }

    /// # Safety
    /// As for `try_copy`.
    unsafe fn copy_by(
        &self,
        plan: Plan,
        stream: abi::Stream,
        copy: Transfer,
    ) -> Option<Result<()>> {
        // Another large copy already keeps the bus busy.
        let ring = &mut *self.ring.try_lock()?;
        let context = &self.context;
        while ring.events.len() < IN_FLIGHT {
            // SAFETY: the context is current.
            let event = Handle::create(|out| unsafe { call!(context, event_create(false, out)) });
            ring.events.push(event.ok()?);
        }
        while ring.slabs.len() < plan.slabs {
            ring.slabs.push(context.allocate(Space::PINNED, SLAB).ok()?);
        }
        let uploads = copy.direction == Direction::UPLOAD;
        let (host, device) = copy.host_and_device();
        let contest = ring
            .contests
            .entry((uploads, copy.bytes.ilog2()))
            .or_default();
        let streams = contest.next();
        let job = Arc::new(Job::new(
            plan,
            uploads,
            streams,
            host,
            copy.bytes,
            ring.slabs[..plan.slabs].into(),
        ));
        // SAFETY: passed on from the caller, and the ring is locked.
        unsafe {
            // Before, so that nobody spins behind a kernel. After, so that the ring is idle.
            let wait = || call!(context, stream_synchronize(stream));
            let pump = || self.pump(&job, &ring.events, stream, device);
            Some(wait().and_then(|()| {
                let start = Instant::now();
                let outcome = ring.crew.lead(&job, pump).and(wait());
                contest.note(streams, start.elapsed(), copy.bytes);
                outcome
            }))
        }
    }

    /// Queues the transfers between the slabs and `device`, and moves pieces in between.
    ///
    /// # Safety
    /// As for `try_copy`, and nothing else uses the job's slabs or the events.
    unsafe fn pump(
        &self,
        job: &Job,
        events: &[Handle],
        stream: abi::Stream,
        device: u64,
    ) -> Result<()> {
        let (context, pieces) = (&self.context, job.pieces());
        // How many pieces the host has moved, the device has been asked for, and it has finished.
        let (mut moved, mut sent, mut arrived) = (0, 0, 0);
        let (mut idle, mut flying) = (events.to_vec(), VecDeque::<(Handle, usize)>::new());
        let mut patience = Patience::default();
        while moved.min(sent) < pieces {
            // SAFETY: each stretch of a slab is the host's or the device's, never both's.
            unsafe {
                while let Some(&(event, end)) = flying.front() {
                    let mut reached = false;
                    call!(context, event_query(event.raw(), &mut reached))?;
                    if !reached {
                        break;
                    }
                    flying.pop_front();
                    idle.push(event);
                    arrived = end;
                }
                job.allow(arrived + if job.uploads { job.room() } else { 0 });
                moved += (moved..).take_while(|&piece| job.is_moved(piece)).count();
                let ready = match job.uploads {
                    true => moved - sent,
                    // Short transfers at both ends let the host start early and finish soon after.
                    false => {
                        let short = sent
                            .min((pieces - sent) / 2)
                            .max(SHORT_TRANSFER / job.plan.piece);
                        short.min(pieces.min(moved + job.room()) - sent)
                    }
                };
                if ready > 0
                    && let Some(event) = idle.pop()
                {
                    let (slab, offset, bytes) = job.stretch(sent, ready);
                    let (direction, to, from) = match job.uploads {
                        true => (Direction::UPLOAD, device + offset, slab),
                        false => (Direction::DOWNLOAD, slab, device + offset),
                    };
                    call!(context, memory_copy(stream, direction, to, from, bytes))?;
                    call!(context, event_record(event.raw(), stream))?;
                    sent += bytes.div_ceil(job.plan.piece);
                    flying.push_back((event, sent));
                } else {
                    patience.after(job.move_one());
                }
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let Ring { slabs, events, .. } = std::mem::take(self.ring.get_mut());
        // SAFETY: the context is current, and every copy has left the ring idle.
        unsafe {
            for event in events {
                (self.context).dispose(move |context| call!(context, event_destroy(event.raw())));
            }
            for slab in slabs {
                (self.context)
                    .dispose(move |context| call!(context, memory_free(Space::PINNED, slab)));
            }
        }
    }
}

#[cfg(all(test, feature = "cpu"))]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn any_plan_copies_every_byte() {
        let device = Device::cpu().unwrap();
        let stream = device.stream().unwrap();
        let pattern = Vec::from_iter(0..=250_u8).repeat(3 * SLAB / 251);
        let plans = [
            (1, 1, 2 * SLAB + 1),
            (5, 2, 2 * SLAB + 20_003),
            (3, 1, SLAB),
            (12, 3, 1),
        ];
        // Each size's first two copies have the two kinds of store.
        for (threads, slabs, bytes) in plans.repeat(2) {
            let plan = Plan {
                threads,
                piece: 32 << 10,
                slabs,
            };
            let buffer = stream.zeros::<u8>(bytes).unwrap();
            // The host's side is not aligned, and has a byte at each end that must stay.
            let mut back = vec![255_u8; bytes + 2];
            for (direction, to, from) in [
                (Direction::UPLOAD, buffer.address(), pattern.as_ptr() as u64),
                (
                    Direction::DOWNLOAD,
                    back[1..].as_mut_ptr() as u64,
                    buffer.address(),
                ),
            ] {
                let (copy, raw) = (
                    Transfer {
                        direction,
                        to,
                        from,
                        bytes,
                    },
                    stream.timeline.handle.raw(),
                );
                // SAFETY: each side has that many bytes, and only this stream uses the buffer.
                unsafe { device.0.staging.copy_by(plan, raw, copy) }
                    .unwrap()
                    .unwrap();
            }
            assert_eq!((back[0], back.pop()), (255, Some(255)));
            assert!(back[1..] == pattern[..bytes], "{plan:?}");
        }
    }
}
