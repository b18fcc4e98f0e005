//! The host's half of one copy: pieces, which any thread may move to or from the slabs.

use super::plan::{Plan, SLAB};
use super::streaming;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub struct Job {
    pub plan: Plan,
    pub uploads: bool,
    /// Whether stores pass the cache by.
    streams: bool,
    host: u64,
    bytes: usize,
    /// The copy goes round these.
    slabs: Vec<u64>,
    /// The first piece that nobody has taken.
    next: AtomicUsize,
    /// Pieces below this may be moved: their place in a slab is free, or holds them.
    allowed: AtomicUsize,
    moved: Vec<AtomicBool>,
}

impl Job {
    pub fn new(
        plan: Plan,
        uploads: bool,
        streams: bool,
        host: u64,
        bytes: usize,
        slabs: Vec<u64>,
    ) -> Self {
        let moved = (0..bytes.div_ceil(plan.piece)).map(|_| AtomicBool::new(false));
        Self {
            plan,
            uploads,
            streams,
            host,
            bytes,
            slabs,
            next: AtomicUsize::new(0),
            allowed: AtomicUsize::new(0),
            moved: moved.collect(),
        }
    }

    pub fn pieces(&self) -> usize {
        self.moved.len()
    }

    /// How many pieces the slabs hold.
    pub fn room(&self) -> usize {
        self.slabs.len() * SLAB / self.plan.piece
    }

    /// Where up to `count` pieces from `first` lie within one slab: its address, and their offset and size.
    pub fn stretch(&self, first: usize, count: usize) -> (u64, u64, usize) {
        let offset = first * self.plan.piece;
        let bytes = (count * self.plan.piece)
            .min(SLAB - offset % SLAB)
            .min(self.bytes - offset);
        let slab = self.slabs[offset / SLAB % self.slabs.len()];
        (slab + (offset % SLAB) as u64, offset as u64, bytes)
    }

    /// Lets threads move the pieces below `end`.
    ///
    /// # Safety
    /// The host's memory is valid until [`Self::close`], and nothing else uses those pieces' places.
    pub unsafe fn allow(&self, end: usize) {
        self.allowed.store(end.min(self.pieces()), Release);
    }

    pub fn is_moved(&self, piece: usize) -> bool {
        self.moved
            .get(piece)
            .is_some_and(|moved| moved.load(Acquire))
    }

    /// Moves a piece, if one is allowed.
    pub fn move_one(&self) -> bool {
        let take = |next| (next < self.allowed.load(Acquire)).then_some(next + 1);
        let Ok(piece) = self.next.fetch_update(AcqRel, Acquire, take) else {
            return false;
        };
        let (slab, offset, bytes) = self.stretch(piece, 1);
        let (to, from) = if self.uploads {
            (slab, self.host + offset)
        } else {
            (self.host + offset, slab)
        };
        let copy = if self.streams {
            streaming::copy
        } else {
            std::ptr::copy_nonoverlapping
        };
        // SAFETY: the piece was allowed, and only this thread took it.
        unsafe { copy(from as *const u8, to as *mut u8, bytes) };
        self.moved[piece].store(true, Release);
        true
    }

    /// Moves pieces until all are taken.
    pub fn help(&self) {
        let mut patience = Patience::default();
        while self.next.load(Acquire) < self.pieces() {
            patience.after(self.move_one());
        }
    }

    /// Lets no more pieces be taken, and waits for those that were.
    pub fn close(&self) {
        for piece in 0..self.next.swap(self.pieces(), AcqRel) {
            while !self.is_moved(piece) {
                std::thread::yield_now();
            }
        }
    }
}

/// Waits that are too short to sleep through. It counts the tries that have failed in a row.
#[derive(Default)]
pub struct Patience(usize);

impl Patience {
    /// After this many, the core is offered to others between tries.
    const SPINS: usize = 200;

    pub fn after(&mut self, progress: bool) {
        self.0 = if progress { 0 } else { self.0 + 1 };
        if self.0 > Self::SPINS {
            std::thread::yield_now();
        } else if !progress {
            std::hint::spin_loop();
        }
    }
}
