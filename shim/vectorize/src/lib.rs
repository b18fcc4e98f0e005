//! Turns a GPU kernel's LLVM IR into IR that runs a block's threads as SIMD lanes.
//!
//! Text goes in and text comes out; clang makes the one and finishes the other. Threads run in
//! *gangs* of 16, or of 32 where a kernel mostly waits or shuffles. The passes are a file each:
//!
//! 1. `read` parses one kernel, with all that it calls, into scalar SSA (`ir`).
//! 2. `tidy` simplifies it.
//! 3. `sink` recomputes cheap values instead of carrying them across barriers.
//! 4. `flow` builds the control-flow graph, finds its loops and orders its blocks.
//! 5. `keep` marks the values that outlive their loop.
//! 6. `locals` interleaves the lanes' local arrays.
//! 7. `schedule` turns divergence into masks.
//! 8. `shape` finds uniform and unit-stride values.
//! 9. `hazards` refuses what cannot run in lockstep.
//! 10. `cost` refuses what would get slower.
//! 11. `barriers` splits the kernel at its barriers.
//! 12. `emit` writes explicit vector code.
//!
//! This crate is a part of `gpushim-compile`, which holds the headers and the runtime that the
//! generated code needs. It has no use apart from it.

mod barriers;
mod cost;
mod emit;
mod flow;
mod hazards;
mod ir;
mod keep;
mod locals;
mod read;
mod runtime;
mod schedule;
mod shape;
mod sink;
mod tidy;

pub use read::Module;

use cost::Outlook;
use ir::{Input, Op};
use std::collections::BTreeMap;

/// Changes whenever this crate's code does, for the keys of caches.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

/// The alignment of shared memory and local arrays.
const MAX_ALIGNMENT: u64 = 64;
const WARP: u32 = 32;
/// Instructions for each barrier.
const LIGHT_WORK: usize = 50;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Simd {
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

/// A kernel's parameter, as C++ sees it.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its `sizeof`.
    pub bytes: u64,
    /// Whether it is a pointer.
    pub is_pointer: bool,
}

/// What to vectorise.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    /// The name of a constant of the module that points to it.
    pub pointer: &'a str,
    /// Its parameters.
    pub parameters: &'a [Parameter],
    /// For each writable variable's symbol, the hidden symbol by which the image defines it.
    pub globals: &'a BTreeMap<String, String>,
    /// Use lanes even where a plain loop looks faster.
    pub even_if_slower: bool,
}

/// How a block's threads are dealt into gangs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Gang {
    lanes: u32,
    /// A gang takes the next threads even if they lie in several rows of the block. Otherwise each
    /// row has gangs of its own, in which `threadIdx.x` counts up and `y` and `z` are uniform.
    packed: bool,
    /// A gang must be exactly a warp.
    is_warp: bool,
    /// It only takes launches whose rows are whole warps, with fewer than 2^31 threads along `x`.
    is_choosy: bool,
}

impl Gang {
    const WARP: Self = Self {
        lanes: WARP,
        packed: false,
        is_warp: true,
        is_choosy: false,
    };
    const PACKED_WARP: Self = Self {
        packed: true,
        ..Self::WARP
    };
    const WHOLE_WARPS: Self = Self {
        is_choosy: true,
        ..Self::WARP
    };
}

/// A kernel that has passed every check, ready to be written for any instruction set.
pub struct Plan {
    function: ir::Function,
    flow: flow::Flow,
    /// The first that suits a launch's block shape runs it.
    gangs: Vec<Gang>,
    globals: BTreeMap<String, String>,
    even_if_slower: bool,
    may_be_slower: bool,
}

impl Module<'_> {
    /// Runs the passes that may refuse a kernel.
    pub fn plan(&self, kernel: &Kernel<'_>) -> std::result::Result<Plan, Refusal> {
        let (mut function, globals) = read::kernel(self, kernel)?;
        tidy::tidy(&mut function);
        if function.has_barrier() {
            sink::sink(&mut function);
            tidy::remove_dead_code(&mut function);
        }
        let flow = flow::Flow::new(&function)?;
        keep::insert_keeps(&mut function, &flow);
        let mut gang = gang_for(&function);
        locals::interleave_locals(&mut function, gang.lanes);

        let check =
            |gang| hazards::check(&function, &flow, &shape::analyse(&function, &flow, gang).1);
        if let Err(refusal) = check(gang) {
            // Knowing where warps begin may show that the lanes of each stay together.
            if !gang.is_warp || check(Gang::WHOLE_WARPS).is_err() {
                return Err(refusal);
            }
            gang = Gang::WHOLE_WARPS;
        }
        let mut gangs = vec![gang];
        if gang.is_warp && function.has_rows() && check(Gang::PACKED_WARP).is_ok() {
            gangs.push(Gang::PACKED_WARP);
        }

        // Without lanes, a kernel that synchronises needs fibers, which are slower still.
        let has_choice = !(kernel.even_if_slower || gang.is_warp || function.has_barrier());
        let (shapes, schedule) = shape::analyse(&function, &flow, gang);
        let may_be_slower = match cost::outlook(&function, &flow, &shapes, &schedule) {
            Outlook::Slower if has_choice => {
                refuse!("lanes would be slower: they would do most of its work one at a time")
            }
            Outlook::Doubtful => has_choice && !function.has_own_math,
            _ => false,
        };
        let even_if_slower = kernel.even_if_slower;
        Ok(Plan {
            function,
            flow,
            gangs,
            globals,
            even_if_slower,
            may_be_slower,
        })
    }

    /// Writes a module with a hidden `int entry(const gpushim_cpu_call*)` of the given name for each
    /// plan. An entry returns 0, or 1 if it ran nothing because the block's shape does not suit it.
    pub fn emit<'p>(
        &self,
        simd: Simd,
        entries: impl IntoIterator<Item = (String, &'p Plan)>,
    ) -> String {
        emit::module(self, simd, entries)
    }
}

impl Plan {
    /// How many threads run together.
    pub fn lanes(&self) -> u32 {
        self.gangs[0].lanes
    }

    /// Whether it only takes blocks whose rows are a multiple of 32 threads long.
    pub fn needs_whole_warps(&self) -> bool {
        self.gangs[0].is_choosy
    }

    /// Whether some data could make a plain loop the faster, in a kernel that gives the same bits
    /// either way.
    pub fn may_be_slower(&self) -> bool {
        self.may_be_slower
    }

    /// A measure of how long clang will take to finish the kernel.
    pub fn size(&self) -> usize {
        self.function.instructions().count() * self.gangs.len()
    }
}

fn gang_for(function: &ir::Function) -> Gang {
    let is_warp = function.any(|op| match op {
        // Old kernels count on a warp's lockstep, and mark what they share as volatile.
        Op::Store(access) => access.watched,
        Op::ActiveMask | Op::Input(Input::Lane) => true,
        _ => op.is_warp_meeting(),
    });
    if is_warp {
        return Gang::WARP;
    }
    // With little work between barriers, taking turns is most of the cost, and fewer gangs halve it.
    let exits = function.blocks.iter().map(|block| block.exit);
    let barriers = exits
        .filter(|exit| matches!(exit, ir::Exit::Barrier(_)))
        .count();
    let is_light = function.instructions().count() < LIGHT_WORK * barriers;
    let lanes = if is_light && !function.has_rows() {
        WARP
    } else {
        WARP / 2
    };
    Gang {
        lanes,
        is_warp,
        ..Gang::WARP
    }
}
