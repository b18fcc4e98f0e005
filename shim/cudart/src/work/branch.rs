//! A graph's conditional node. The launching thread waits for the stream, reads the condition and
//! queues a body, so no driver needs such nodes of its own.

use super::Work;
use crate::allocation::{Allocation, Kind, Owner};
use crate::driver::Driver;
use crate::error::Result;
use crate::queue::Queue;
use gpushim::abi::Address;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A word of pinned memory, which kernels set. Its address is the program's handle.
pub struct Condition {
    word: Arc<Allocation>,
    /// What each launch starts with, if not what the last one left.
    default: Option<u32>,
}

/// A `cudaGraphConditionalNodeType`.
#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    If,
    While,
    Switch,
}

pub struct Branch {
    pub condition: Arc<Condition>,
    pub control: Control,
    pub bodies: Vec<Vec<Work>>,
}

impl Condition {
    pub fn new(driver: &Driver, default: Option<u32>) -> Result<Self> {
        let pinned = Kind::Pinned { flags: 0 };
        let word = Allocation::new(driver, pinned, size_of::<u32>(), Owner::Program)?;
        let condition = Self { word, default };
        condition.value().store(0, Relaxed);
        Ok(condition)
    }

    pub fn address(&self) -> Address {
        self.word.address
    }

    fn value(&self) -> &AtomicU32 {
        // SAFETY: the word is the host's memory, is aligned, and lives as long as `self`.
        unsafe { AtomicU32::from_ptr(self.address() as *mut u32) }
    }
}

impl Branch {
    /// Gives its condition, and those within it, their values for the start of a launch.
    pub fn reset(&self, queue: &Queue) -> Result {
        if let Some(default) = self.condition.default {
            queue.synchronize()?;
            self.condition.value().store(default, Relaxed);
        }
        let mut within = self.bodies.iter().flatten().filter_map(Work::branch);
        within.try_for_each(|branch| branch.reset(queue))
    }

    pub fn run(&self, queue: &Arc<Queue>) -> Result {
        loop {
            queue.synchronize()?;
            let value = self.condition.value().load(Relaxed);
            let chosen = match self.control {
                Control::Switch => value as usize,
                _ => usize::from(value == 0),
            };
            let Some(body) = self.bodies.get(chosen) else {
                return Ok(());
            };
            body.iter().try_for_each(|work| work.replay(queue))?;
            if self.control != Control::While {
                return Ok(());
            }
        }
    }
}
