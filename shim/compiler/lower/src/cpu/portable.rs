//! Portable code: a function for one thread of each kernel, which the image's runtime calls in a
//! loop or on fibers.

use crate::users::{Users, address_takers, calls_pointer};
use crate::{DYNAMIC_SHARED, Error, Kernel, Program};
use gpushim_ir::{Block, Call, Function, Instruction, Linkage, Module, Op, Opcode, Type, tokens};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const ACTIVE_MASK: &str = "gpushim_primitive_active_mask";
/// The primitives at which a thread waits for others.
const WAITS: [&str; 7] = [
    "gpushim_primitive_barrier",
    "gpushim_primitive_barrier_count",
    "gpushim_primitive_warp_sync",
    "gpushim_primitive_shuffle",
    "gpushim_primitive_ballot",
    "gpushim_primitive_pause",
    ACTIVE_MASK,
];
/// Comes before a `volatile` access, so that a warp's lanes make theirs in step.
const GIVE_WAY: &str = "gpushim_hook_give_way";
/// Follows a read that may be waiting for another thread's write.
const POLLED: &str = "gpushim_hook_polled";
/// What the optimiser learnt while primitives were opaque, and is untrue once they have bodies.
const STALE: [&str; 6] = [
    "memory",
    "nosync",
    "nofree",
    "willreturn",
    "speculatable",
    "nocallback",
];

/// How a kernel's threads take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// One after another.
    Loop,
    /// The same, unless one keeps reading what only a later one can write.
    PollingLoop,
    /// Each on a stack of its own, because they wait for each other.
    Fibers,
    /// The same, giving way at each access, because they share `volatile` memory.
    Lockstep,
}

/// What the runtime must know of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// How its threads take turns.
    pub style: Style,
    /// A loop of it reads what other threads write, so it may wait for another block.
    pub may_wait: bool,
    /// It has an `extern __shared__` array.
    pub has_dynamic_shared: bool,
    /// It computes with `double`, whose subnormal numbers the processor cannot keep while it
    /// flushes those of `float`.
    pub has_doubles: bool,
}

/// The code of every kernel, as `void gpushim_thread_N(const char* arguments)`.
pub struct Portable {
    /// It still lacks the runtime.
    pub module: Module,
    /// One for each kernel.
    pub habits: Vec<Habits>,
    /// Whether no bound on the depth of calls is known. Each function then checks the stack.
    pub may_recurse: bool,
}

/// Each argument starts at the next multiple of this.
const ARGUMENT_ALIGNMENT: u64 = 16;

/// Makes portable code of a finished program. `stack_check` names the function that checks.
pub fn portable(program: &Program, stack_check: &str) -> Result<Portable, Error> {
    let mut module = program.module.clone();
    let may_recurse =
        module.functions.values().any(calls_pointer) || Users::callers(&module).has_cycle();
    let mut sites = 0;
    for (name, function) in &mut module.functions {
        if name.starts_with("llvm.") {
            continue;
        }
        add_hooks(function, &mut sites);
        share_switches(function);
        function.attributes.remove(&STALE);
        if may_recurse && function.is_defined() {
            function.attributes.add(&format!(
                "\"instrument-function-entry-inlined\"=\"{stack_check}\""
            ));
        }
    }
    let habits = habits(&module, &program.kernels);
    let mut added = format!("declare void @{GIVE_WAY}()\ndeclare void @{POLLED}(i32)\n");
    added += "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n";
    for (number, kernel) in program.kernels.iter().enumerate() {
        let function = &mut module.functions[&kernel.function];
        function.linkage = Linkage::Internal;
        if !function.attributes.has("optnone") {
            function.attributes.remove(&["noinline", "alwaysinline"]);
            function.attributes.add("alwaysinline");
        }
        added += &thread(number, kernel, function);
    }
    module.add(&added)?;
    Ok(Portable {
        module,
        habits,
        may_recurse,
    })
}

fn thread(number: usize, kernel: &Kernel, function: &Function) -> String {
    let (mut lines, mut passed, mut offset) = (String::new(), Vec::new(), 0);
    for (index, (parameter, size)) in function
        .parameters
        .iter()
        .zip(&kernel.parameters)
        .enumerate()
    {
        let _ = writeln!(
            lines,
            "%at{index} = getelementptr i8, ptr %arguments, i64 {offset}"
        );
        let mut argument = parameter.clone();
        argument.value = format!("%at{index}");
        if let Some(ty) = parameter.attributes.by_value() {
            let alignment = parameter
                .attributes
                .get("align")
                .and_then(|n| n.parse::<u64>().ok());
            if let Some(alignment) = alignment.filter(|&bytes| bytes > ARGUMENT_ALIGNMENT) {
                let _ = writeln!(
                    lines,
                    "%copy{index} = alloca {ty}, align {alignment}\n\
                     call void @llvm.memcpy.p0.p0.i64(ptr %copy{index}, ptr %at{index}, i64 {size}, i1 false)"
                );
                argument.value = format!("%copy{index}");
            }
        } else {
            let _ = writeln!(
                lines,
                "%value{index} = load {}, ptr %at{index}, align {ARGUMENT_ALIGNMENT}",
                parameter.ty
            );
            argument.value = format!("%value{index}");
        }
        passed.push(argument.to_string());
        offset += size.next_multiple_of(ARGUMENT_ALIGNMENT);
    }
    format!(
        "define internal void @gpushim_thread_{number}(ptr %arguments) alwaysinline {{\nentry:\n\
         {lines}call void @{}({})\nret void\n}}\n",
        kernel.function,
        passed.join(", ")
    )
}

