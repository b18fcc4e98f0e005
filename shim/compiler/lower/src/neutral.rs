//! Removes what only suits NVIDIA's back end, or only served to tell the lowering something.

use crate::{Kernel, SHARED_SPACE, Variable};
use gpushim_ir::{Attributes, Function, Linkage, Module, Type};
use std::collections::HashSet;

/// The one array that every `extern __shared__` names.
pub const DYNAMIC_SHARED: &str = "gpushim_dynamic_shared";
pub const TYPE_TEST: &str = "llvm.type.test";

const NVIDIAS: [&str; 7] = [
    "\"target-cpu\"",
    "\"target-features\"",
    "\"frame-pointer\"",
    "\"uniform-work-group-size\"",
    "\"nvvm.maxntid\"",
    "\"nvvm.minctasm\"",
    "\"nvvm.maxclusterrank\"",
];

pub fn neutralise(module: &mut Module, kernels: &[Kernel], variables: &[Variable]) {
    module.target.clear();
    keep_only_lines(module);
    let kernels: HashSet<_> = kernels.iter().map(|kernel| &kernel.symbol).collect();
    let variables: HashSet<_> = variables.iter().map(|variable| &variable.storage).collect();
    for (name, function) in &mut module.functions {
        neutralise_function(function, kernels.contains(name));
    }
    for (name, global) in &mut module.globals {
        if variables.contains(name) {
            // The host may write it, so no kernel may count on its first value.
            (global.linkage, global.is_set_outside, global.is_constant) =
                (Linkage::External, true, false);
            global.qualifiers = Attributes::default();
        } else if global.value.is_some() && global.linkage != Linkage::Private {
            global.linkage = Linkage::Internal;
            global.qualifiers.remove(&["hidden", "protected"]);
        }
    }
    merge_dynamic_shared(module);
}

fn neutralise_function(function: &mut Function, is_kernel: bool) {
    function.attributes.remove(&NVIDIAS);
    if !function.is_defined() {
        return;
    }
    function.linkage = if is_kernel {
        Linkage::External
    } else {
        Linkage::Internal
    };
    function
        .qualifiers
        .remove(&["ptx_kernel", "hidden", "protected"]);
    function.notes.retain(|note| note.0 == "dbg");
    // The optimiser must not call a C library, nor take the tree's `sinf` for one's.
    function.attributes.add("\"no-builtins\"");
    ignore_restrict(function);
    // These checks come with the types that the front end asks for.
    function.rewrite("unchecked", |instruction, _| {
        let result = instruction.result.as_ref()?;
        (instruction.callee()? == TYPE_TEST).then(|| format!("{result} = or i1 true, true"))
    });
}

/// To the optimiser, a barrier cannot touch what `__restrict__` names.
pub fn ignore_restrict(function: &mut Function) {
    for parameter in &mut function.parameters {
        if !parameter.attributes.has("sret") {
            parameter.attributes.remove(&["noalias"]);
        }
    }
}

fn keep_only_lines(module: &mut Module) {
    module
        .named_metadata
        .retain(|name, _| name == "llvm.dbg.cu");
    // Only annotations name functions, some of which have gone.
    module
        .metadata
        .retain(|_, node| !node.starts_with("!{ptr "));
    for node in module
        .metadata
        .values_mut()
        .filter(|node| node.starts_with("distinct !DICompileUnit"))
    {
        *node = node.replace(
            "emissionKind: DebugDirectivesOnly",
            "emissionKind: LineTablesOnly",
        );
    }
    let version = module.next_node();
    module
        .metadata
        .insert(version, "!{i32 2, !\"Debug Info Version\", i32 3}".into());
    module
        .named_metadata
        .insert("llvm.module.flags".into(), vec![version]);
}

/// The optimiser would take two arrays for two places.
pub fn merge_dynamic_shared(module: &mut Module) {
    let arrays =
        (module.globals.iter()).filter(|(_, g)| g.space == SHARED_SPACE && g.value.is_none());
    let alignment = arrays
        .clone()
        .filter_map(|(_, array)| array.alignment)
        .chain([16])
        .max();
    module.rename(
        &arrays
            .map(|(name, _)| (name.clone(), DYNAMIC_SHARED.into()))
            .collect(),
    );
    if let Some(array) = module.globals.get_mut(DYNAMIC_SHARED) {
        array.ty = Type::Array(0, Box::new(Type::Int(8)));
        array.alignment = alignment;
    }
}
