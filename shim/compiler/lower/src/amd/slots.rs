//! Moves a function's values to memory, so that its blocks may be joined up in any way. The
//! optimiser moves them back.

use gpushim_ir::{Function, Instruction, Module, Op, Opcode, Type, replace_tokens, tokens};
use std::collections::{BTreeMap, HashMap, HashSet};

const SLOT: &str = "%.slot.";

/// The `alloca`s that the function's new entry must hold.
#[derive(Default)]
pub struct Slots(pub Vec<Instruction>);

impl Slots {
    pub fn add(&mut self, ty: &Type) -> String {
        let name = format!("{SLOT}{}", self.0.len());
        (self.0).push(Instruction::parse(&format!(
            "{name} = alloca {ty}, addrspace(5)"
        )));
        name
    }

    /// Takes over the function's own. They then last as long as it does.
    pub fn take_allocas(&mut self, function: &mut Function) {
        let is_alloca = |one: &mut Instruction| matches!(one.op, Op::Alloca { .. });
        (self.0).extend(function.blocks[0].instructions.extract_if(.., is_alloca));
        function.rewrite("lifetime", |one, _| {
            (one.callee()?.starts_with("llvm.lifetime.")).then(String::new)
        });
    }

    /// `None` if a value's type is unknown.
    pub fn take_phis(&mut self, module: &Module, function: &mut Function) -> Option<()> {
        let mut stores = HashMap::<String, Vec<_>>::new();
        for phi in function.instructions_mut() {
            if !matches!(phi.op, Op::Other(Opcode::Phi, _)) {
                continue;
            }
            let ty = module.type_of(phi)?;
            let slot = self.add(&ty);
            for (value, from) in phi.incoming() {
                stores
                    .entry(from.into())
                    .or_default()
                    .push(store(&ty, value, &slot));
            }
            *phi = load(phi.result.as_ref()?, &ty, &slot);
        }
        for block in &mut function.blocks {
            let end = block.instructions.len() - 1;
            (block.instructions).splice(end..end, stores.remove(&block.name).unwrap_or_default());
        }
        Some(())
    }

    /// Takes each value that is used outside its own block. There must be no phis left.
    pub fn take_values(&mut self, module: &Module, function: &mut Function) -> Option<()> {
        let mut homes = HashMap::new();
        for (index, block) in function.blocks.iter().enumerate() {
            let named = block.instructions.iter();
            homes.extend(named.filter_map(|one| Some((one.result.as_deref()?, (index, one)))));
        }
        let mut taken = BTreeMap::new();
        for (index, block) in function.blocks.iter().enumerate() {
            let texts = block.instructions.iter().flat_map(Instruction::values);
            for name in texts.flat_map(|text| tokens(text)) {
                if let Some(&(home, definition)) = homes.get(name)
                    && home != index
                    && !taken.contains_key(name)
                {
                    let ty = module.type_of(definition)?;
                    taken.insert(name.to_owned(), (home, self.add(&ty), ty));
                }
            }
        }

        let mut copies = 0;
        for (index, block) in function.blocks.iter_mut().enumerate() {
            for mut one in std::mem::take(&mut block.instructions) {
                for text in one.values_mut() {
                    *text = replace_tokens(text, |name| {
                        let (_, slot, ty) = taken.get(name).filter(|(home, ..)| *home != index)?;
                        copies += 1;
                        let copy = format!("%.copy.{copies}");
                        block.instructions.push(load(&copy, ty, slot));
                        Some(copy)
                    });
                }
                let kept = (one.result.as_ref())
                    .and_then(|name| taken.get(name).map(|(_, slot, ty)| store(ty, name, slot)));
                block.instructions.push(one);
                block.instructions.extend(kept);
            }
        }
        Some(())
    }
}

/// Keeps the optimiser from moving back the slots that code reads after one of the `entries`, with no
/// write in between.
pub fn pin_live(function: &mut Function, entries: &[String]) {
    let (mut previous, mut written) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    let mut pending = Vec::new();
    for block in &function.blocks {
        for one in &block.instructions {
            match &one.op {
                Op::Store(_, access) => {
                    _ = written.insert((&*block.name, &*access.address.value));
                }
                Op::Load(_, access) if access.address.value.starts_with(SLOT) => {
                    let read = (&*block.name, &*access.address.value);
                    pending.extend((!written.contains(&read)).then_some(read));
                }
                _ => (one.successors().into_iter())
                    .for_each(|next| previous.entry(next).or_default().push(&*block.name)),
            }
        }
    }
    let (mut live, mut pinned) = (HashSet::new(), HashSet::new());
    while let Some((block, slot)) = pending.pop() {
        if entries.iter().any(|entry| entry == block) {
            pinned.insert(slot.to_owned());
        } else if !pinned.contains(slot) && live.insert((block, slot)) {
            let before = previous.get(block).into_iter().flatten();
            pending.extend(
                before
                    .map(|&block| (block, slot))
                    .filter(|at| !written.contains(at)),
            );
        }
    }
    for one in function.instructions_mut() {
        if let Op::Load(_, access) | Op::Store(_, access) = &mut one.op
            && pinned.contains(&access.address.value)
        {
            access.flags.add("volatile");
        }
    }
}

fn load(name: &str, ty: &Type, slot: &str) -> Instruction {
    Instruction::parse(&format!("{name} = load {ty}, ptr addrspace(5) {slot}"))
}

fn store(ty: &Type, value: &str, slot: &str) -> Instruction {
    Instruction::parse(&format!("store {ty} {value}, ptr addrspace(5) {slot}"))
}
