//! What a stream runs and a graph holds: checked, and with all that it needs in hand.

mod branch;
mod fill;
mod launch;
mod transfer;

pub use branch::{Branch, Condition, Control};
pub use fill::Fill;
pub use launch::{Arguments, Dim3, Launch, Shape};
pub use transfer::{Rows, Side, Transfer};

use crate::error::Result;
use crate::event::Event;
use crate::queue::Queue;
use crate::reservation::{self, Reservation};
use gpushim::abi::Address;
use std::sync::Arc;

/// A `cudaHostFn_t`.
pub type HostFunction = unsafe extern "C" fn(data: usize);
/// Queues something on a stream, whenever it is called.
pub type Enqueue = Arc<dyn Fn(&Arc<Queue>) -> Result + Send + Sync>;

#[derive(Clone)]
pub enum Work {
    Launch(Arc<Launch>),
    Transfer(Transfer),
    Fill(Fill),
    /// A function of the program's, and the address that it is called with.
    Host(HostFunction, usize),
    Empty,
    Wait(Arc<Event>),
    Record(Arc<Event>),
    Allocate(Arc<Reservation>),
    Free(Address),
    Branch(Arc<Branch>),
    /// A library's call, which is made anew at each run.
    Other(Enqueue),
}

impl Work {
    pub fn run(&self, queue: &Arc<Queue>) -> Result {
        match self {
            Self::Launch(launch) => launch.run(queue),
            Self::Transfer(transfer) => transfer.run(queue),
            Self::Fill(fill) => fill.run(queue),
            &Self::Host(function, data) => queue.call_back(move |ok| {
                if ok {
                    // SAFETY: the program passed the two together.
                    unsafe { function(data) };
                }
            }),
            Self::Empty => Ok(()),
            Self::Wait(event) => event.hold_back(queue),
            Self::Record(event) => event.record(queue),
            Self::Allocate(memory) => {
                memory.begin_use();
                Ok(())
            }
            Self::Free(address) => queue.keep(reservation::end_use(*address)?, 0),
            Self::Branch(branch) => branch.run(queue),
            Self::Other(enqueue) => enqueue(queue),
        }
    }

    pub fn branch(&self) -> Option<&Branch> {
        match self {
            Self::Branch(branch) => Some(branch),
            _ => None,
        }
    }

    /// Runs it as part of a graph, where pageable memory is read only when its turn comes.
    pub fn replay(&self, queue: &Arc<Queue>) -> Result {
        match self {
            Self::Transfer(transfer) if transfer.is_pageable() => transfer.run_and_wait(queue),
            _ => self.run(queue),
        }
    }

    /// Whether every plugin's capture can record it.
    pub fn is_recordable(&self) -> bool {
        match self {
            Self::Launch(launch) => !launch.shape.cooperative,
            Self::Transfer(transfer) => transfer.is_recordable(),
            Self::Fill(fill) => fill.is_recordable(),
            _ => false,
        }
    }
}
