//! Finds the loops of optimised code in which a thread waits for another one through memory.

use super::MEET;
use gpushim_ir::{Function, Instruction, Op, Opcode, tokens};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Whether an instruction could be how a loop learns of another thread's work.
pub fn may_poll(instruction: &Instruction) -> bool {
    match &instruction.op {
        Op::Load(_, access) => access.flags.has("volatile") || access.flags.has("atomic"),
        Op::Other(Opcode::CmpXchg, _) => true,
        // Drawing numbers from a counter ends by itself.
        Op::Other(Opcode::AtomicRmw, text) => {
            let counts = tokens(text).any(|word| matches!(word, "add" | "fadd" | "uinc_wrap"));
            let parts = instruction.parts();
            let amount = parts.get(1).and_then(|amount| tokens(amount).nth(1));
            !counts || amount.is_some_and(|amount| amount == "0" || amount.starts_with(['-', '%']))
        }
        _ => false,
    }
}

/// The back edges of the loops that wait, as the indices of their blocks.
pub fn waiting_edges(function: &Function) -> Vec<(usize, usize)> {
    let flow = Flow::of(function);
    let mut edges = Vec::new();
    for (header, latches) in flow.back_edges() {
        if Loop::new(function, &flow, header, &latches).waits() {
            edges.extend(latches.into_iter().map(|latch| (latch, header)));
        }
    }
    edges
}

/// The edges between a function's blocks, by their indices.
pub struct Flow {
    pub next: Vec<BTreeSet<usize>>,
    pub previous: Vec<Vec<usize>>,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let blocks = function.blocks.iter();
        let index: HashMap<_, _> = blocks.clone().map(|block| &*block.name).zip(0..).collect();
        let labels =
            blocks.map(|block| block.instructions.iter().flat_map(Instruction::successors));
        let next: Vec<BTreeSet<usize>> = labels
            .map(|labels| {
                labels
                    .filter_map(|label| index.get(label).copied())
                    .collect()
            })
            .collect();
        let mut previous = vec![Vec::new(); next.len()];
        for (from, targets) in next.iter().enumerate() {
            targets.iter().for_each(|&to| previous[to].push(from));
        }
        Self { next, previous }
    }

    /// For each loop's first block, the blocks that go back to it.
    fn back_edges(&self) -> BTreeMap<usize, Vec<usize>> {
        let mut edges = BTreeMap::<_, Vec<_>>::new();
        let mut path = Vec::from_iter(self.next.first().map(|next| (0, next.iter())));
        let (mut seen, mut on_path) = (BTreeSet::from([0]), BTreeSet::from([0]));
        while let Some((block, targets)) = path.last_mut() {
            match targets.next() {
                Some(&to) if on_path.contains(&to) => edges.entry(to).or_default().push(*block),
                Some(&to) if seen.insert(to) => {
                    on_path.insert(to);
                    path.push((to, self.next[to].iter()));
                }
                Some(_) => {}
                None => {
                    on_path.remove(block);
                    path.pop();
                }
            }
        }
        edges
    }
}

struct Loop<'a> {
    instructions: Vec<&'a Instruction>,
    definitions: HashMap<&'a str, &'a Instruction>,
    /// The values that one round hands to the next.
    carried: BTreeSet<&'a str>,
    branches: Vec<&'a Instruction>,
    exits: Vec<&'a Instruction>,
}

impl<'a> Loop<'a> {
    fn new(function: &'a Function, flow: &Flow, header: usize, latches: &[usize]) -> Self {
        let (mut body, mut pending) = (BTreeSet::from([header]), latches.to_vec());
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(&flow.previous[block]);
            }
        }
        let code = |block: &usize| &function.blocks[*block].instructions;
        let instructions = Vec::from_iter(body.iter().flat_map(code));
        let named = |one: &&'a Instruction| Some((one.result.as_deref()?, *one));
        let phis = code(&header).iter().filter(|one| is(one, Opcode::Phi));
        let leaving = body
            .iter()
            .filter(|&&block| !flow.next[block].is_subset(&body));
        Self {
            definitions: instructions.iter().filter_map(named).collect(),
            carried: phis.filter_map(|phi| phi.result.as_deref()).collect(),
            branches: body.iter().filter_map(|block| code(block).last()).collect(),
            exits: leaving.filter_map(|block| code(block).last()).collect(),
            instructions,
        }
    }

    /// A loop waits if a poll decides whether it ends, or if nothing else could end it.
    fn waits(&self) -> bool {
        let all = || self.instructions.iter();
        // A fence makes the compiler read again, so code that forgets `volatile` works too.
        let rereads =
            all().any(|one| is(one, Opcode::Fence)) && !all().any(|one| one.callee() == Some(MEET));
        let is_poll = |one: &Instruction| {
            let asked = match &one.op {
                Op::Load(_, access) if rereads || may_poll(one) => vec![&*access.address.value],
                // An update by compare-and-swap expects another value each time, and a lock the same.
                Op::Other(Opcode::CmpXchg, _) => one.parts().into_iter().take(2).collect(),
                _ if may_poll(one) => one.parts().into_iter().take(1).collect(),
                _ => return false,
            };
            !self.changes(asked)
        };
        let polls = |ends: &[&'a Instruction]| self.sources(texts(ends)).into_iter().any(is_poll);
        polls(&self.exits) || !self.changes(texts(&self.exits)) && polls(&self.branches)
    }

    fn changes(&self, texts: Vec<&str>) -> bool {
        let sources = self.sources(texts).into_iter();
        (sources.filter_map(|one| one.result.as_deref())).any(|name| self.carried.contains(name))
    }

    /// The loop's instructions that the values in `texts` are computed from.
    fn sources(&self, texts: Vec<&str>) -> Vec<&'a Instruction> {
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        let mut pending = Vec::from_iter(texts.into_iter().flat_map(tokens));
        while let Some(name) = pending.pop() {
            if let Some(&one) = self.definitions.get(name)
                && seen.insert(name)
            {
                pending.extend(one.values().into_iter().flat_map(|text| tokens(text)));
                found.push(one);
            }
        }
        found
    }
}

fn texts<'a>(instructions: &[&'a Instruction]) -> Vec<&'a str> {
    let values = instructions.iter().flat_map(|one| one.values());
    values.map(String::as_str).collect()
}

fn is(instruction: &Instruction, wanted: Opcode) -> bool {
    matches!(&instruction.op, Op::Other(opcode, _) if *opcode == wanted)
}
