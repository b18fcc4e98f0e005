//! Which kernels must be in one image, since each image has its own copy of all that they use.

use crate::users::{Users, address_takers, calls_pointer};
use crate::{Error, SHARED_SPACE, entries};
use gpushim_ir::Module;
use std::collections::HashSet;

/// The group of the kernels that use a variable, or call through a pointer. It belongs in the image
/// in which the host finds the variables.
pub const STATEFUL: usize = 0;
/// The host gives every image's copy the same value.
const DEVICE_FACTS: &str = "gpushim_device_facts";

/// The symbol of each kernel in clang's IR, and the number of its group.
pub fn kernel_groups(module: &Module) -> Result<Vec<(String, usize)>, Error> {
    let kernels = entries::kernels(module)?;
    let variables = entries::variables(module, &kernels);
    let variables = HashSet::<_>::from_iter(variables.iter().map(|variable| &*variable.symbol));
    // Each tie is some symbols, and joins the kernels that lead to any of them.
    let mut ties = Vec::from_iter(address_takers(module).into_values());
    let pointer_callers = (module.functions.iter()).filter(|(_, function)| calls_pointer(function));
    let mut state = Vec::from_iter(pointer_callers.map(|(name, _)| name.as_str()));
    if !state.is_empty() {
        state.extend(ties.drain(..).flatten());
    }
    for (name, global) in &module.globals {
        if global.value.is_none() || global.space == SHARED_SPACE || name == DEVICE_FACTS {
            continue;
        }
        if !global.is_constant || variables.contains(name.as_str()) {
            state.push(name);
        } else if !global.qualifiers.has("unnamed_addr") && !name.contains("__gpushim") {
            // Kernels may compare its address, as with the node that ends a list.
            ties.push(vec![name]);
        }
    }

    let users = Users::of(module);
    let stateful = users.leading_to(state);
    let mut groups = Vec::new();
    for (kernel, own) in kernels.into_iter().zip(STATEFUL + 1..) {
        let is_stateful = stateful.contains(&*kernel.symbol);
        groups.push((kernel.symbol, if is_stateful { STATEFUL } else { own }));
    }
    for tie in ties {
        let tied = users.leading_to(tie);
        let members = groups.iter().filter(|(symbol, _)| tied.contains(&**symbol));
        let mut joined = HashSet::<_>::from_iter(members.map(|&(_, group)| group));
        // The host can read an address from a variable, and pass it to any kernel.
        joined.extend((!tied.is_disjoint(&variables)).then_some(STATEFUL));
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
