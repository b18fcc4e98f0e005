//! Pass 6: finds the values that are the same in every lane, or that step evenly from lane to lane.
//!
//! Such a value is one scalar, and as an address it needs no gather. Many indices only step evenly
//! most of the time: `(long)i` unless `i` wraps within the gang, `min(i, n)` away from the edge,
//! `i % width` within a row. Those get a guard, a cheap scalar test made when the kernel runs.

mod aligned;

use crate::Gang;
use crate::flow::Flow;
use crate::ir::{BlockId, Function, Input, Op, Type, Value};
use crate::opcodes::{Binary, Cast, is_signed};
use crate::schedule::Schedule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// In each active lane, a base plus the lane's number times `stride`, with wrapping. If
    /// `guarded`, only while the value's guard holds.
    Linear {
        stride: i64,
        guarded: bool,
    },
    Varying,
}

pub const UNIFORM: Shape = Shape::exact(0);

impl Shape {
    const fn exact(stride: i64) -> Self {
        Self::Linear {
            stride,
            guarded: false,
        }
    }

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear { stride, .. } => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Linear { guarded: true, .. })
    }

    /// The shape of a value that may be either.
    fn or(self, other: Self) -> Self {
        match self.stride() {
            Some(stride) if other.stride() == Some(stride) => Self::Linear {
                stride,
                guarded: self.is_guarded() || other.is_guarded(),
            },
            _ => Self::Varying,
        }
    }
}

/// What must hold, beside the guards of its operands, for an instruction to be linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Nothing,
    /// No operand wraps between the first lane and the last.
    NoWrap {
        signed: bool,
    },
    /// That, and the results of those two lanes are as far apart as the stride says. The operation
    /// is such that the lanes between them then agree too.
    Ends {
        signed: bool,
    },
    /// All active lanes of a `select` choose this operand.
    Chosen(usize),
}

pub struct Shapes<'a> {
    function: &'a Function,
    gang: Gang,
    /// None stands for a value that the search has not reached, and that may yet be anything.
    known: Vec<Option<Shape>>,
}

/// Shapes decide which branches diverge, and that decides the shapes of phis. So both start from
/// the best case, and get worse together until they agree.
pub fn analyse<'a>(function: &'a Function, flow: &Flow, gang: Gang) -> (Shapes<'a>, Schedule) {
    let mut shapes = Shapes {
        function,
        gang,
        known: vec![None; function.nodes.len()],
    };
    for (index, node) in function.nodes.iter().enumerate() {
        shapes.known[index] = match &node.op {
            Op::Integer(_) | Op::Literal(_) => Some(UNIFORM),
            Op::Input(input) => Some(shapes.of_input(input)),
            _ => None,
        };
    }
    loop {
        let varies = |value: Value| shapes.known[value.0].is_some_and(|shape| shape != UNIFORM);
        let schedule = Schedule::new(function, flow, varies);
        let mut changed = false;
        for block in flow.blocks() {
            for &value in &function.blocks[block].values {
                let shape = shapes.infer(value, block, flow, &schedule);
                let shape = Some(shapes.known[value.0].map_or(shape, |old| old.or(shape)));
                changed |= std::mem::replace(&mut shapes.known[value.0], shape) != shape;
            }
        }
        if !changed {
            return (shapes, schedule);
        }
    }
}

