//! Sobol's sequences in cuRAND's order, by the kernel of `kernels/sobol.cuh`.

use super::directions;
use super::ours::{Kind, Wanted};
use super::status::{Result, Status};
use crate::libraries::kernels::{Kernels, THREADS};
use crate::queue::Queue;
use gpushim::abi::Address;

const MAX_BLOCKS: u64 = 4096;

/// The kernel's argument.
#[repr(C)]
struct Points {
    vectors: Address,
    to: Address,
    first: u64,
    count: u64,
    mean: f64,
    deviation: f64,
    kind: Kind,
    is_double: i32,
    is_wide: i32,
}

pub struct Sobol {
    /// Whether its numbers have 64 bits.
    is_wide: bool,
    dimensions: usize,
    /// How many dimensions' vectors the device has.
    uploaded: usize,
    /// The next point.
    pub offset: u64,
}

impl Sobol {
    /// Takes a `curandRngType_t`.
    pub fn new(generator: i32) -> Option<Self> {
        matches!(generator, 200 | 201 | 203).then_some(Self {
            is_wide: generator == 203,
            dimensions: 1,
            uploaded: 0,
            offset: 0,
        })
    }

    pub fn set_dimensions(&mut self, dimensions: usize) -> Result {
        if !(1..=directions::DIMENSIONS).contains(&dimensions) {
            return Err(Status::OUT_OF_RANGE);
        }
        self.dimensions = dimensions;
        Ok(())
    }

    /// Queues the next points, one dimension after another. There is at least one.
    ///
    /// # Safety
    /// The queue is of the kernels' device, which can write that many numbers there.
    pub unsafe fn generate(
        &mut self,
        kernels: &mut Kernels,
        queue: &Queue,
        wanted: Wanted,
    ) -> Result {
        if wanted.kind == Kind::Bits && wanted.is_double != self.is_wide {
            return Err(Status::TYPE_ERROR);
        }
        if !wanted.count.is_multiple_of(self.dimensions) {
            return Err(Status::LENGTH_NOT_MULTIPLE);
        }
        let needed = self
            .dimensions
            .next_power_of_two()
            .clamp(self.uploaded, directions::DIMENSIONS);
        let vectors = kernels.memory(needed, needed * size_of::<[u64; 64]>())?;
        if needed > self.uploaded {
            // SAFETY: the memory has that size.
            unsafe { Kernels::upload(queue, vectors, directions::first(needed)) }?;
            // The next draw may be on another stream.
            queue.synchronize()?;
            self.uploaded = needed;
        }
        let points = Points {
            vectors,
            to: wanted.to,
            first: self.offset,
            count: (wanted.count / self.dimensions) as u64,
            mean: wanted.mean,
            deviation: wanted.deviation,
            kind: wanted.kind,
            is_double: wanted.is_double.into(),
            is_wide: self.is_wide.into(),
        };
        let blocks = points.count.div_ceil(THREADS.into()).min(MAX_BLOCKS);
        let grid = [blocks as u32, self.dimensions as u32, 1];
        // SAFETY: the kernel takes points, and the caller vouches for where it writes.
        unsafe { kernels.launch(queue, "sobol_generate", grid, &points) }?;
        self.offset = self.offset.wrapping_add(points.count);
        Ok(())
    }
}
