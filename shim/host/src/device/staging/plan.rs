//! Which copies are staged, and how. The numbers are the best of a sweep on an H100 with 16 cores.

use gpushim_abi::Direction;

const MIB: usize = 1 << 20;
/// Bytes of a pinned slab, and so of the longest transfer. The bus idles briefly after each.
pub const SLAB: usize = 4 * MIB;
/// With fewer, threads reuse lines that are still in another core's cache, at half the speed.
const MOST_SLABS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// With the caller.
    pub threads: usize,
    /// Bytes that a thread takes at a time. It divides a slab.
    pub piece: usize,
    pub slabs: usize,
}

impl Plan {
    /// `None` if the driver alone is as fast.
    #[inline]
    pub fn new(direction: Direction, bytes: usize, cores: impl FnOnce() -> usize) -> Option<Self> {
        if bytes < 2 * MIB || !matches!(direction, Direction::UPLOAD | Direction::DOWNLOAD) {
            return None;
        }
        // Each thread waits for memory, so more are faster, once the copy repays waking them.
        let threads = cores().min(match bytes.div_ceil(MIB) {
            ..=8 => 8,
            9..=32 => 12,
            _ => 15,
        });
        if threads < if bytes < 4 * MIB { 4 } else { 2 } {
            return None;
        }
        Some(Self {
            threads,
            piece: (bytes / 256).next_power_of_two().clamp(32 << 10, 128 << 10),
            slabs: bytes.div_ceil(SLAB).min(MOST_SLABS),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_used_only_where_they_win() {
        let on = |cores, direction, mib| {
            Plan::new(direction, mib * MIB, || cores).map(|plan| plan.threads)
        };
        assert_eq!(on(64, Direction::UPLOAD, 1), None);
        assert_eq!(on(64, Direction::UPLOAD, 2), Some(8));
        assert_eq!(on(64, Direction::DOWNLOAD, 256), Some(15));
        assert_eq!(on(64, Direction::HOST, 256), None);
        assert_eq!(on(1, Direction::UPLOAD, 256), None);
        assert_eq!(on(2, Direction::UPLOAD, 2), None);
        assert_eq!(on(2, Direction::DOWNLOAD, 4), Some(2));
    }
}