impl Shapes<'_> {
    pub fn of(&self, value: Value) -> Shape {
        self.known[value.0].unwrap_or(Shape::Varying)
    }

    /// Whether a value's vector is made afresh from its operands wherever it is needed. A guarded
    /// value's seldom is needed, and a gather does best when it sees how its address was made.
    pub fn is_recomputed(&self, value: Value) -> bool {
        match self.function[value].op {
            Op::Phi(_) => false,
            Op::Offset(_) if self.of(value) == Shape::Varying => true,
            _ => self.of(value).is_guarded(),
        }
    }

    fn of_input(&self, input: &Input) -> Shape {
        match input {
            _ if self.gang.is_scalar() => UNIFORM,
            Input::ThreadIndex(_) if self.gang.packed => Shape::Varying,
            Input::ThreadIndex(axis) if *axis == self.gang.axis => Shape::exact(1),
            Input::Lane => Shape::exact(1),
            Input::Local(local) => Shape::exact(self.function.locals[*local].lane_stride as i64),
            _ => UNIFORM,
        }
    }

    fn infer(&self, value: Value, block: BlockId, flow: &Flow, schedule: &Schedule) -> Shape {
        let node = &self.function[value];
        let uniform_if = |holds| if holds { UNIFORM } else { Shape::Varying };
        match &node.op {
            _ if self.gang.is_scalar() => UNIFORM,
            Op::Phi(from) if self.mixes(value, from, block, flow, schedule) => Shape::Varying,
            Op::Phi(_) => {
                let known = node
                    .operands
                    .iter()
                    .filter_map(|operand| self.known[operand.0]);
                known.reduce(Shape::or).unwrap_or(Shape::Varying)
            }
            Op::Keep(outermost) => {
                let mut left = flow.loops_around(block).filter(|inner| inner >= outermost);
                let diverges = left.any(|l| schedule.divergent_loops[l]);
                if diverges {
                    Shape::Varying
                } else {
                    self.of(node.operands[0])
                }
            }
            Op::All => UNIFORM,
            Op::Ballot => uniform_if(self.of(node.operands[0]) == UNIFORM),
            Op::Atomic(_) | Op::CompareExchange | Op::Shuffle => Shape::Varying,
            Op::Call(callee) if !callee.pure => Shape::Varying,
            _ if node
                .operands
                .iter()
                .all(|&operand| self.of(operand) == UNIFORM) =>
            {
                UNIFORM
            }
            _ => self
                .linear(value)
                .map_or(Shape::Varying, |(stride, guard)| {
                    let mut operands = node.operands.iter();
                    let guarded =
                        guard != Guard::Nothing || operands.any(|&o| self.of(o).is_guarded());
                    Shape::Linear { stride, guarded }
                }),
        }
    }

    /// Whether lanes may bring a phi different values at once. They do not if every back edge brings
    /// the same one from the loop's own level, as each `continue` does for a counter.
    fn mixes(
        &self,
        phi: Value,
        from: &[BlockId],
        block: BlockId,
        flow: &Flow,
        schedule: &Schedule,
    ) -> bool {
        let repeated = flow.loops.iter().find(|repeated| repeated.header == block);
        let Some(repeated) = repeated.filter(|repeated| schedule.joins[repeated.end]) else {
            return schedule.joins[flow.places[block]];
        };
        let edges = from.iter().zip(&self.function[phi].operands);
        let back: Vec<_> = edges
            .filter(|(from, _)| repeated.blocks.contains(from))
            .collect();
        let is_nested = |from: BlockId| flow.loops_around(from).ne(flow.loops_around(block));
        schedule.joins[flow.places[block]]
            || back
                .iter()
                .any(|&(&from, value)| value != back[0].1 || is_nested(from))
    }

    /// The stride of an instruction's result, if it has one, and what that depends on.
    pub fn linear(&self, value: Value) -> Option<(i64, Guard)> {
        let node = &self.function[value];
        if let Some(stride) = self.on_aligned_index(value) {
            return Some((stride, Guard::Nothing));
        }
        if !matches!(node.ty, Type::Int(32 | 64) | Type::Pointer) {
            return None;
        }
        let stride = |index: usize| self.of(node.operands[index]).stride();
        let (stride, guard) = match node.op {
            Op::Offset(scale) => (
                stride(0)?.checked_add(stride(1)?.checked_mul(scale)?)?,
                Guard::Nothing,
            ),
            Op::Cast(Cast::Trunc | Cast::PtrToInt | Cast::IntToPtr) => {
                let narrows = self.function[node.operands[0]].ty.bits() >= node.ty.bits();
                (stride(0).filter(|_| narrows)?, Guard::Nothing)
            }
            Op::Cast(op @ (Cast::SExt | Cast::ZExt)) => {
                let signed = op == Cast::SExt;
                (stride(0)?, Guard::NoWrap { signed })
            }
            Op::Select => match (self.of(node.operands[0]), stride(1), stride(2)) {
                (UNIFORM, Some(a), Some(b)) if a == b => (a, Guard::Nothing),
                (_, Some(a), Some(0) | None) if a != 0 => (a, Guard::Chosen(1)),
                (_, Some(0) | None, Some(b)) if b != 0 => (b, Guard::Chosen(2)),
                _ => return None,
            },
            Op::Binary(Binary::Add) => (stride(0)?.checked_add(stride(1)?)?, Guard::Nothing),
            Op::Binary(Binary::Sub) => (stride(0)?.checked_sub(stride(1)?)?, Guard::Nothing),
            Op::Binary(_) | Op::MinMax(_) if (stride(0)?, stride(1)?) == (0, 0) => {
                (0, Guard::Nothing)
            }
            Op::Binary(op) if stride(1)? == 0 => {
                self.with_uniform(op, stride(0)?, self.function.integer(node.operands[1]))?
            }
            Op::MinMax(op) if stride(0)? == 0 || stride(1)? == 0 => {
                let signed = op.is_signed();
                (stride(0)? + stride(1)?, Guard::Ends { signed })
            }
            _ => return None,
        };
        // The guards assume that a gang spans far less than the whole type.
        let limit = 1u64 << (node.ty.bits() - 8);
        (stride.unsigned_abs() < limit).then_some((stride, guard))
    }

    /// A binary operation on a linear value and a uniform one, which may be a known `constant`.
    fn with_uniform(
        &self,
        op: Binary,
        stride: i64,
        constant: Option<i128>,
    ) -> Option<(i64, Guard)> {
        let signed = is_signed(op);
        let ends = Guard::Ends { signed };
        let span = i128::from(stride).abs() * i128::from(self.gang.lanes - 1);
        // With a shorter period the guard would never hold.
        let spans = |period: i128| period.unsigned_abs() > span.unsigned_abs();
        let is_power = |number: i128| number > 0 && number.count_ones() == 1;
        match (op, constant) {
            (Binary::Mul, Some(factor)) => {
                Some((stride.checked_mul(factor.try_into().ok()?)?, Guard::Nothing))
            }
            (Binary::Shl, Some(bits @ 0..48)) => {
                Some((stride.checked_mul(1 << bits)?, Guard::Nothing))
            }
            (Binary::Xor, Some(-1)) => Some((-stride, Guard::Nothing)),
            (Binary::LShr | Binary::AShr, Some(bits @ 0..48)) if stride % (1 << bits) == 0 => {
                Some((stride >> bits, Guard::NoWrap { signed }))
            }
            (Binary::LShr | Binary::AShr, Some(bits @ 0..48)) if spans(1 << bits) => {
                Some((0, ends))
            }
            (Binary::UDiv | Binary::SDiv, divisor) if divisor.is_none_or(spans) => Some((0, ends)),
            (Binary::URem | Binary::SRem, divisor) if divisor.is_none_or(spans) => {
                Some((stride, ends))
            }
            (Binary::And, Some(low)) if is_power(low + 1) && spans(low + 1) => Some((stride, ends)),
            (Binary::And, Some(high)) if is_power(-high) && spans(high) => Some((0, ends)),
            _ => None,
        }
    }
}
