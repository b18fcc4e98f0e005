//! Edits that several passes make.

use crate::Result;
use crate::flow::Flow;
use crate::ir::{Block, BlockId, Exit, Function, Op, Type, Value};
use std::collections::{BTreeSet, HashMap};

impl Function {
    pub(super) fn new_block(&mut self, exit: Exit) -> BlockId {
        let values = Vec::new();
        self.blocks.push(Block { values, exit });
        self.blocks.len() - 1
    }

    /// Adds an instruction to the end of a block.
    pub(super) fn push(&mut self, block: BlockId, ty: Type, op: Op, operands: Vec<Value>) -> Value {
        let value = self.add(ty, op, operands);
        self.blocks[block].values.push(value);
        value
    }

    pub(super) fn is_phi(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Phi(_))
    }

    pub(super) fn phis(&self, block: BlockId) -> Vec<Value> {
        let values = self.blocks[block].values.iter().copied();
        values.take_while(|&value| self.is_phi(value)).collect()
    }

    /// Copies of `values` that use each other in place of the originals, and are in no block yet.
    pub(super) fn copies(&mut self, values: &[Value]) -> HashMap<Value, Value> {
        let numbers = (self.nodes.len()..).map(Value);
        let copies = HashMap::from_iter(values.iter().copied().zip(numbers));
        for &value in values {
            let mut node = self[value].clone();
            for operand in &mut node.operands {
                *operand = copies.get(operand).copied().unwrap_or(*operand);
            }
            self.nodes.push(node);
        }
        copies
    }

    /// Makes the phis of `block` expect `new` where they expected `old`.
    pub(super) fn rename_predecessor(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        for phi in self.phis(block) {
            if let Op::Phi(predecessors) = &mut self[phi].op {
                (predecessors.iter_mut().filter(|from| **from == old)).for_each(|from| *from = new);
            }
        }
    }

    /// Leads the edges from some blocks to `to` through a new block.
    pub(super) fn funnel(&mut self, from: &[BlockId], to: BlockId) -> BlockId {
        let funnel = self.new_block(Exit::Jump(to));
        for &block in from {
            (self.blocks[block].exit).redirect(|next| if next == to { funnel } else { next });
        }
        for phi in self.phis(to) {
            let node = self[phi].clone();
            let Op::Phi(predecessors) = node.op else {
                continue;
            };
            let edges = predecessors.into_iter().zip(node.operands);
            let (moved, mut kept): (Vec<_>, Vec<_>) =
                edges.partition(|edge| from.contains(&edge.0));
            let mut merged = moved[0].1;
            if moved.len() > 1 {
                let (predecessors, operands) = moved.into_iter().unzip();
                merged = self.add(node.ty, Op::Phi(predecessors), operands);
                self.blocks[funnel].values.push(merged);
            }
            kept.push((funnel, merged));
            let (predecessors, operands) = kept.into_iter().unzip();
            (self[phi].op, self[phi].operands) = (Op::Phi(predecessors), operands);
        }
        funnel
    }

    /// Leads all ways into a loop of one block through a new block.
    pub(super) fn funnel_into_loop(&mut self, block: BlockId) -> Result<BlockId> {
        let mut entries = Flow::new(self)?.predecessors.swap_remove(block);
        entries.retain(|&from| from != block);
        Ok(self.funnel(&entries, block))
    }

    /// `value`, and all among `within` that it is computed from.
    pub(super) fn slice(&self, value: Value, within: &BTreeSet<Value>) -> BTreeSet<Value> {
        let (mut slice, mut stack) = (BTreeSet::new(), vec![value]);
        while let Some(value) = stack.pop() {
            if within.contains(&value) && slice.insert(value) {
                stack.extend(&self[value].operands);
            }
        }
        slice
    }
}

impl Exit {
    pub(super) fn redirect(&mut self, to: impl Fn(BlockId) -> BlockId) {
        match self {
            Self::Return => {}
            Self::Jump(next) | Self::Barrier(next) => *next = to(*next),
            Self::Branch(_, taken, other) => (*taken, *other) = (to(*taken), to(*other)),
        }
    }

    pub(super) fn condition_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Branch(condition, ..) => Some(condition),
            _ => None,
        }
    }
}
