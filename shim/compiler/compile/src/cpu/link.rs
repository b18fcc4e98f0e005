//! The last step: the table, the manifest and the runtime, linked with the kernels into an image.

use super::portable::{self, Portable};
use super::vector::Vector;
use super::{Build, RUNTIME_FLAGS, glibc, unreadable};
use crate::Error;
use crate::front::Lowered;
use crate::front::zig::Zig;
use gpushim_lower::Program;
use gpushim_lower::cpu::Style;
use serde_json::json;
use std::fmt::Write;

const FORMAT_VERSION: u32 = 1;

/// Only the C library, and only what is used of it. One segment less makes loading quicker.
const LINK_FLAGS: &str = "--as-needed,--gc-sections,--build-id=none,-z,defs,-z,noexecstack,\
    -z,noseparate-code,--version-script=exports";
/// What clang or the linker says when a part of the toolchain is missing.
const NO_LINKER: [&str; 3] = [
    "unable to execute",
    "unrecognised emulation",
    "cannot find -l",
];

pub fn link(
    build: &Build,
    lowered: &Lowered,
    portable: &Portable,
    vector: &Vector,
) -> Result<Vec<u8>, Error> {
    let unit = &build.unit;
    unit.stage
        .write("manifest.json", manifest(build, lowered, portable, vector))?;
    let mut table = table(&lowered.program, portable, vector, unit.source.fast_math);
    table += &tile_products(&lowered.program);
    table.extend(build.is_checked.then_some("#include \"checker.h\"\n"));
    unit.stage.write("table.cpp", table)?;
    // lld refuses to export what is not there.
    let check = if build.is_checked {
        "gpushim_cpu_check;"
    } else {
        ""
    };
    let exports = format!("{{ global: gpushim_cpu_image; {check} local: *; }};");
    unit.stage.write("exports", exports)?;
    run_linker(build, vector).map_err(|error| match error {
        Error::Rejected { log, .. } if NO_LINKER.iter().any(|sign| log.contains(sign)) => {
            let arch = build.processor.name();
            let package = match arch == std::env::consts::ARCH {
                true => "gcc".into(),
                false => format!("gcc-{}-linux-gnu", arch.replace('_', "-")),
            };
            Error::MissingTool(format!(
                "clang found no linker and C library for {arch}; `apt install {package}`\n{log}"
            ))
        }
        other => other,
    })?;
    let image = std::fs::read(unit.stage.path("image.so"))?;
    match glibc::first_too_new(&image).map_err(unreadable)? {
        Some(symbol) => Err(unit.clang.rejected(format!(
            "the image needs `{symbol}`, and a CPU image must start with glibc 2.28"
        ))),
        None => Ok(image),
    }
}

fn run_linker(build: &Build, vector: &Vector) -> Result<String, Error> {
    let unit = &build.unit;
    let strip = (!unit.source.has_lines()).then_some("--strip-debug");
    let flags = Vec::from_iter(LINK_FLAGS.split(',').chain(strip));
    let mut command = build.command(RUNTIME_FLAGS);
    command.args([if build.is_checked { "-O2" } else { "-O1" }, "table.cpp"]);
    let Some(zig) = unit.clang.zig() else {
        command.args(["-o", "image.so", portable::OBJECT]);
        command
            .args(&vector.objects)
            .arg(format!("-Wl,{}", flags.join(",")));
        return unit.run(command.args(["-shared", "-nostdlib", "-lm", "-lc", "-lgcc"]));
    };
    unit.run(command.arg("-c"))?;
    let mut linker = zig.linker();
    linker.args(["table.o", "-o", "image.so", portable::OBJECT]);
    linker.args(&vector.objects).args(flags);
    (unit.clang).run_tool(linker.args(Zig::c_library()?), &unit.stage)
}

fn manifest(build: &Build, lowered: &Lowered, portable: &Portable, vector: &Vector) -> String {
    let Lowered { program, names, .. } = lowered;
    let kernels = program.kernels.iter().enumerate().map(|(number, kernel)| {
        let (compiler, reason) = match &vector.kernels[number] {
            Ok(entries) => ("vector", entries.description.clone()),
            Err(why) => ("portable", format!("{}; no lanes, because {why}", portable.entries[number].describe())),
        };
        tracing::debug!("{}: {compiler} ({reason})", kernel.symbol);
        let sizes = kernel.parameters.iter().map(|&size| size as usize);
        json!({
            "symbol": kernel.symbol,
            "names": names.get(&kernel.symbol).cloned().unwrap_or_default(),
            "parameters": gpushim_bundle::Kernel::new(&kernel.typed_symbol).with_sizes(sizes).parameters,
            "static_shared": kernel.static_shared,
            "max_threads": kernel.max_threads,
            "compiler": compiler,
            "reason": reason,
        })
    });
    let globals = (program.variables.iter()).map(|v| json!({ "symbol": v.symbol, "size": v.size }));
    json!({
        "version": FORMAT_VERSION,
        "arch": build.processor.name().to_owned() + if build.is_checked { "+check" } else { "" },
        "kernels": kernels.collect::<Vec<_>>(),
        "globals": globals.collect::<Vec<_>>(),
    })
    .to_string()
}

