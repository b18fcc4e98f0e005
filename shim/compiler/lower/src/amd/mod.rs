//! AMD GPUs as a target.
//!
//! NVIDIA's address spaces have AMD's numbers, but for the stack. `gpushim/backend/amd.h` has
//! defined the primitives, and leaves this module only fences and the meetings of lanes.

mod meetings;
mod slots;
mod traps;
mod turns;
mod waits;

use crate::{Error, Kernel, Program};
use gpushim_ir::{Attributes, Binary, Function, Instruction, Linkage, Module, Op, Type, symbol};
use std::collections::BTreeSet;

/// Stands before each barrier and warp function, with the mask of the lanes that take part.
const MEET: &str = "__gpushim_meet";
/// With LLVM's name for a scope.
const FENCE: &str = "__gpushim_fence_";
/// These wait for the host, and never for a lane.
const PRINTING: [&str; 2] = ["__gpushim_print", "__ockl_printf"];
/// Lanes have met before they call this, and so need not meet in it.
const IN_STEP: &str = "_ZN9__gpushim3ptx16multiply_in_step";
const KERNEL: &str = "amdgpu_kernel";

/// Turns a program into IR for AMD. [`prepare`] comes next.
pub fn retarget(program: &mut Program, code_object_version: u32) {
    let module = &mut program.module;
    align_wide_fields(module);
    for (name, function) in &mut module.functions {
        let kernel = program
            .kernels
            .iter()
            .find(|kernel| kernel.function == *name);
        copy_parameters(function, kernel.is_some());
        kernel
            .into_iter()
            .for_each(|kernel| make_kernel(function, kernel));
        function.rewrite("fence", |instruction, _| {
            let scope = instruction.callee()?.strip_prefix(FENCE)?;
            Some(format!("fence syncscope(\"{scope}\") seq_cst"))
        });
        move_stack(function);
    }
    for global in module.globals.values_mut() {
        if global.linkage == Linkage::External && global.value.is_some() {
            global.qualifiers = Attributes::parse("protected");
        }
    }
    let flag = module.next_node();
    let text = format!("!{{i32 1, !\"amdhsa_code_object_version\", i32 {code_object_version}00}}");
    module.metadata.insert(flag, text);
    (module
        .named_metadata
        .entry("llvm.module.flags".into())
        .or_default())
    .push(flag);
}

fn make_kernel(function: &mut Function, kernel: &Kernel) {
    function.qualifiers = Attributes::parse(&format!("protected {KERNEL}"));
    let threads = kernel.max_threads.unwrap_or(1024).clamp(1, 1024);
    function.attributes.add(&format!(
        "\"amdgpu-flat-work-group-size\"=\"1,{threads}\" \"uniform-work-group-size\"=\"true\""
    ));
}

/// AMD passes a struct only on the stack, or to a kernel in constant memory. So the function gets
/// a pointer to the original, and makes its own copy.
fn copy_parameters(function: &mut Function, is_kernel: bool) {
    let mut copies = Vec::new();
    for (index, parameter) in function.parameters.iter_mut().enumerate() {
        let Some(ty) = parameter.attributes.by_value() else {
            continue;
        };
        let alignment = parameter.attributes.get("align").unwrap_or("1").to_owned();
        let copy = std::mem::replace(&mut parameter.value, format!("%.original.{index}"));
        parameter.attributes = Attributes::default();
        let space = if is_kernel { crate::CONSTANT_SPACE } else { 0 };
        if is_kernel {
            parameter.ty = Type::Pointer(space);
            parameter
                .attributes
                .add(&format!("byref({ty}) align {alignment}"));
        }
        let (pointer, original) = (&parameter.ty, &parameter.value);
        copies.push(format!("{copy} = alloca {ty}, align {alignment}"));
        copies.push(format!(
            "call void @llvm.memcpy.p0.p{space}.i64(ptr align {alignment} {copy}, \
             {pointer} align {alignment} {original}, \
             i64 ptrtoint (ptr getelementptr ({ty}, ptr null, i64 1) to i64), i1 false)"
        ));
    }
    if let Some(entry) = function.blocks.first_mut() {
        (entry.instructions).splice(..0, copies.iter().map(|line| Instruction::parse(line)));
    }
    for instruction in function.instructions_mut() {
        if let Op::Call(call) = &mut instruction.op {
            (call.arguments.iter_mut()).for_each(|argument| argument.attributes.remove(&["byval"]));
        }
    }
}

