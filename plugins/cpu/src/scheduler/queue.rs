//! The steps that one stream has yet to finish.

use super::{Mark, Timeline};
use crate::context::Context;
use crate::image::Workspace;
use crate::work::Work;
use gpushim_abi::Callback;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// Threads that claim less work than this at a time spend it contending for the claims.
const SHORTEST_SHARE_NANOS: u64 = 5000;

/// One entry of a stream.
pub enum Step {
    Work(Arc<Job>),
    Call(HostCall),
    Wait(Mark),
    /// Notes when it is reached.
    Stamp(Arc<OnceLock<Instant>>),
}

impl Step {
    /// One run of `work`.
    pub fn work(work: Arc<Work>) -> Self {
        Self::Work(Arc::new(Job {
            units: work.units(),
            work,
            next: AtomicU64::new(0),
        }))
    }
}

/// A host function, with the data that the host gave for it.
#[derive(Clone, Copy)]
pub struct HostCall(pub Callback, pub *mut c_void);

// SAFETY: the plugin ABI lets a stream run its callbacks on any thread.
unsafe impl Send for HostCall {}

impl HostCall {
    pub(super) fn run(self, ok: bool) {
        // SAFETY: the host vouches for one call, and only one thread can claim the step.
        unsafe { (self.0)(self.1, ok) }
    }
}

/// Work, and how much of it threads have claimed.
pub struct Job {
    work: Arc<Work>,
    units: u64,
    next: AtomicU64,
}

impl Job {
    /// Runs units until none are left to claim. Shares shrink as the job nears its end, so that
    /// there are few of them and yet `width` threads finish together.
    pub(super) fn run(&self, context: &Context, width: usize, workspace: &mut Workspace) {
        let shares = if width == 1 { 1 } else { 4 * width as u64 };
        context.run(|| {
            let mut least = 1;
            while let Some(units) = self.claim(shares, least).filter(|_| !context.is_ruined()) {
                let (count, start) = (units.end - units.start, Instant::now());
                self.work.run(units, workspace)?;
                let each = start.elapsed().as_nanos() as u64 / count;
                least = (SHORTEST_SHARE_NANOS / each.max(1)).clamp(1, 2 * count);
            }
            Ok(())
        });
        // After a fault, what is left is dropped.
        if context.is_ruined() {
            self.next.store(self.units, Ordering::Relaxed);
        }
    }

    fn claim(&self, shares: u64, least: u64) -> Option<Range<u64>> {
        let end = |start: u64| {
            let left = self.units - start;
            start + left.div_ceil(shares).max(least).min(left)
        };
        let claim = |start| (start < self.units).then(|| end(start));
        let start = (self.next).fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim);
        start.ok().map(|start| start..end(start))
    }
}

/// A thread's part in the step at the head of a queue.
pub(super) enum Task {
    Work(Arc<Timeline>, Arc<Job>),
    Call(Arc<Timeline>, HostCall),
}

pub(super) struct Queue {
    pub timeline: Arc<Timeline>,
    steps: VecDeque<Step>,
    /// Threads inside the first step.
    crew: usize,
    /// The earliest position that a sleeping thread waits for.
    awaited: Option<u64>,
}

impl Queue {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        Self {
            timeline,
            steps: VecDeque::new(),
            crew: 0,
            awaited: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Adds steps, and returns how many there now are.
    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) -> usize {
        let before = self.steps.len();
        self.steps.extend(steps);
        let added = (self.steps.len() - before) as u64;
        self.timeline.queued.fetch_add(added, Ordering::Release);
        self.steps.len()
    }

    /// How many more threads the first step can keep busy, if it is work.
    pub fn room_for_work(&self) -> usize {
        let Some(Step::Work(job)) = self.steps.front() else {
            return 0;
        };
        let taken = job.next.load(Ordering::Relaxed).max(self.crew as u64);
        job.units.saturating_sub(taken).min(u16::MAX.into()) as usize
    }

    /// Whether the first step is a callback that no thread has taken.
    pub fn has_call(&self) -> bool {
        self.crew == 0 && matches!(self.steps.front(), Some(Step::Call(_)))
    }

    pub fn claim_work(&mut self) -> Option<Task> {
        (self.room_for_work() > 0).then(|| self.join())?
    }

    pub fn claim_call(&mut self) -> Option<Task> {
        self.has_call().then(|| self.join())?
    }

    fn join(&mut self) -> Option<Task> {
        let timeline = Arc::clone(&self.timeline);
        let task = match self.steps.front()? {
            Step::Work(job) => Task::Work(timeline, Arc::clone(job)),
            Step::Call(function) => Task::Call(timeline, *function),
            Step::Wait(_) | Step::Stamp(_) => return None,
        };
        self.crew += 1;
        Some(task)
    }

    /// A thread has found nothing more to do in the first step. The last one out finishes it.
    pub fn leave(&mut self) {
        self.crew -= 1;
        if self.crew == 0 {
            self.finish_step();
        }
    }

    /// Finishes the first step if it needs no thread, and says whether it did.
    pub fn skip_ahead(&mut self) -> bool {
        let finished = match self.steps.front() {
            Some(Step::Wait(mark)) => mark.is_reached(),
            Some(Step::Stamp(time)) => time.set(Instant::now()).is_ok(),
            _ => false,
        };
        if finished {
            self.finish_step();
        }
        finished
    }

    fn finish_step(&mut self) {
        self.steps.pop_front();
        self.timeline.finished.fetch_add(1, Ordering::Release);
    }

    /// Asks for [`Self::take_report`] to answer once `position` is reached.
    pub fn report_at(&mut self, position: u64) {
        self.awaited = Some(self.awaited.map_or(position, |other| other.min(position)));
    }

    /// Whether a position that somebody waits for has been reached since the last call.
    pub fn take_report(&mut self) -> bool {
        let finished = self.timeline.finished.load(Ordering::Relaxed);
        (self.awaited.take_if(|position| *position <= finished)).is_some()
    }
}
