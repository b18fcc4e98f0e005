//! How far a stream has got, readable without a lock.

use super::{Scheduler, Step};
use crate::context::Context;
use gpushim_abi::{Error, Kind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A stream's steps, counted. Both counts change only under the scheduler's lock.
pub struct Timeline {
    scheduler: &'static Scheduler,
    pub(super) context: Arc<Context>,
    pub(super) priority: i32,
    pub(super) queued: AtomicU64,
    pub(super) finished: AtomicU64,
}

impl Timeline {
    /// A timeline with no steps.
    pub fn new(scheduler: &'static Scheduler, context: Arc<Context>, priority: i32) -> Self {
        Self {
            scheduler,
            context,
            priority: priority.signum(),
            queued: AtomicU64::new(0),
            finished: AtomicU64::new(0),
        }
    }

    /// Whether its steps can still run.
    pub fn health(&self) -> Result<(), Error> {
        if self.scheduler.is_inherited() {
            let message = "the stream was made before this process forked; open the device again";
            return Err(Error::new(Kind::INVALID_STATE, message));
        }
        self.context.health()
    }

    /// Adds steps at the end.
    pub fn push(self: &Arc<Self>, steps: impl IntoIterator<Item = Step>) {
        self.scheduler.push(self, steps);
    }

    /// The point after the steps so far.
    pub fn end(self: &Arc<Self>) -> Mark {
        Mark {
            timeline: Arc::clone(self),
            position: self.queued.load(Ordering::Acquire),
        }
    }
}

/// A point on a timeline.
#[derive(Clone)]
pub struct Mark {
    pub(super) timeline: Arc<Timeline>,
    pub(super) position: u64,
}

impl Mark {
    pub(super) fn earlier(mut self, steps: u64) -> Self {
        self.position -= steps;
        self
    }

    /// Whether every step before it has finished.
    pub fn is_reached(&self) -> bool {
        self.timeline.finished.load(Ordering::Acquire) >= self.position
    }

    /// Whether it is reached, or the fault that stopped its stream.
    pub fn query(&self) -> Result<bool, Error> {
        let reached = self.is_reached();
        self.timeline.health().map(|()| reached)
    }

    /// Waits until it is reached.
    pub fn wait(&self) -> Result<(), Error> {
        if !self.query()? {
            let scheduler = self.timeline.scheduler;
            scheduler.wait(scheduler.lock(), self);
        }
        self.timeline.health()
    }
}