/// Puts each `alloca` in the stack's address space.
fn move_stack(function: &mut Function) {
    let mut moved = BTreeSet::new();
    function.rewrite("stack", |instruction, _| {
        if let Op::Alloca { ty, rest } = &instruction.op
            && !rest.contains("addrspace")
        {
            let name = instruction.result.as_ref()?;
            let own = on_stack(name);
            moved.insert(name.clone());
            return Some(format!(
                "{own} = alloca {ty}{rest}, addrspace(5)\n\
                 {name} = addrspacecast ptr addrspace(5) {own} to ptr"
            ));
        }
        // The start and the end of its life must name the `alloca` itself.
        let call = instruction.call()?;
        let event = call
            .function()?
            .strip_prefix("llvm.lifetime.")?
            .strip_suffix(".p0")?;
        let (pointer, size) = call.arguments.split_last()?;
        let size: String = size.iter().map(|size| format!("{size}, ")).collect();
        let own = on_stack(&pointer.value);
        Some(match moved.contains(&pointer.value) {
            true => format!("call void @llvm.lifetime.{event}.p5({size}ptr addrspace(5) {own})"),
            false => String::new(),
        })
    });
}

fn on_stack(name: &str) -> String {
    format!("%\"{}.stack\"", name[1..].trim_matches('"'))
}

/// AMD aligns a 128-bit integer to 8 bytes, but a vector of one to 16, as NVIDIA does both.
fn align_wide_fields(module: &mut Module) {
    fn replace(ty: &mut Type, by: &Type) {
        match ty {
            Type::Int(128) => *ty = by.clone(),
            Type::Array(_, element) => replace(element, by),
            Type::Struct { fields, .. } => fields.iter_mut().for_each(|field| replace(field, by)),
            _ => {}
        }
    }
    let mut amds = Module {
        types: module.types.clone(),
        ..Module::default()
    };
    let halves = Type::Array(2, Box::new(Type::Int(64)));
    amds.types.values_mut().for_each(|ty| replace(ty, &halves));
    let mut pairs = module.types.values().zip(amds.types.values());
    if pairs.any(|(nvidia, amd)| module.size_of(nvidia) != amds.size_of(amd)) {
        let vector = Type::Vector(1, Box::new(Type::Int(128)));
        module
            .types
            .values_mut()
            .for_each(|ty| replace(ty, &vector));
    }
}

/// Does for IR that was compiled as HIP what the lowering does for CUDA's. [`prepare`] comes next.
pub fn adopt(module: &mut Module) {
    for function in module.functions.values_mut().filter(|f| f.is_defined()) {
        // Nothing else is linked, and what no kernel uses can go.
        if !is_kernel(function) {
            function.linkage = Linkage::Internal;
            function.qualifiers.remove(&["hidden", "protected"]);
        }
        crate::neutral::ignore_restrict(function);
    }
    crate::neutral::merge_dynamic_shared(module);
    crate::constants::answer_questions(module);
}

/// For fast math: has arithmetic on `float` take subnormal numbers for zero, and give zero for them,
/// in the kernels that allow it. Other functions run in their kernel's mode.
pub fn flush_subnormals(program: &mut Program) {
    for (name, function) in &mut program.module.functions {
        let mode = match program
            .kernels
            .iter()
            .find(|kernel| kernel.function == *name)
        {
            Some(kernel) if kernel.needs_subnormals => "ieee",
            Some(_) => "preserve-sign",
            None => "dynamic",
        };
        if function.is_defined() {
            (function.attributes).add(&format!("\"denormal-fp-math-f32\"=\"{mode},{mode}\""));
        }
    }
}

