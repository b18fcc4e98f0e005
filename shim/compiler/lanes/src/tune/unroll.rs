//! Unrolls a loop in which each thread walks along a row of its own, as in `sum += a[row * n + k]`.
//!
//! One turn's loads are a gather. Those of several turns are [quads](crate::quads), which move a
//! piece of each row at once.

use super::split::Slice;
use crate::flow::Flow;
use crate::ir::{BOOL, BlockId, Exit, Function, I32, I64, Input, Op, Type, Value};
use crate::opcodes::{Binary, Cast, IntTest};
use crate::quads::QUAD;
use crate::{Gang, Result, shape};
use std::collections::HashMap;

const TURNS: i64 = 8;
const MOST_INSTRUCTIONS: usize = 40;

/// A loop of one block with no effects, which counts up in steps of 1.
struct Counted {
    block: BlockId,
    /// Its instructions but the phis.
    body: Vec<Value>,
    /// Each phi's value for the next turn.
    nexts: Vec<(Value, Value)>,
    counter: Value,
    test: IntTest,
    limit: Value,
}

/// What is known of the loads that move on by one element in each turn.
#[derive(Default)]
struct Walks {
    loads: Vec<Value>,
    /// They only do while the operands of these casts, which grow by so much, do not wrap.
    widenings: Vec<(Value, i64)>,
}

pub fn unroll_walks(function: &mut Function, gang: Gang) -> Result<()> {
    let flow = Flow::new(function)?;
    let shapes = shape::analyse(function, &flow, gang).0;
    let loops = flow.loops.iter().filter(|l| l.blocks.len() == 1);
    let found = Vec::from_iter(loops.filter_map(|repeated| {
        let counted = Counted::new(function, repeated.header)?;
        let mut walks = Walks::default();
        for &value in &counted.body {
            let (node, mut widenings) = (&function[value], Vec::new());
            if let (Op::Load(_), 32 | 64) = (&node.op, node.ty.bits())
                && (shapes.of(node.operands[0]).stride()).is_none_or(|s| s.unsigned_abs() > QUAD)
                && !matches!(
                    function[function.root(node.operands[0])].op,
                    Op::Input(Input::Local(_))
                )
                && counted.growth(function, node.operands[0], &mut widenings)
                    == Some(node.ty.bytes() as i64)
            {
                walks.loads.push(value);
                walks.widenings.extend(widenings);
            }
        }
        (!walks.loads.is_empty()).then_some((counted, walks))
    }));
    found
        .iter()
        .try_for_each(|(counted, walks)| counted.unroll(function, walks))
}

impl Counted {
    fn new(function: &Function, block: BlockId) -> Option<Self> {
        let (phis, all) = (function.phis(block), &function.blocks[block].values);
        let next_of = |&phi: &Value| match &function[phi].op {
            Op::Phi(from) => Some((
                phi,
                function[phi].operands[from.iter().position(|&b| b == block)?],
            )),
            _ => None,
        };
        let nexts = Vec::from_iter(phis.iter().filter_map(next_of));
        let Exit::Branch(condition, again, _) = function.blocks[block].exit else {
            return None;
        };
        let (&Op::ICmp(test @ (IntTest::Slt | IntTest::Ult)), &[next, limit]) =
            (&function[condition].op, &function[condition].operands[..])
        else {
            return None;
        };
        let &(counter, _) = nexts.iter().find(|&&(_, own)| own == next)?;
        let suits = again == block
            && all.len() <= MOST_INSTRUCTIONS
            && !all.contains(&limit)
            && !all.iter().any(|&value| function[value].op.has_effect())
            && matches!(function[counter].ty, I32 | I64)
            && step(function, counter, next) == Some(1);
        suits.then(|| Self {
            block,
            body: all[phis.len()..].into(),
            nexts,
            counter,
            test,
            limit,
        })
    }

    /// What each turn adds to a value, if that is constant.
    fn growth(
        &self,
        function: &Function,
        value: Value,
        widenings: &mut Vec<(Value, i64)>,
    ) -> Option<i64> {
        if let Some(&(phi, next)) = self.nexts.iter().find(|&&(phi, _)| phi == value) {
            return step(function, phi, next);
        }
        if !self.body.contains(&value) {
            return Some(0);
        }
        let node = &function[value];
        let mut of = |index: usize| self.growth(function, node.operands[index], widenings);
        let growth = match node.op {
            Op::Binary(Binary::Add) => of(0)? + of(1)?,
            Op::Offset(scale) => of(0)?.checked_add(of(1)?.checked_mul(scale)?)?,
            Op::Cast(Cast::SExt | Cast::ZExt) if function[node.operands[0]].ty == I32 => {
                let growth = of(0)?;
                widenings.push((value, growth));
                growth
            }
            Op::Load(_) => return None,
            _ => (0..node.operands.len())
                .all(|index| of(index) == Some(0))
                .then_some(0)?,
        };
        (0..=QUAD as i64).contains(&growth).then_some(growth)
    }