/// The C++ of `gpushim_cpu_image`. Each array ends in a spare item, so that none is empty.
fn table(program: &Program, portable: &Portable, vector: &Vector, fast_math: bool) -> String {
    let [mut declarations, mut kernels, mut globals] = [const { String::new() }; 3];
    for (number, (kernel, entry)) in program.kernels.iter().zip(&portable.entries).enumerate() {
        let loops = [Some(&entry.symbol), entry.avx2.as_ref()].map(|symbol| ("void", symbol));
        let lanes = [0, 1, 2].map(|variant| {
            let entries = vector.kernels[number].as_ref().ok();
            (
                "int",
                entries.and_then(|entries| entries.symbols[variant].as_ref()),
            )
        });
        let mut entries = String::new();
        for (slot, (result, symbol)) in loops.into_iter().chain(lanes).enumerate() {
            let name = format!("entry_{number}_{slot}");
            declarations.extend(symbol.map(|symbol| {
                format!("{result} {name}(const gpushim_cpu_call*) asm(\"{symbol}\");\n")
            }));
            let _ = write!(entries, "{}, ", symbol.map_or("nullptr", |_| &name));
        }
        let sizes = String::from_iter(kernel.parameters.iter().map(|size| format!("{size}, ")));
        let _ = writeln!(
            declarations,
            "static gpushim_cpu_tuning tuning_{number};\n\
             const gpushim_cpu_code code_{number} = {{{entries}{}, &tuning_{number}, {}, {}}};\n\
             const uint32_t sizes_{number}[] = {{{sizes}0}};",
            entry.habits.style != Style::Loop,
            if entry.habits.has_dynamic_shared {
                "gpushim_cpu_dynamic_shared"
            } else {
                "nullptr"
            },
            fast_math && !kernel.needs_subnormals && !entry.habits.has_doubles
        );
        let (symbol, count, shared) = (
            quoted(&kernel.symbol),
            kernel.parameters.len(),
            kernel.static_shared,
        );
        let _ = writeln!(
            kernels,
            "{{{symbol}, sizes_{number}, {count}, {shared}, &code_{number}}},"
        );
    }
    for variable in &program.variables {
        let (symbol, storage, size) = (quoted(&variable.symbol), &variable.storage, variable.size);
        let _ = writeln!(declarations, "extern char {storage}[];");
        let _ = writeln!(globals, "{{{symbol}, {storage}, {size}}},");
    }
    let may_wait = (portable.entries.iter()).map(|entry| format!("{}, ", entry.habits.may_wait));
    format!(
        r#"#define GPUSHIM_STACK_BYTES {stack_bytes}
#define GPUSHIM_CHECKED_STACKS {checked}
#include "runtime.h"
{declarations}
const gpushim_cpu_kernel kernels[] = {{{kernels}{{}}}};
const gpushim_cpu_global globals[] = {{{globals}{{}}}};
const uint8_t may_wait[] = {{{may_wait}0}};
extern "C" __attribute__((visibility("default"))) const struct gpushim_cpu_image gpushim_cpu_image = {{
    GPUSHIM_CPU_VERSION, sizeof gpushim_cpu_image, {kernel_count}, {global_count}, kernels, globals, run,
    may_wait, &waiters, run_cooperative, abandon, &gpushim::chosen_output}};
__asm__(".pushsection .gpushim, \"\"\n.incbin \"manifest.json\"\n.popsection");
"#,
        stack_bytes = portable.stack_bytes,
        may_wait = String::from_iter(may_wait),
        checked = portable.may_recurse,
        kernel_count = program.kernels.len(),
        global_count = program.variables.len(),
    )
}

/// Defines each form of `mma` that the program calls. A symbol ends in the form's parameters.
fn tile_products(program: &Program) -> String {
    let define = |symbol: &String| {
        let form = symbol
            .strip_prefix("gpushim_cpu_product_")?
            .replace('_', ", ");
        Some(format!(
            "#include \"tiles.h\"\n\
             extern \"C\" void {symbol}() {{ using namespace gpushim::tiles; product<{form}>(); }}\n"
        ))
    };
    program.module.functions.keys().filter_map(define).collect()
}

/// `text` as a string literal of C++.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        String::from_iter(text.bytes().map(|byte| format!("\\{byte:03o}")))
    )
}
