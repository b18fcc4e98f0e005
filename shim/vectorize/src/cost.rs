//! Pass 10: guesses whether lanes would be slower than a plain loop over the threads.
//!
//! The weights are rough cycles. They only have to spot kernels that do little but what lanes must
//! do one at a time: library calls, atomics and 64-bit divisions.

use crate::flow::{Flow, Loop};
use crate::ir::{Exit, Function, Op, Value};
use crate::schedule::Schedule;
use crate::shape::{Shape, Shapes, UNIFORM};

/// How many turns a loop is taken to make.
const TURNS: f64 = 8.0;
/// What it costs to take one lane's operands out of their vectors and put its result back.
const UNPACKING: f64 = 3.0;
/// What a plain loop spends on starting a thread.
const THREAD_START: f64 = 2.0;
/// The guess is rough, so lanes must promise to take less than this share of a loop's time.
const WORTH_TRYING: f64 = 0.9;
/// Below this share they win however wrong the guess is.
const CERTAIN: f64 = 0.3;

pub enum Outlook {
    Faster,
    /// It depends on the data, as when lanes may idle while one of them stays in a loop.
    Doubtful,
    Slower,
}

pub fn outlook(
    function: &Function,
    flow: &Flow,
    shapes: &Shapes<'_>,
    schedule: &Schedule,
) -> Outlook {
    let (mut in_lanes, mut in_a_loop) = (0.0, THREAD_START);
    for (block, value) in function.instructions() {
        let runs = TURNS.powi(flow.loops_around(block).count().min(4) as i32);
        let (lane, thread) = cycles(function, shapes, value);
        in_lanes += runs * lane;
        in_a_loop += runs * thread;
    }
    let diverges = |block: usize| matches!(function.blocks[block].exit, Exit::Branch(when, ..) if shapes.of(when) != UNIFORM);
    let loop_has_idle_lanes =
        |l: &Loop| !schedule.waiting[l.end].is_empty() || l.blocks.iter().any(|&b| diverges(b));
    match in_lanes / in_a_loop {
        WORTH_TRYING.. => Outlook::Slower,
        ..CERTAIN if !flow.loops.iter().any(loop_has_idle_lanes) => Outlook::Faster,
        _ => Outlook::Doubtful,
    }
}

/// An instruction's cost for each thread: as a lane, and in a plain loop.
fn cycles(function: &Function, shapes: &Shapes<'_>, value: Value) -> (f64, f64) {
    let node = &function[value];
    let alone = |cycles: f64| match shapes.of(value) {
        UNIFORM => (cycles / 16.0, cycles),
        _ => (cycles + UNPACKING, cycles),
    };
    let address = || shapes.of(node.operands[0]);
    match node.op {
        Op::Call(_) => alone(30.0),
        Op::Atomic(_) if address() == UNIFORM => (4.0, 20.0),
        Op::Atomic(_) | Op::CompareExchange => (21.0, 20.0),
        Op::Binary("udiv" | "sdiv" | "urem" | "srem") if node.ty.bits() > 32 => alone(12.0),
        Op::Binary(_) if node.ty.bits() > 64 => alone(1.0),
        Op::Load(_) | Op::Store(_) if address() == Shape::Varying => (1.2, 1.0),
        _ => (0.1, 0.5),
    }
}
