//! The kinds of gang, and which of them suit a kernel.

use crate::flow::Flow;
use crate::ir::{Exit, Function, Input, Op};
use crate::{Result, WARP, cost, hazards, shape};

/// Instructions for each barrier.
const LIGHT_WORK: usize = 50;

/// How a block's threads are dealt into gangs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gang {
    pub lanes: u32,
    /// A gang takes the next threads even if they lie in several rows of the block. Otherwise each
    /// row has gangs of its own, in which one coordinate counts up and the others are uniform.
    pub packed: bool,
    /// How many rows of the block it runs at once. It only takes blocks with a multiple of that.
    pub rows: u32,
    /// The coordinate that counts up along a row: 0 for `x`, or 1 for `y`.
    pub axis: usize,
    /// A gang must be exactly a warp.
    pub is_warp: bool,
    /// It only takes launches whose rows are whole warps, with fewer than 2^31 threads along `x`.
    pub is_choosy: bool,
    /// It only takes blocks whose rows it can hold.
    pub is_for_short_rows: bool,
}

impl Gang {
    const WARP: Self = Self {
        lanes: WARP,
        packed: false,
        rows: 1,
        axis: 0,
        is_warp: true,
        is_choosy: false,
        is_for_short_rows: false,
    };
    const PACKED_WARP: Self = Self {
        packed: true,
        ..Self::WARP
    };
    pub const WHOLE_WARPS: Self = Self {
        is_choosy: true,
        ..Self::WARP
    };
    const EIGHT: Self = Self {
        lanes: 8,
        is_warp: false,
        ..Self::WARP
    };
    pub const NARROW: Self = Self {
        is_for_short_rows: true,
        ..Self::EIGHT
    };
    pub const SCALAR: Self = Self {
        lanes: 1,
        is_warp: false,
        ..Self::WARP
    };

    pub fn is_scalar(self) -> bool {
        self.lanes == 1
    }

    /// The block's coordinates, from the one that changes fastest.
    pub fn axes(self) -> [usize; 3] {
        [self.axis, 1 - self.axis, 2]
    }
}

pub fn check(function: &Function, flow: &Flow, gang: Gang) -> Result<()> {
    hazards::check(
        function,
        flow,
        &shape::analyse(function, flow, gang).1,
        gang,
    )
}

/// The gangs like `gang` that can run a kernel, best first.
pub fn safe_gangs(function: &Function, flow: &Flow, gang: Gang) -> Result<Vec<Gang>> {
    let is_safe = |gang| check(function, flow, gang).is_ok();
    let mut gangs = match check(function, flow, gang) {
        Ok(()) => vec![gang],
        // Knowing where warps begin may show that the lanes of each stay together.
        Err(_) if gang.is_warp && is_safe(Gang::WHOLE_WARPS) => vec![Gang::WHOLE_WARPS],
        Err(refusal) => return Err(refusal),
    };
    let columns = Gang { axis: 1, ..gang };
    match (function.has_rows(), gang.is_warp) {
        (true, true) if is_safe(Gang::PACKED_WARP) => gangs.push(Gang::PACKED_WARP),
        (true, false)
            if cost::is_far_cheaper(function, flow, columns, gang) && is_safe(columns) =>
        {
            gangs.insert(0, columns);
        }
        _ => {}
    }
    Ok(gangs)
}

pub fn gang_for(function: &Function, flow: &Flow) -> Gang {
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
        .filter(|exit| matches!(exit, Exit::Barrier(_)))
        .count();
    let is_light = function.instructions().count() < LIGHT_WORK * barriers;
    let lanes = if is_light && !function.has_rows() {
        WARP
    } else {
        WARP / 2
    };
    let usual = Gang {
        lanes,
        ..Gang::EIGHT
    };
    // A tile that is read by `t % 8` and `t / 8` would need gathers in a wider gang.
    let is_for_eight =
        barriers > 0 && !is_light && cost::is_far_cheaper(function, flow, Gang::EIGHT, usual);
    if is_for_eight { Gang::EIGHT } else { usual }
}
