//! What refers to what: following references, renaming, dropping the unused, and linking.

use crate::parse::node;
use crate::{Callee, Function, Instruction, Linkage, Module, Op, ParseError};
use crate::{replace_tokens, symbol, symbol_name, tokens};
use std::collections::{BTreeSet, HashMap};

/// The texts in an operation that may name values. `$iter` borrows them, to read or to change.
macro_rules! values {
    ($op:expr, $iter:ident $(, $mutable:tt)?) => {
        match $op {
            Op::Binary { operands, .. } => operands.$iter().collect(),
            Op::Cast { from, .. } => vec![&$($mutable)? from.value],
            Op::Alloca { rest, .. } | Op::Other(_, rest) => vec![rest],
            Op::Load(_, access) => vec![&$($mutable)? access.address.value],
            Op::Store(stored, access) => {
                vec![&$($mutable)? stored.value, &$($mutable)? access.address.value]
            }
            Op::Call(call) => {
                let pointer = match &$($mutable)? call.callee {
                    Callee::Pointer(pointer) => Some(pointer),
                    _ => None,
                };
                (call.arguments.$iter().map(|argument| &$($mutable)? argument.value))
                    .chain(pointer)
                    .chain([&$($mutable)? call.bundles])
                    .collect()
            }
        }
    };
}

impl Instruction {
    /// The texts in it that may name values. A function that it calls by name is not among them.
    pub fn values(&self) -> Vec<&String> {
        values!(&self.op, iter)
    }

    /// The same, to change.
    pub fn values_mut(&mut self) -> Vec<&mut String> {
        values!(&mut self.op, iter_mut, mut)
    }

    /// The functions and variables whose addresses it uses other than to call them.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        self.values().into_iter().flat_map(|text| symbols_in(text))
    }
}

impl Function {
    /// Those of all its instructions.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        self.instructions().flat_map(Instruction::addresses)
    }
}

fn symbols_in(text: &str) -> impl Iterator<Item = String> {
    let text = if text.contains('@') { text } else { "" };
    tokens(text).filter_map(symbol_name).map(String::from)
}

impl Module {
    /// The symbols that a function's code or a variable's first value names.
    pub fn references(&self, name: &str) -> BTreeSet<String> {
        if let Some(function) = self.functions.get(name) {
            let called = function.calls().filter_map(|call| call.function());
            return called
                .map(String::from)
                .chain(function.addresses())
                .collect();
        }
        let value = self.globals.get(name).and_then(|g| g.value.as_deref());
        symbols_in(value.unwrap_or_default()).collect()
    }

    /// `roots`, and all that they lead to.
    pub fn reachable(&self, roots: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let (mut pending, mut seen) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(name) = pending.pop() {
            if !seen.contains(&name) {
                pending.extend(self.references(&name));
                seen.insert(name);
            }
        }
        seen
    }

    /// Drops the functions and variables that `roots` do not lead to.
    pub fn keep_reachable(&mut self, roots: impl IntoIterator<Item = String>) {
        let kept = self.reachable(roots);
        self.functions.retain(|name, _| kept.contains(name));
        self.globals.retain(|name, _| kept.contains(name));
    }

    /// Changes each text that names a function or a variable, in code and in first values.
    pub fn edit_addresses(&mut self, mut edit: impl FnMut(&str) -> String) {
        let instructions = (self.functions.values_mut()).flat_map(Function::instructions_mut);
        let first_values = self.globals.values_mut().filter_map(|g| g.value.as_mut());
        for text in instructions
            .flat_map(Instruction::values_mut)
            .chain(first_values)
        {
            if text.contains('@') {
                *text = edit(text);
            }
        }
    }

    /// Gives functions and variables new names.
    pub fn rename(&mut self, names: &HashMap<String, String>) {
        let renamed = |name: String| names.get(&name).cloned().unwrap_or(name);
        self.edit_addresses(|text| {
            replace_tokens(text, |token| {
                Some(symbol(names.get(&*symbol_name(token)?)?))
            })
        });
        for instruction in (self.functions.values_mut()).flat_map(Function::instructions_mut) {
            if let Op::Call(call) = &mut instruction.op
                && let Callee::Function(name) = &mut call.callee
            {
                *name = renamed(std::mem::take(name));
            }
        }
        self.functions = (self.functions.drain(..).map(|(name, f)| (renamed(name), f))).collect();
        self.globals = (self.globals.drain(..).map(|(name, g)| (renamed(name), g))).collect();
    }

    /// Adds the module that `text` holds. Its types, metadata and local symbols are kept apart
    /// from this one's; of what both define for others, this one's stays.
    pub fn link(&mut self, text: &str) -> Result<(), ParseError> {
        let first_node = self.next_node();
        let apart = |name: &str| format!("{first_node}.{}", self.functions.len()) + "." + name;
        let lines = || text.lines().filter(|line| line.starts_with('%'));
        let types = BTreeSet::from_iter(lines().filter_map(|line| tokens(line).next()));
        let text = Vec::from_iter(text.lines().map(|line| {
            replace_tokens(line, |token| match node(token) {
                Some(number) => Some(format!("!{}", first_node + number)),
                None => (types.contains(token))
                    .then(|| format!("%\"{}\"", apart(token[1..].trim_matches('"')))),
            })
        }));
        let mut other = Self::parse(&text.join("\n"))?;
        let linkages = (other.functions.iter().map(|(name, f)| (name, f.linkage)))
            .chain(other.globals.iter().map(|(name, g)| (name, g.linkage)));
        let locals = linkages
            .filter(|(_, linkage)| matches!(linkage, Linkage::Private | Linkage::Internal))
            .map(|(name, _)| (name.clone(), format!("{name}.{}", apart("linked"))));
        other.rename(&locals.collect());

        for (name, function) in other.functions {
            if !self.functions.get(&name).is_some_and(Function::is_defined) {
                self.functions.insert(name, function);
            }
        }
        for (name, global) in other.globals {
            if self
                .globals
                .get(&name)
                .is_none_or(|own| own.value.is_none())
            {
                self.globals.insert(name, global);
            }
        }
        self.types.extend(other.types);
        self.assembly.extend(other.assembly);
        self.metadata.extend(other.metadata);
        if let Some(units) = other.named_metadata.shift_remove("llvm.dbg.cu") {
            self.named_metadata
                .entry("llvm.dbg.cu".into())
                .or_default()
                .extend(units);
        }
        Ok(())
    }

    /// A number that no metadata node has, nor any after it.
    pub fn next_node(&self) -> u32 {
        self.metadata
            .last_key_value()
            .map_or(0, |(last, _)| last + 1)
    }
}
