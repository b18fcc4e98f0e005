//! Turns a GPU kernel's LLVM IR into IR that runs a block's threads as SIMD lanes.
//!
//! Text goes in and text comes out; clang makes the one and finishes the other. Threads run in
//! *gangs* of 16, or of 32 where a kernel mostly waits or shuffles. Where that may not pay, the same
//! passes also make *scalar* code, with gangs of one. The passes are a file each:
//!
//! 1. `read` parses one kernel, with all that it calls, into scalar SSA (`ir`).
//! 2. `tidy` simplifies it.
//! 3. `sink` recomputes cheap values instead of carrying them across barriers.
//! 4. `flow` builds the control-flow graph, finds its loops and orders its blocks.
//! 5. `schedule` turns divergence into masks.
//! 6. `shape` finds uniform and unit-stride values.
//! 7. `hazards` refuses what cannot run in lockstep.
//! 8. `cost` chooses the lanes' axis, and refuses what would get slower.
//! 9. `tune` rearranges the kernel for one kind of gang and one instruction set.
//! 10. `barriers` splits the kernel at its barriers.
//! 11. `combine` finds atomics that can be gathered and applied later.
//! 12. `quads` finds the accesses that move 16 bytes together.
//! 13. `emit` writes explicit vector code.
//!
//! This crate is a part of `gpushim-compile`, which holds the headers and the runtime that the
//! generated code needs. It has no use apart from it.

mod barriers;
mod combine;
mod cost;
mod emit;
mod flow;
mod gang;
mod hazards;
mod ir;
mod opcodes;
mod quads;
mod read;
mod runtime;
mod schedule;
mod shape;
mod sink;
mod tidy;
mod tune;

pub use read::Module;

use cost::Outlook;
use gang::{Gang, check, gang_for, safe_gangs};
use std::collections::BTreeMap;

/// Changes whenever this crate's code does, for the keys of caches.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

/// The alignment of shared memory and local arrays.
const MAX_ALIGNMENT: u64 = 64;
const WARP: u32 = 32;
/// Of a block, for a gang that gains by running several at once.
const JOINED_ROWS: u32 = 4;
const SHORT_KERNEL: usize = 80;
/// Unrolled matrix instructions come to thousands, which take clang minutes as lanes.
const MAX_SHUFFLES: usize = 400;

/// Why a kernel is left to the portable compiler, worded to follow "because".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

type Result<T> = std::result::Result<T, Refusal>;

macro_rules! refuse {
    ($format:literal $($arguments:tt)*) => {
        return Err($crate::Refusal(format!($format $($arguments)*)))
    };
    ($text:expr) => {
        return Err($crate::Refusal($text.into()))
    };
}
use refuse;

/// An x86-64 instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Simd {
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

/// What to vectorise.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    /// Its name in the module.
    pub function: &'a str,
    /// Which code to make of it.
    pub wanted: Wanted,
}

/// Which code to make of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// All that may turn out to be the fastest.
    Fastest,
    /// Only lanes, even where they look slower.
    Lanes,
    /// Only scalar code.
    Scalar,
}

/// A kernel that has passed every check, ready to be written for any instruction set.
pub struct Plan {
    function: ir::Function,
    /// The first that suits a launch's block shape runs it.
    gangs: Vec<Gang>,
    globals: BTreeMap<String, String>,
    even_if_slower: bool,
}

/// The ways to run a kernel. They give the same bits, so the image can time them and use the faster.
pub struct Plans {
    /// With threads as SIMD lanes.
    pub lanes: std::result::Result<Plan, Refusal>,
    /// One thread after another, which leaves clang free to vectorise within a thread.
    pub scalar: Option<Plan>,
}

