//! What the host sees of a program: its kernels and variables.

use crate::users::Users;
use crate::{CONSTANT_SPACE, Error, GLOBAL_SPACE, SHARED_SPACE};
use gpushim_ir::{Function, Global, Linkage, Module, Type, symbol_name, tokens, unquoted};
use std::collections::HashMap;

/// CUDA's limit on a kernel's `__shared__` variables.
const MAX_STATIC_SHARED: u64 = 48 << 10;

/// A `__global__` function.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The symbol that the host asks for.
    pub symbol: String,
    /// Its symbol in the module, which a target may change.
    pub function: String,
    /// A C++ symbol with the same parameters, which tells their types even for an `extern "C"` one.
    pub typed_symbol: String,
    /// The size of each parameter.
    pub parameters: Vec<u64>,
    /// The bytes of its `__shared__` variables.
    pub static_shared: u64,
    /// The most threads in a block, from `__launch_bounds__`.
    pub max_threads: Option<u32>,
    /// It has arithmetic on `float` that keeps subnormal numbers even under fast math.
    pub needs_subnormals: bool,
}

/// A `__device__`, `__constant__` or `__managed__` variable.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The symbol that the host asks for.
    pub symbol: String,
    /// Its symbol in the module, which a target may change.
    pub storage: String,
    /// Its size.
    pub size: u64,
}

pub fn kernels(module: &Module) -> Result<Vec<Kernel>, Error> {
    let annotations = annotations(module);
    let users = Users::of(module);
    let shared = static_shared(module, &users);
    let mut kernels = Vec::new();
    for (symbol, function) in &module.functions {
        // Up to version 19 clang says these in annotations, and then in attributes.
        let annotation = |key| annotations.get(&(symbol.clone(), key)).copied();
        let is_kernel =
            function.qualifiers.has("ptx_kernel") || annotation("!\"kernel\"").is_some();
        if !is_kernel || !function.is_defined() {
            continue;
        }
        let bound = function
            .attributes
            .get("\"nvvm.maxntid\"")
            .or(annotation("!\"maxntidx\""));
        let size = |parameter: &gpushim_ir::Operand| {
            module.size_of(
                &parameter
                    .attributes
                    .by_value()
                    .unwrap_or(parameter.ty.clone()),
            )
        };
        kernels.push(Kernel {
            symbol: symbol.clone(),
            function: symbol.clone(),
            typed_symbol: typed_symbol(module, symbol, function),
            parameters: function.parameters.iter().map(size).collect(),
            static_shared: within_limit(symbol, shared.get(&**symbol).map_or(0, |&bytes| bytes))?,
            max_threads: bound.and_then(|threads| unquoted(threads).parse().ok()),
            needs_subnormals: false,
        });
    }
    Ok(kernels)
}

/// Fast math reaches neither `__nv_bfloat16`, which the include tree computes as `float`, nor inline PTX.
pub fn note_subnormals(module: &Module, kernels: &mut [Kernel]) {
    let exact = module.functions.iter().filter(|(name, function)| {
        let takes_float = function.parameters.iter().any(|one| one.ty == Type::Float);
        name.starts_with("_ZN9__gpushim5small8Bfloat16")
            || name.starts_with("_ZN9__gpushim3ptx") && takes_float
    });
    let users = Users::of(module);
    let needing = users.leading_to(exact.map(|(name, _)| name.as_str()));
    for kernel in kernels {
        kernel.needs_subnormals = needing.contains(&*kernel.function);
    }
}

/// The values of nodes such as `!{ptr @k, !"kernel", i32 1}`, by function and key.
fn annotations(module: &Module) -> HashMap<(String, &str), &str> {
    let nodes = module
        .named_metadata
        .get("nvvm.annotations")
        .into_iter()
        .flatten();
    let entry = |node| match Vec::from_iter(tokens(module.metadata.get(node)?))[..] {
        [_, _, _, function, _, key, _, _, value, ..] => {
            Some(((symbol_name(function)?.into(), key), value))
        }
        _ => None,
    };
    nodes.filter_map(entry).collect()
}

/// The front end asks clang for each function's mangled type, `_ZTSFv…E`.
fn typed_symbol(module: &Module, symbol: &str, function: &Function) -> String {
    let node = function
        .note("type")
        .and_then(|node| module.metadata.get(&node));
    let ty = node.and_then(|node| Some(unquoted(tokens(node).nth(5)?.strip_prefix('!')?)));
    match ty
        .as_ref()
        .and_then(|ty| ty.strip_prefix("_ZTSFv")?.strip_suffix('E'))
    {
        Some(parameters) if !symbol.starts_with("_Z") => format!("_Z1k{parameters}"),
        _ => symbol.into(),
    }
}

/// The bytes of the `__shared__` variables that each symbol leads to.
fn static_shared<'a>(module: &'a Module, users: &'a Users) -> HashMap<&'a str, u64> {
    let mut totals = HashMap::<_, u64>::new();
    for (name, global) in &module.globals {
        // What AMD counts a barrier's votes in is not the kernel's.
        let is_ours = name.contains("__gpushim13barrier_count");
        if global.space == SHARED_SPACE && global.value.is_some() && !is_ours {
            let bytes = module.size_of(&global.ty);
            for user in users.leading_to([name.as_str()]) {
                let total = totals.entry(user).or_default();
                *total = total.saturating_add(bytes);
            }
        }
    }
    totals
}

fn within_limit(kernel: &str, bytes: u64) -> Result<u64, Error> {
    if bytes > MAX_STATIC_SHARED {
        return Err(Error::Source(format!(
            "error: `{kernel}` has {bytes} bytes of __shared__ variables, and the limit is \
             {MAX_STATIC_SHARED}; `extern __shared__` can have more"
        )));
    }
    Ok(bytes)
}

/// Those that are not `const`, nor the include tree's own.
pub fn variables(module: &Module, kernels: &[Kernel]) -> Vec<Variable> {
    let used = module.reachable(kernels.iter().map(|kernel| kernel.symbol.clone()));
    // The include tree marks `__constant__` variables, which a recent clang takes for `const`.
    let marked = module.references("llvm.global.annotations");
    let is_listed = |(symbol, global): &(&String, &Global)| {
        let is_hidden = symbol.contains("__gpushim") || symbol.starts_with("gpushim_instance_");
        // An inline variable that nothing uses is in no other compiler's image either.
        let is_kept = global.linkage != Linkage::LinkonceOdr || used.contains(*symbol);
        [GLOBAL_SPACE, CONSTANT_SPACE].contains(&global.space)
            && (!global.is_constant
                || global.linkage == Linkage::External
                || marked.contains(*symbol))
            && global.value.is_some()
            && is_kept
            && !is_hidden
    };
    let variable = |(symbol, global): (&String, &Global)| Variable {
        symbol: symbol.clone(),
        storage: symbol.clone(),
        size: module.size_of(&global.ty),
    };
    module
        .globals
        .iter()
        .filter(is_listed)
        .map(variable)
        .collect()
}
