//! Drops the meetings that no lane can be late for. Each one that stays is a place to pause at, and
//! a few dozen of those take LLVM minutes.

use super::MEET;
use super::waits::Flow;
use gpushim_ir::{Function, Instruction};
use std::collections::HashSet;

/// What is sure to be in one round, at some point of a kernel that takes turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Together {
    Nothing,
    Warp,
    Wave,
}

/// `edges` are the back edges of the waiting loops, where lanes part.
pub fn drop_needless(kernel: &mut Function, edges: &[(usize, usize)]) {
    let flow = Flow::of(kernel);
    let mut at_start = vec![Together::Wave; kernel.blocks.len()];
    let apart = edges
        .iter()
        .flat_map(|&(_, header)| partings(&flow, header));
    let mut pending = Vec::from_iter(apart.map(|block| (block, Together::Nothing)));
    while let Some((block, mut together)) = pending.pop() {
        if together >= at_start[block] {
            continue;
        }
        at_start[block] = together;
        for one in &kernel.blocks[block].instructions {
            together = after_waiting(one, together).unwrap_or(together);
        }
        pending.extend(flow.next[block].iter().map(|&next| (next, together)));
    }
    for (block, mut together) in kernel.blocks.iter_mut().zip(at_start) {
        block.instructions.retain(|one| {
            let after = after_waiting(one, together);
            together = after.unwrap_or(together);
            after.is_some() || one.callee() != Some(MEET)
        });
    }
}

/// A waiting loop's header, and the blocks where lanes leave the way to it while others go on.
fn partings(flow: &Flow, header: usize) -> Vec<usize> {
    let (mut on_the_way, mut pending) = (HashSet::new(), vec![header]);
    while let Some(block) = pending.pop() {
        if on_the_way.insert(block) {
            pending.extend(&flow.previous[block]);
        }
    }
    let next = on_the_way.iter().flat_map(|&block| &flow.next[block]);
    let off_the_way = next.filter(|block| !on_the_way.contains(block));
    off_the_way.copied().chain([header]).collect()
}

/// What is together after a meeting. `None` for one that needs no wait, and for anything else.
fn after_waiting(one: &Instruction, before: Together) -> Option<Together> {
    let call = one.call().filter(|call| call.function() == Some(MEET))?;
    let (needs, brings) = match [0, 1].map(|index| Some(&*call.arguments.get(index)?.value)) {
        [Some("-1"), _] => (Together::Wave, Together::Wave),
        [_, Some("0")] => (Together::Wave, Together::Nothing),
        [_, Some("-1")] => (Together::Warp, Together::Warp),
        _ => (Together::Warp, Together::Nothing),
    };
    (before < needs).then_some(brings)
}
