//! What the front end works on when that is not a source by itself.

use super::Clang;
use crate::Error;
use crate::stage::Stage;
use gpushim_ir::{replace_tokens, tokens};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::Arc;

const FROM_IR: &str = "--target=nvptx64-nvidia-cuda --cuda-path=/dev/null -nogpulib -w -x ir";

/// What all of clang's passes over a file agree on.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Reading {
    /// The lines between the prelude and the source.
    pub start: String,
    pub standard: u32,
    pub arguments: Vec<OsString>,
    pub is_relocatable: bool,
}

/// What the front end works on, in place of a source by itself.
#[derive(Debug, Hash)]
pub(crate) enum Input {
    File(Reading),
    /// The bitcode of several files.
    Parts(Vec<Vec<u8>>),
    /// What clang made of the source before.
    Ir(Arc<str>),
}

/// A command that links the parts. clang has LLVM's linker in it, so no other tool is needed.
pub(crate) fn linking(clang: &Clang, stage: &Stage, parts: &[Vec<u8>]) -> io::Result<Command> {
    let mut command = clang.command();
    command.args(FROM_IR.split(' '));
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]);
        }
        command.arg(stage.write(format!("part{index}.bc"), part)?);
    }
    Ok(command)
}

/// Makes a part of a file's IR.
pub(crate) fn part(clang: &Clang, stage: &Stage, ir: &str, flags: &str) -> Result<Vec<u8>, Error> {
    // Files with and without fast math must link.
    let ir = join_statics(ir).replace("i32 4, !\"nvvm-reflect-ftz", "i32 7, !\"nvvm-reflect-ftz");
    stage.write("part.ll", ir)?;
    let flags = [FROM_IR, flags, "-c -emit-llvm part.ll -o part.bc"];
    clang.run(
        clang
            .command()
            .args(flags.iter().flat_map(|line| line.split(' '))),
        stage,
    )?;
    Ok(std::fs::read(stage.path("part.bc"))?)
}

/// clang renames a static variable once it sees that the host uses it, and leaves the kernels that
/// came earlier with the old name.
fn join_statics(ir: &str) -> String {
    let variables = ir.lines().filter(|line| line.starts_with('@'));
    let names = variables.filter_map(|line| tokens(line).next());
    let renamed = names.filter_map(|name| Some((name.split_once("__static__")?.0, name)));
    let renamed: HashMap<_, _> = renamed.collect();
    let mut text = String::with_capacity(ir.len());
    for line in ir.lines() {
        match line.split_once(" = ") {
            Some((name, _)) if renamed.contains_key(name) => {}
            _ if renamed.is_empty() || !line.contains('@') => text += line,
            _ => text += &replace_tokens(line, |token| renamed.get(token).map(|&new| new.into())),
        }
        text.push('\n');
    }
    text
}
