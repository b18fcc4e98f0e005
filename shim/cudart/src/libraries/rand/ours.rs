//! XORWOW and Philox with cuRAND's streams, by the kernel of `kernels/rand.cuh`.
//!
//! Strands make a group of numbers each, in turn. A group is four numbers for Philox, and for XORWOW
//! one, or a normal pair. Kinds of number use up different amounts of a strand, so where a strand
//! stands depends on all earlier calls, and is kept on the device.

use super::status::{Result, Status};
use super::xorwow;
use crate::error::unsupported;
use crate::libraries::kernels::{Kernels, THREADS};
use crate::queue::Queue;
use gpushim::abi::Address;

#[repr(i32)]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Kind {
    Bits,
    Uniform,
    Normal,
    LogNormal,
}

/// The numbers that a call asks for.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub to: Address,
    pub count: usize,
    pub kind: Kind,
    /// Whether each has 64 bits.
    pub is_double: bool,
    pub mean: f64,
    pub deviation: f64,
}

/// The kernel's argument.
#[repr(C)]
struct Draw {
    states: Address,
    to: Address,
    seed: u64,
    count: u64,
    mean: f64,
    deviation: f64,
    kind: Kind,
    is_double: i32,
    is_philox: i32,
    strands: u32,
    first_strand: u32,
    group: u32,
    taken: u32,
}

pub struct Ours {
    is_philox: bool,
    ordering: i32,
    seed: u64,
    /// Where a new seed starts. cuRAND adds the groups that are made, even for Philox, whose
    /// offsets count numbers.
    offset: u64,
    /// Whether the strands must be started from the seed and the offset.
    restarts: bool,
    next_strand: u32,
    /// How much of that strand's group has been handed out.
    taken: u32,
}

impl Ours {
    /// Takes a `curandRngType_t`.
    pub fn new(generator: i32) -> Result<Self> {
        let is_philox = match generator {
            100 | 101 => false,
            161 => true,
            121 | 141 | 142 | 202 | 204 => {
                unsupported(
                    "without NVIDIA's cuRAND, a generator other than XORWOW, Philox or unscrambled Sobol",
                );
                return Err(Status::TYPE_ERROR);
            }
            _ => return Err(Status::TYPE_ERROR),
        };
        Ok(Self {
            is_philox,
            ordering: 101,
            seed: 0,
            offset: 0,
            restarts: true,
            next_strand: 0,
            taken: 0,
        })
    }

    pub fn set_seed(&mut self, seed: u64) {
        self.restarts |= seed != self.seed;
        self.seed = seed;
    }

    pub fn set_offset(&mut self, offset: u64) {
        (self.offset, self.taken, self.restarts) = (offset, 0, true);
    }

    pub fn restart(&mut self) {
        self.restarts = true;
    }

    /// Takes a `curandOrdering_t`. The best, default and legacy orderings are the same.
    pub fn set_ordering(&mut self, ordering: i32) -> Result {
        match ordering {
            100 | 101 | 103 => {
                self.restarts |= ordering != std::mem::replace(&mut self.ordering, ordering);
                return Ok(());
            }
            102 | 104 => _ = unsupported("without NVIDIA's cuRAND, a seeded or dynamic ordering"),
            _ => {}
        }
        Err(Status::OUT_OF_RANGE)
    }

    /// Queues the next numbers, of which there is at least one.
    ///
    /// # Safety
    /// The queue is of the kernels' device, which can write that many there.
    pub unsafe fn generate(
        &mut self,
        kernels: &mut Kernels,
        queue: &Queue,
        wanted: Wanted,
    ) -> Result {
        if wanted.kind == Kind::Bits && wanted.is_double {
            return Err(Status::TYPE_ERROR);
        }
        let (strands, words, group) = match self.is_philox {
            true => (65_536, 2, 4),
            false => (4096, 6, if wanted.kind >= Kind::Normal { 2 } else { 1 }),
        };
        if !self.is_philox && !wanted.count.is_multiple_of(group as usize) {
            return Err(Status::LENGTH_NOT_MULTIPLE);
        }
        let bytes = words * strands as usize * size_of::<u32>();
        let states = kernels.memory(0, bytes)?;
        if self.restarts {
            // SAFETY: the memory has that size.
            unsafe { Kernels::upload(queue, states, self.start(strands)) }?;
            self.restarts = false;
        }
        let draw = Draw {
            states,
            to: wanted.to,
            seed: self.seed,
            count: wanted.count as u64,
            mean: wanted.mean,
            deviation: wanted.deviation,
            kind: wanted.kind,
            is_double: wanted.is_double.into(),
            is_philox: self.is_philox.into(),
            strands,
            first_strand: self.next_strand,
            group,
            taken: self.taken,
        };
        let (end, group) = (
            draw.count.saturating_add(draw.taken.into()),
            u64::from(group),
        );
        let threads = end.div_ceil(group).min(strands.into()) as u32;
        // SAFETY: the kernel takes a draw, and the caller vouches for where it writes.
        unsafe {
            kernels.launch(
                queue,
                "rand_generate",
                [threads.div_ceil(THREADS), 1, 1],
                &draw,
            )
        }?;
        self.offset = self.offset.wrapping_add(end / group);
        self.next_strand = self.next_strand.wrapping_add((end / group) as u32) % strands;
        self.taken = (end % group) as u32;
        Ok(())
    }

    /// Goes to the offset, and gives the strands' states there.
    fn start(&mut self, strands: u32) -> Vec<u32> {
        let groups = self.offset / if self.is_philox { 4 } else { 1 };
        self.next_strand = groups as u32 % strands;
        if !self.is_philox {
            return xorwow::states(self.seed, groups, strands as usize);
        }
        // cuRAND keeps its place in the first group.
        if self.offset != 0 {
            self.taken = self.offset as u32 % 4;
        }
        let blocks = |strand| groups / u64::from(strands) + u64::from(strand < self.next_strand);
        let row = |shift| (0..strands).map(move |strand| (blocks(strand) >> shift) as u32);
        row(0).chain(row(32)).collect()
    }
}
