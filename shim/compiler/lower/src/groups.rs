//! Which kernels must be in one image, since each image has its own copy of all that they use.

use crate::users::Users;
use crate::{Error, SHARED_SPACE, entries};
use gpushim_ir::{Callee, Module};
use std::collections::HashSet;

/// The group of the kernels that use a variable, or the address of a function. It belongs in the
/// image in which the host finds the variables.
pub const STATEFUL: usize = 0;
/// The host gives every image's copy the same value.
const DEVICE_FACTS: &str = "gpushim_device_facts";

/// The symbol of each kernel in clang's IR, and the number of its group.
pub fn kernel_groups(module: &Module) -> Result<Vec<(String, usize)>, Error> {
    let kernels = entries::kernels(module)?;
    let variables = entries::variables(module, &kernels);
    let variables = HashSet::<_>::from_iter(variables.iter().map(|variable| &variable.symbol));
    let is_function = |name: String| module.functions.contains_key(&name);
    let (mut state, mut constants) = (Vec::new(), Vec::new());
    for (name, global) in &module.globals {
        if global.value.is_none() || global.space == SHARED_SPACE || name == DEVICE_FACTS {
            continue;
        }
        let holds_function = module.references(name).into_iter().any(is_function);
        if !global.is_constant || variables.contains(name) || holds_function {
            state.push(name.as_str());
        } else if !global.qualifiers.has("unnamed_addr") && !name.contains("__gpushim") {
            // Kernels may compare its address, as with the node that ends a list.
            constants.push(name.as_str());
        }
    }
    for (name, function) in &module.functions {
        let calls_pointer =
            (function.calls()).any(|call| matches!(call.callee, Callee::Pointer(_)));
        if calls_pointer || function.addresses().any(is_function) {
            state.push(name);
        }
    }

    let users = Users::of(module);
    let stateful = users.leading_to(state);
    let mut groups = Vec::from_iter((kernels.into_iter().zip(STATEFUL + 1..)).map(
        |(kernel, own)| {
            let is_stateful = stateful.contains(&*kernel.symbol);
            (kernel.symbol, if is_stateful { STATEFUL } else { own })
        },
    ));
    for constant in constants {
        let using = users.leading_to([constant]);
        // The host can read its address from a variable, and pass that to any kernel.
        let is_in_variable = variables.iter().any(|name| using.contains(name.as_str()));
        let joined = groups
            .iter()
            .filter(|(symbol, _)| using.contains(&**symbol));
        let joined = joined
            .map(|&(_, group)| group)
            .chain(is_in_variable.then_some(STATEFUL));
        let joined = HashSet::<_>::from_iter(joined);
        let least = joined.iter().copied().min().unwrap_or(STATEFUL);
        for (_, group) in groups
            .iter_mut()
            .filter(|(_, group)| joined.contains(group))
        {
            *group = least;
        }
    }
    Ok(groups)
}
