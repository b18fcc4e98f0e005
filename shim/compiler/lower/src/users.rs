//! Who uses what. Asking this once of a symbol is linear, where following the references of each
//! kernel would read the code that kernels share again and again.

use crate::neutral::TYPE_TEST;
use gpushim_ir::{Callee, Function, Instruction, Module};
use std::collections::{BTreeMap, HashMap, HashSet};

/// For each symbol, the functions and variables that name it.
#[derive(Default)]
pub struct Users(HashMap<String, Vec<String>>);

impl Users {
    /// Counts every way of naming a symbol.
    pub fn of(module: &Module) -> Self {
        let mut users = Self::default();
        for name in module.functions.keys().chain(module.globals.keys()) {
            users.add(name, module.references(name));
        }
        users
    }

    /// Counts only calls by name.
    pub fn callers(module: &Module) -> Self {
        let mut users = Self::default();
        for (name, function) in &module.functions {
            let callees = function.calls().filter_map(|call| call.function());
            users.add(name, callees.map(String::from));
        }
        users
    }

    fn add(&mut self, user: &str, used: impl IntoIterator<Item = String>) {
        for name in used {
            self.0.entry(name).or_default().push(user.into());
        }
    }

    fn direct(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(name).into_iter().flatten().map(String::as_str)
    }

    /// `targets`, and all that leads to one of them.
    pub fn leading_to<'a>(
        &'a self,
        targets: impl IntoIterator<Item = &'a str>,
    ) -> HashSet<&'a str> {
        let (mut pending, mut seen) = (Vec::from_iter(targets), HashSet::new());
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                pending.extend(self.direct(name));
            }
        }
        seen
    }

    /// Whether anything leads to itself.
    pub fn has_cycle(&self) -> bool {
        // What is left when all that uses nothing keeps being taken away leads to a cycle.
        let mut uses = HashMap::<&str, usize>::new();
        for user in self.0.values().flatten() {
            *uses.entry(user).or_default() += 1;
        }
        let used = self.0.keys().map(String::as_str);
        let mut free = Vec::from_iter(used.filter(|name| !uses.contains_key(name)));
        while let Some(name) = free.pop() {
            for user in self.direct(name) {
                let left = uses.entry(user).and_modify(|left| *left -= 1).or_default();
                if *left == 0 {
                    free.push(user);
                }
            }
        }
        uses.values().any(|&left| left > 0)
    }
}

pub fn calls_pointer(function: &Function) -> bool {
    (function.calls()).any(|call| matches!(call.callee, Callee::Pointer(_)))
}

/// For each function, the functions and variables that hold its address.
pub fn address_takers(module: &Module) -> BTreeMap<String, Vec<&str>> {
    let in_code = module.functions.iter().map(|(name, function)| {
        // The front end's types bring a test to each call of a template's argument.
        let code = (function.instructions()).filter(|one| one.callee() != Some(TYPE_TEST));
        (name, Vec::from_iter(code.flat_map(Instruction::addresses)))
    });
    let in_tables =
        (module.globals.keys()).map(|name| (name, Vec::from_iter(module.references(name))));
    let mut takers = BTreeMap::<_, Vec<_>>::new();
    for (taker, taken) in in_code.chain(in_tables) {
        for name in taken
            .into_iter()
            .filter(|name| module.functions.contains_key(name))
        {
            takers.entry(name).or_default().push(taker.as_str());
        }
    }
    takers
}