/// `sites` counts the places that ask for the active mask, which is never the same in two of them.
fn add_hooks(function: &mut Function, sites: &mut u32) {
    let values = function.instructions().flat_map(Instruction::values);
    let used = BTreeSet::from_iter(values.flat_map(|text| tokens(text)).map(String::from));
    function.rewrite("hook", |instruction, _| {
        let is_used = instruction
            .result
            .as_ref()
            .is_some_and(|name| used.contains(name));
        let line = Instruction {
            location: None,
            ..instruction.clone()
        };
        match &instruction.op {
            Op::Store(_, access) if access.flags.has("volatile") => {
                Some(format!("call void @{GIVE_WAY}()\n{line}"))
            }
            Op::Load(_, access) if !access.flags.0.is_empty() => {
                Some(match access.flags.has("volatile") {
                    true => format!("call void @{GIVE_WAY}()\n{line}\ncall void @{POLLED}(i32 1)"),
                    false => format!("{line}\ncall void @{POLLED}(i32 0)"),
                })
            }
            Op::Other(Opcode::CmpXchg | Opcode::AtomicRmw, _) if is_used => {
                Some(format!("{line}\ncall void @{POLLED}(i32 0)"))
            }
            // Lanes at an earlier one may yet catch up with those at a later one.
            Op::Call(call) if call.function() == Some(ACTIVE_MASK) => {
                *sites += 1;
                Some(format!(
                    "{} = call i32 @{ACTIVE_MASK}(i32 {sites})",
                    line.result?
                ))
            }
            _ => None,
        }
    });
    for instruction in function.instructions_mut() {
        if let Op::Call(call) = &mut instruction.op {
            call.attributes.remove(&STALE);
        }
    }
}

/// A switch of fibers is quickest inlined, but then takes clang milliseconds.
fn share_switches(function: &mut Function) {
    const MOST_INLINED: usize = 24;
    let waits = |call: &Call| call.function().is_some_and(|name| WAITS.contains(&name));
    if function.calls().filter(|call| waits(call)).count() <= MOST_INLINED {
        return;
    }
    for instruction in function.instructions_mut() {
        if let Op::Call(call) = &mut instruction.op
            && waits(call)
        {
            call.attributes.add("noinline");
        }
    }
}

fn habits(module: &Module, kernels: &[Kernel]) -> Vec<Habits> {
    let users = Users::of(module);
    let functions = |test: &dyn Fn(&Function) -> bool| {
        let passing = module.functions.iter().filter(|(_, f)| test(f));
        Vec::from_iter(passing.map(|(name, _)| name.as_str()))
    };
    let pointed_to = address_takers(module);
    let indirect = users.leading_to(functions(&calls_pointer));
    let reaching = |targets: Vec<_>| {
        let mut all = users.leading_to(targets);
        if pointed_to.keys().any(|name| all.contains(&**name)) {
            all.extend(&indirect);
        }
        all
    };
    let [gives_way, polls, has_dynamic] =
        [GIVE_WAY, POLLED, DYNAMIC_SHARED].map(|name| reaching(vec![name]));
    let shared = (module.globals.iter()).filter(|(_, g)| g.qualifiers.has("thread_local"));
    let shares = reaching(shared.map(|(name, _)| name.as_str()).collect());
    let waits = reaching(WAITS.into());
    let polls_in_loop = reaching(functions(&|function| {
        let repeated = in_loops(function).flat_map(|block| &block.instructions);
        let mut calls = repeated.filter_map(Instruction::call);
        calls.any(|call| call.function().is_none_or(|name| polls.contains(name)))
    }));
    let doubles = reaching(functions(&|f| f.instructions().any(computes_double)));
    let of_kernel = |kernel: &str| Habits {
        style: if gives_way.contains(kernel) && shares.contains(kernel) {
            Style::Lockstep
        } else if waits.contains(kernel) {
            Style::Fibers
        } else if polls.contains(kernel) {
            Style::PollingLoop
        } else {
            Style::Loop
        },
        may_wait: polls.contains(kernel) && polls_in_loop.contains(kernel),
        has_dynamic_shared: has_dynamic.contains(kernel),
        has_doubles: doubles.contains(kernel),
    };
    kernels.iter().map(|k| of_kernel(&k.function)).collect()
}

fn computes_double(instruction: &Instruction) -> bool {
    match &instruction.op {
        Op::Binary { ty, .. } => *ty.scalar() == Type::Double,
        Op::Other(Opcode::FCmp | Opcode::AtomicRmw, text) => tokens(text).any(|t| t == "double"),
        _ => instruction
            .callee()
            .is_some_and(|name| name.ends_with("f64")),
    }
}

/// The blocks that a backward branch passes over. Every block of a loop is among them.
fn in_loops(function: &Function) -> impl Iterator<Item = &Block> {
    let places = BTreeMap::from_iter(function.blocks.iter().map(|block| &*block.name).zip(0..));
    let mut earliest = usize::MAX;
    let from_the_end = function.blocks.iter().enumerate().rev();
    from_the_end.filter_map(move |(place, block)| {
        let exit = block.instructions.last()?.values();
        let words = Vec::from_iter(exit.iter().flat_map(|text| tokens(text)));
        for pair in words.windows(2).filter(|pair| pair[0] == "label") {
            let target = places.get(pair[1].trim_start_matches('%'));
            earliest = earliest.min(target.copied().unwrap_or(0));
        }
        (earliest <= place).then_some(block)
    })
}
