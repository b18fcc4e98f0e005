//! The shape of a launch.

use crate::module::Function;
use crate::{Error, ErrorKind, Result};

/// A size in one, two or three dimensions: an integer, or a pair, triple or array of them.
pub trait Extent: sealed::Extent {}

mod sealed {
    pub trait Extent {
        /// A negative size becomes one that no device allows.
        fn sizes(self) -> [u64; 3];
    }
}

macro_rules! extents {
    ($($integer:ty),*) => {$(
        extents!($integer: $integer, x => [x, 1, 1]);
        extents!($integer: ($integer, $integer), (x, y) => [x, y, 1]);
        extents!($integer: ($integer, $integer, $integer), (x, y, z) => [x, y, z]);
        extents!($integer: [$integer; 2], [x, y] => [x, y, 1]);
        extents!($integer: [$integer; 3], xyz => xyz);
    )*};
    ($integer:ty: $extent:ty, $pattern:pat => $sizes:expr) => {
        impl Extent for $extent {}
        impl sealed::Extent for $extent {
            #[inline]
            fn sizes(self) -> [u64; 3] {
                let $pattern = self;
                $sizes.map(|size: $integer| size as u64)
            }
        }
    };
}
extents!(i32, u32, i64, u64, usize);

/// How many blocks a launch has, how many threads each, and how much dynamic shared memory.
///
/// ```
/// use gpushim::Grid;
///
/// assert_eq!(Grid::cover(1000, 256), Grid::new(4, 256));
/// assert_eq!(Grid::cover((640, 481), (16, 16)), Grid::new((40, 31), (16, 16)));
/// let reduction = Grid::cover(1 << 20, 256).shared_memory(1024);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    blocks: [u64; 3],
    threads: [u64; 3],
    pub(super) shared_memory: u32,
    covers_nothing: bool,
}

impl Grid {
    /// That many blocks of that many threads. Launching none is an error.
    #[inline]
    pub fn new(blocks: impl Extent, threads: impl Extent) -> Self {
        Self {
            blocks: blocks.sizes(),
            threads: threads.sizes(),
            shared_memory: 0,
            covers_nothing: false,
        }
    }

    /// Enough blocks of `threads` to give each of `items` a thread. With no items, a launch does
    /// nothing.
    #[inline]
    pub fn cover(items: impl Extent, threads: impl Extent) -> Self {
        let (items, threads) = (items.sizes(), threads.sizes());
        let blocks = [0, 1, 2].map(|axis| items[axis].div_ceil(threads[axis].max(1)));
        Self {
            covers_nothing: items.contains(&0),
            ..Self::new(blocks, threads)
        }
    }

    /// Gives each block that many bytes for its `extern __shared__` array, up to all that the
    /// device has.
    #[inline]
    #[must_use]
    pub fn shared_memory(self, bytes: usize) -> Self {
        let shared_memory = u32::try_from(bytes).unwrap_or(u32::MAX);
        Self {
            shared_memory,
            ..self
        }
    }

    /// The blocks and threads, if the kernel can take them; `None` if there is nothing to do.
    #[inline]
    pub(super) fn check(&self, function: &Function) -> Result<Option<([u32; 3], [u32; 3])>> {
        let device = function.module.device.info();
        let within = |sizes: &[u64; 3], limits: &[u32; 3]| {
            (0..3).all(|axis| sizes[axis].wrapping_sub(1) < limits[axis].into())
        };
        // The product can wrap only if a size is out of bounds anyway.
        let [x, y, z] = self.threads;
        let threads = u128::from(x.wrapping_mul(y)) * u128::from(z);
        if !within(&self.threads, &device.max_block)
            || threads > function.info.max_threads_per_block.into()
        {
            return Err(self.wrong_block(function));
        }
        if self.covers_nothing {
            return Ok(None);
        }
        if !within(&self.blocks, &device.max_grid) {
            return Err(self.wrong_grid(function));
        }
        if self.shared_memory > 0 {
            self.check_shared_memory(function)?;
        }
        Ok(Some((
            self.blocks.map(|n| n as u32),
            self.threads.map(|n| n as u32),
        )))
    }

    fn check_shared_memory(&self, function: &Function) -> Result<()> {
        let (bytes, most) = (self.shared_memory, function.max_dynamic_shared());
        if bytes > most {
            let what = format!("{bytes} bytes of dynamic shared memory; it takes up to {most}");
            return Err(refuse(function, what));
        }
        function.allow_shared(bytes)
    }

    #[cold]
    fn wrong_block(&self, function: &Function) -> Error {
        let (threads, limits) = (self.threads, function.module.device.info().max_block);
        let most = function.info.max_threads_per_block;
        let what =
            format!("a block of {threads:?} threads; it takes 1 to {most}, within {limits:?}");
        refuse(function, what)
    }

    #[cold]
    fn wrong_grid(&self, function: &Function) -> Error {
        let (blocks, limits) = (self.blocks, function.module.device.info().max_grid);
        let what = format!("a grid of {blocks:?} blocks; it takes [1, 1, 1] to {limits:?}");
        refuse(function, what)
    }
}

#[cold]
fn refuse(function: &Function, what: String) -> Error {
    let (name, device) = (&function.info.name, function.module.device.id());
    let message = format!("`{name}` cannot run on {device} with {what}");
    Error::new(ErrorKind::InvalidLaunch, message)
}