/// Readies IR for AMD, from [`retarget`] or [`adopt`], for the optimiser.
pub fn prepare(module: &mut Module) -> Result<(), Error> {
    traps::report_traps(module)?;
    // Only a kernel's own function can take turns, so all that may wait or meet goes there.
    let polling = callers(module, waits::may_poll);
    let kernels = polling
        .iter()
        .filter(|name| is_kernel(&module.functions[*name]));
    let reached = module.reachable(kernels.cloned());
    let meeting = callers(module, |one| one.callee() == Some(MEET));
    for (name, function) in &mut module.functions {
        function.instructions_mut().for_each(approximate_division);
        let is_wanted = polling.contains(name) || meeting.contains(name) && reached.contains(name);
        if name == MEET {
            function.attributes =
                Attributes::parse("convergent nounwind memory(inaccessiblemem: readwrite)");
        } else if is_printing(name) && function.is_defined() {
            function.attributes.remove(&["alwaysinline"]);
            function.attributes.add("noinline");
        } else if is_wanted && !is_kernel(function) {
            function.attributes.remove(&["noinline", "optnone"]);
            function.attributes.add("alwaysinline");
        }
    }

    // comgr drops a variable that no kernel uses, although the host may.
    module
        .globals
        .retain(|name, _| !name.starts_with("llvm.") && !name.starts_with("__hip_cuid"));
    let visible = module
        .globals
        .iter()
        .filter(|(_, global)| global.qualifiers.has("protected"));
    let visible = visible.filter(|(_, global)| global.value.is_some());
    let pointers = Vec::from_iter(visible.map(|(name, global)| {
        format!(
            "ptr addrspacecast ({} {} to ptr)",
            Type::Pointer(global.space),
            symbol(name)
        )
    }));
    if !pointers.is_empty() {
        let (count, list) = (pointers.len(), pointers.join(", "));
        module.add(&format!(
            "@llvm.used = appending addrspace(1) global [{count} x ptr] [{list}]"
        ))?;
    }
    Ok(())
}

/// A division that may use a reciprocal gets the chip's approximate one.
fn approximate_division(instruction: &mut Instruction) {
    if let Op::Binary {
        op: Binary::FDiv,
        flags,
        ..
    } = &mut instruction.op
        && flags.has("arcp")
    {
        flags.add("afn");
    }
}

/// Completes optimised IR for a chip whose waves have `lanes`. It needs optimising once more.
pub fn finish(module: &mut Module, lanes: u32) -> Result<(), Error> {
    let meeting = callers(module, |one| one.callee() == Some(MEET));
    let mut functions = std::mem::take(&mut module.functions);
    for (name, function) in functions.iter_mut().filter(|(name, _)| !is_printing(name)) {
        move_stack(function);
        let edges = waits::waiting_edges(function);
        if !edges.is_empty() {
            let apart = (function.calls()).find_map(|call| meeting.get(call.function()?));
            if let Some(apart) = apart.or((!is_kernel(function)).then_some(name)) {
                return Err(Error::Source(format!(
                    "error: `{apart}` is recursive or called through a pointer, and on AMD such a \
                     function cannot take part in a wait for another thread: the lanes of a wave \
                     could wait for each other for ever"
                )));
            }
            meetings::drop_needless(function, &edges);
            turns::take_turns(module, function, &edges, lanes).ok_or_else(|| {
                Error::Source(format!(
                    "error: `{name}` waits for another thread, and holds an instruction that \
                     cannot be paused at on AMD"
                ))
            })?;
        }
        function.rewrite("met", |one, _| (one.callee()? == MEET).then(String::new));
        crate::halves::round_apart(function);
    }
    module.functions = functions;
    Ok(())
}

fn is_kernel(function: &Function) -> bool {
    function.qualifiers.has(KERNEL)
}

fn is_printing(name: &str) -> bool {
    PRINTING.iter().any(|prefix| name.starts_with(prefix))
}

/// The functions that hold such an instruction, or call one that does, and where a lane may pause.
fn callers(module: &Module, is_wanted: impl Fn(&Instruction) -> bool) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    loop {
        let leads =
            |one: &Instruction| is_wanted(one) || one.callee().is_some_and(|f| found.contains(f));
        let others = (module.functions.iter()).filter(|(name, _)| {
            !(found.contains(*name) || is_printing(name) || name.starts_with(IN_STEP))
        });
        let new = others.filter(|(_, function)| function.instructions().any(leads));
        let new = Vec::from_iter(new.map(|(name, _)| name.clone()));
        if new.is_empty() {
            return found;
        }
        found.extend(new);
    }
}