    /// Puts a loop before this one, which makes several turns at once while more than that are left.
    fn unroll(&self, function: &mut Function, walks: &Walks) -> Result<()> {
        let before = function.funnel_into_loop(self.block)?;
        let head = function.new_block(Exit::Return);
        let [body, after] = [head, self.block].map(|to| function.new_block(Exit::Jump(to)));
        function.blocks[before].exit = Exit::Jump(head);
        function.rename_predecessor(self.block, before, after);

        let mut starts = HashMap::new();
        for &(phi, _) in &self.nexts {
            let Op::Phi(from) = &function[phi].op else {
                continue;
            };
            let entry = usize::from(from[0] == self.block);
            let (ty, first) = (function[phi].ty, function[phi].operands[entry]);
            let start = function.push(head, ty, Op::Phi(vec![before, body]), vec![first]);
            function[phi].operands[entry] = start;
            starts.insert(phi, start);
        }
        let has_room = self.has_room(function, head, &starts, walks);
        function.blocks[head].exit = Exit::Branch(has_room, body, after);

        let (mut values, mut addresses) = (starts.clone(), HashMap::new());
        for turn in 0..TURNS {
            for &value in &self.body {
                let mut node = function[value].clone();
                rename(&mut node.operands, &values);
                if walks.loads.contains(&value) {
                    let first = *addresses.entry(value).or_insert(node.operands[0]);
                    let bytes = function.constant(I64, turn * node.ty.bytes() as i64);
                    node.operands[0] =
                        function.push(body, Type::Pointer, Op::Offset(1), vec![first, bytes]);
                }
                let copy = function.push(body, node.ty, node.op, node.operands);
                function[copy].location = node.location;
                values.insert(value, copy);
            }
            let (phis, mut nexts): (Vec<_>, Vec<_>) = self.nexts.iter().copied().unzip();
            rename(&mut nexts, &values);
            values.extend(phis.into_iter().zip(nexts));
        }
        for (phi, start) in starts {
            function[start].operands.push(values[&phi]);
        }
        Ok(())
    }

    /// Whether all lanes have more than the turns left, in which no index wraps.
    fn has_room(
        &self,
        function: &mut Function,
        head: BlockId,
        starts: &HashMap<Value, Value>,
        walks: &Walks,
    ) -> Value {
        let (mut values, body) = (starts.clone(), Slice::from_iter(self.body.iter().copied()));
        let indices = Vec::from_iter(
            walks
                .widenings
                .iter()
                .map(|&(cast, _)| function[cast].operands[0]),
        );
        let needed = Slice::from_iter(
            indices
                .iter()
                .flat_map(|&index| function.slice(index, &body)),
        );
        for &value in self.body.iter().filter(|value| needed.contains(value)) {
            let mut node = function[value].clone();
            rename(&mut node.operands, &values);
            values.insert(value, function.push(head, node.ty, node.op, node.operands));
        }

        let (ty, counter) = (function[self.counter].ty, starts[&self.counter]);
        let left = function.push(head, ty, Op::Binary(Binary::Sub), vec![self.limit, counter]);
        let mut tests = vec![
            (self.test, counter, self.limit),
            (IntTest::Ugt, left, function.constant(ty, TURNS)),
        ];
        for (&(cast, growth), index) in walks.widenings.iter().zip(indices) {
            let (test, greatest) = match function[cast].op {
                Op::Cast(Cast::SExt) => (IntTest::Sle, i64::from(i32::MAX)),
                _ => (IntTest::Ule, -1),
            };
            let index = values.get(&index).copied().unwrap_or(index);
            tests.push((
                test,
                index,
                function.constant(I32, greatest - TURNS * growth),
            ));
        }
        let always = function.constant(BOOL, -1);
        tests.into_iter().fold(always, |others, (test, a, b)| {
            let holds = function.push(head, BOOL, Op::ICmp(test), vec![a, b]);
            let all = function.push(head, BOOL, Op::All, vec![holds]);
            function.push(head, BOOL, Op::Binary(Binary::And), vec![others, all])
        })
    }
}

/// The small constant that `next` adds to `phi`.
fn step(function: &Function, phi: Value, next: Value) -> Option<i64> {
    let (scale, &[from, by]) = (
        match function[next].op {
            Op::Binary(Binary::Add) => 1,
            Op::Offset(scale) => scale,
            _ => return None,
        },
        &function[next].operands[..],
    ) else {
        return None;
    };
    let step = function.integer(by)?.checked_mul(scale.into())?;
    (from == phi && (0..=QUAD.into()).contains(&step)).then_some(step as i64)
}

fn rename(values: &mut [Value], names: &HashMap<Value, Value>) {
    for value in values {
        *value = names.get(value).copied().unwrap_or(*value);
    }
}
