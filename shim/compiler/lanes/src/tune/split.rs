//! Splits a loop that has more sums than there are registers into loops that each have a few.

use crate::flow::Flow;
use crate::ir::{BlockId, Exit, Function, Op, Value};
use crate::shape::{self, Shape, Shapes, UNIFORM};
use crate::{Gang, Result, Simd};
use std::collections::BTreeSet;

/// Groups may together do this many times the work, since they repeat what they share.
const MOST_WORK: f64 = 1.6;
/// Grouping takes cubic time.
const MOST_SUMS: usize = 256;

pub type Slice = BTreeSet<Value>;

pub fn split_loops(function: &mut Function, gang: Gang, simd: Simd) -> Result<()> {
    let flow = Flow::new(function)?;
    let shapes = shape::analyse(function, &flow, gang).0;
    let loops = flow.loops.iter().filter(|l| l.blocks.len() == 1);
    let splits = Vec::from_iter(loops.filter_map(|repeated| {
        let block = repeated.header;
        Some((block, loop_groups(function, &shapes, block, gang, simd)?))
    }));
    for (block, groups) in splits {
        for group in groups {
            put_before(function, block, &group)?;
        }
    }
    Ok(())
}

/// The instructions of each of the loops that are to come before this one.
fn loop_groups(
    function: &Function,
    shapes: &Shapes<'_>,
    block: BlockId,
    gang: Gang,
    simd: Simd,
) -> Option<Vec<Slice>> {
    let Exit::Branch(condition, ..) = function.blocks[block].exit else {
        return None;
    };
    let all = Slice::from_iter(function.blocks[block].values.iter().copied());
    if all.iter().any(|&value| function[value].op.has_effect()) {
        return None;
    }
    let control = function.slice(condition, &all);
    let sums = (function.phis(block).into_iter()).filter(|&phi| shapes.of(phi) == Shape::Varying);
    let slices = Vec::from_iter(sums.map(|sum| &function.slice(sum, &all) | &control));
    let mut groups = group(function, shapes, slices, gang, simd)?;
    groups.pop();
    Some(groups)
}

/// Unites the sums' slices into groups that fit in registers, if that is needed and pays.
pub fn group(
    function: &Function,
    shapes: &Shapes<'_>,
    mut slices: Vec<Slice>,
    gang: Gang,
    simd: Simd,
) -> Option<Vec<Slice>> {
    // Half of the registers: enough to keep the adders busy, and the rest hold operands.
    let size = match simd {
        Simd::Avx2 => 64,
        Simd::Avx512 => 256,
    } / gang.lanes as usize;
    if !(size * 3 / 2 + 1..=MOST_SUMS).contains(&slices.len()) {
        return None;
    }
    let work = |values: &mut dyn Iterator<Item = &Value>| -> usize {
        values.map(|&value| weight(function, shapes, value)).sum()
    };
    let before = work(&mut BTreeSet::from_iter(slices.iter().flatten()).into_iter());
    let mut groups = Vec::new();
    while !slices.is_empty() {
        let mut group = Slice::new();
        for _ in 0..size.min(slices.len()) {
            let added = |&index: &usize| work(&mut slices[index].difference(&group));
            let cheapest = (0..slices.len()).min_by_key(added)?;
            group.extend(slices.remove(cheapest));
        }
        groups.push(group);
    }
    (work(&mut groups.iter().flatten()) as f64 <= MOST_WORK * before as f64).then_some(groups)
}

fn weight(function: &Function, shapes: &Shapes<'_>, value: Value) -> usize {
    let node = &function[value];
    let is_near = |address| shapes.of(address).stride().is_some_and(|s| s.abs() <= 8);
    match node.op {
        Op::Load(_) if shapes.of(value) == UNIFORM => 1,
        Op::Load(_) if !is_near(node.operands[0]) => 32,
        Op::Call(_) => 64,
        Op::Phi(_) => 0,
        _ if shapes.of(value) == Shape::Varying => 2,
        _ => 0,
    }
}

/// Runs a copy of some of a loop's instructions before it. Whatever follows the loop then takes
/// them from the copy, which leaves the originals dead unless another sum needs them.
fn put_before(function: &mut Function, block: BlockId, group: &Slice) -> Result<()> {
    let before = function.funnel_into_loop(block)?;
    let mut values = function.blocks[block].values.clone();
    values.retain(|value| group.contains(value));
    let copies = function.copies(&values);
    let copy_of = |value: &mut Value| *value = copies.get(value).copied().unwrap_or(*value);

    for (home, user) in Vec::from_iter(function.instructions()) {
        if home != block {
            function[user].operands.iter_mut().for_each(copy_of);
        }
    }
    let others = (function.blocks.iter_mut().enumerate()).filter(|(id, _)| *id != block);
    (others.filter_map(|(_, other)| other.exit.condition_mut())).for_each(copy_of);

    let between = function.new_block(Exit::Jump(block));
    let copy = function.new_block(function.blocks[block].exit);
    function.blocks[copy].values = values.iter().map(|value| copies[value]).collect();
    let exit = &mut function.blocks[copy].exit;
    exit.redirect(|next| if next == block { copy } else { between });
    exit.condition_mut().map(copy_of);
    function.blocks[before].exit = Exit::Jump(copy);
    function.rename_predecessor(copy, block, copy);
    function.rename_predecessor(block, before, between);
    Ok(())
}
