//! What each pass makes of a small piece of IR. No clang runs: the text stands for its output.

mod cpu;
mod entries;
mod fuse;
mod groups;
mod library;
mod neutral;
mod numbers;
mod portable;
mod problems;
mod threads;

use gpushim_ir::Module;
use gpushim_lower::{Error, Program};

/// Line 7 of `a.cu` is `!dbg !3`, and line 9 is `!dbg !4`.
const LINES: &str = r#"
    !1 = !DIFile(filename: "a.cu", directory: "")
    !2 = distinct !DISubprogram(name: "k", file: !1, line: 1)
    !3 = !DILocation(line: 7, scope: !2)
    !4 = !DILocation(line: 9, scope: !2)"#;

fn parsed(text: &str) -> Module {
    Module::parse(&Vec::from_iter(text.lines().map(str::trim)).join("\n")).unwrap()
}

fn kernel(name: &str, body: &str) -> String {
    function(name, body).replace("define", "define ptx_kernel")
}

fn function(name: &str, body: &str) -> String {
    format!("define void @{name}(ptr %p, i32 %n) {{\nentry:\n{body}\nret void\n}}\n")
}

fn call(name: &str) -> String {
    format!("call void @{name}(ptr %p, i32 %n)\n")
}

/// A `__shared__` variable or the like, as code names it.
fn address(space: u32, name: &str) -> String {
    format!("ptr addrspacecast (ptr addrspace({space}) @{name} to ptr)")
}

fn try_lowered(text: &str) -> Result<Program, Error> {
    Program::new(
        parsed(text),
        |_| true,
        |library| panic!("no library is needed:\n{library}"),
    )
}

fn lowered(text: &str) -> Program {
    try_lowered(text).unwrap()
}

/// Finishes a program as if the optimiser had changed nothing.
fn finished(mut program: Program) -> Result<Program, String> {
    let text = program.for_optimiser(true);
    program.finish(&text).map_err(|error| error.to_string())?;
    Ok(program)
}

fn for_cpu(text: &str) -> Result<Program, String> {
    let mut program = lowered(text);
    gpushim_lower::cpu::retarget(&mut program).unwrap();
    let mut program = finished(program)?;
    gpushim_lower::cpu::finish(&mut program).map_err(|error| error.to_string())?;
    Ok(program)
}

/// A function's instructions, one a line.
fn code(module: &Module, name: &str) -> String {
    let lines = module.functions[name].instructions();
    Vec::from_iter(lines.map(ToString::to_string)).join("\n")
}

/// `text` holds all of `parts`, in this order.
#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("no {part:?} in\n{text}")).1;
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in\n{text}");
    }
}