impl Module<'_> {
    /// Runs the passes that may refuse a kernel.
    pub fn plan(&self, kernel: &Kernel<'_>) -> std::result::Result<Plans, Refusal> {
        let (mut function, globals) = read::kernel(self, kernel)?;
        tidy::tidy(&mut function);
        let is_shuffle = |&(_, value): &(_, ir::Value)| function[value].op == ir::Op::Shuffle;
        let shuffles = function.instructions().filter(is_shuffle).count();
        if shuffles > MAX_SHUFFLES && kernel.wanted == Wanted::Fastest {
            refuse!("its {shuffles} shuffles would take too long to compile");
        }
        if function.has_barrier() {
            sink::sink(&mut function);
            tidy::remove_dead_code(&mut function);
        }
        let flow = flow::Flow::new(&function)?;
        let plan = |gangs| Plan {
            function: function.clone(),
            gangs,
            globals: globals.clone(),
            even_if_slower: kernel.wanted == Wanted::Lanes,
        };

        let gang = gang_for(&function, &flow);
        let interleaved = tune::plain(&function, &flow, gang);
        let mut gangs = safe_gangs(&interleaved, &flow, gang);
        let mut wants_scalar = kernel.wanted == Wanted::Scalar;
        match (&gangs, kernel.wanted) {
            (Ok(_), Wanted::Scalar) => gangs = Err(Refusal("scalar code was asked for".into())),
            (Ok(safe), Wanted::Fastest) => {
                let outlook = cost::outlook(&interleaved, &flow, safe[0]);
                wants_scalar = outlook != Outlook::Faster;
                // Portable code that synchronises needs fibers, which are slower still.
                if outlook == Outlook::Slower && !(gang.is_warp || function.has_barrier()) {
                    refuse!("lanes would be slower: they would do most of its work one at a time")
                }
            }
            (Err(_), Wanted::Fastest) => wants_scalar = true,
            _ => {}
        }
        // A load must wait for a masked store that it overlaps, so half-empty gangs crawl through
        // shared memory. That only shows in a short kernel, of which a second copy costs little.
        let is_short = function.instructions().count() < SHORT_KERNEL;
        if let Ok(gangs) = &mut gangs
            && (is_short || kernel.wanted == Wanted::Lanes)
            && function.has_barrier()
            && !gang.is_warp
            && gang.lanes > Gang::NARROW.lanes
            && check(&interleaved, &flow, Gang::NARROW).is_ok()
        {
            gangs.insert(gangs.len() - 1, Gang::NARROW);
        }
        if let Ok(gangs) = &mut gangs
            && gangs[0].axis == 0
            && !gang.is_warp
            && tune::gains_by_rows(&function, gang)
        {
            let rows = JOINED_ROWS;
            gangs.insert(gangs.len() - 1, Gang { rows, ..gang });
        }
        let alone = || tune::plain(&function, &flow, Gang::SCALAR);
        let has_scalar =
            wants_scalar && !gang.is_warp && check(&alone(), &flow, Gang::SCALAR).is_ok();
        Ok(Plans {
            lanes: gangs.map(plan),
            scalar: has_scalar.then(|| plan(vec![Gang::SCALAR])),
        })
    }

    /// Writes a module with a hidden `int entry(const gpushim_cpu_call*)` of the given name for each
    /// plan. An entry returns 0, or 1 if it ran nothing because the block's shape does not suit it.
    pub fn emit<'p>(
        &self,
        simd: Simd,
        entries: impl IntoIterator<Item = (String, &'p Plan)>,
    ) -> std::result::Result<String, Refusal> {
        emit::module(self, simd, entries)
    }
}

impl Plan {
    /// The most threads that run together.
    pub fn lanes(&self) -> u32 {
        self.gangs.iter().map(|gang| gang.lanes).max().unwrap_or(1)
    }

    /// The most rows of a block that run together.
    pub fn rows(&self) -> u32 {
        self.gangs.iter().map(|gang| gang.rows).max().unwrap_or(1)
    }

    /// Whether it only takes blocks whose rows are a multiple of 32 threads long.
    pub fn needs_whole_warps(&self) -> bool {
        self.gangs[0].is_choosy
    }

    /// Whether lanes count along `threadIdx.y` where the block's shape allows.
    pub fn prefers_columns(&self) -> bool {
        self.gangs[0].axis == 1
    }

    /// A measure of how long clang will take to finish the kernel.
    pub fn size(&self) -> usize {
        self.function.instructions().count() * self.gangs.len()
    }
}
