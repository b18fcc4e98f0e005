//! The host's side of a file: clang in CUDA's host mode, over the same include tree.

use super::mend::{self, Step};
use super::{
    Clang, LANGUAGE, LENIENT, Reading, VERSION, include_option, needs_alignas, write_tree,
};
use crate::Error;
use crate::program::{File, HostCode, include_line};
use crate::refusals::Refusals;
use crate::stage::{self, Stage};
use gpushim_bundle::Source;
use std::ffi::OsString;
use std::fs;

const FLAGS: &[&str] = &[
    "--cuda-host-only --no-offload-new-driver -S -emit-llvm -Xclang -disable-llvm-passes",
    // clang registers kernels only if it has a binary for them. The caller puts in the real one.
    "-Xclang -fcuda-include-gpubinary -Xclang /dev/null",
    // A program mostly works under nvcc if it overflows an integer, puns a pointer, passes on what
    // it never set or falls off a function's end. clang would make more of each than g++ does.
    "-fwrapv -fno-strict-aliasing -Xclang -no-enable-noundef-analysis -fno-strict-return",
];

/// A build's options for the host are written for g++, and some are for linking.
const FOR_GCC: [&str; 3] = [
    "-Qunused-arguments",
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
];

/// Programs and CMake test for nvcc. CCCL would then use what only nvcc has, so it decides first.
/// It also puts the list of architectures into its symbols, which all passes must spell alike.
const AS_NVCC: &str = "#undef __CUDA_ARCH_LIST__\n#if __has_include(<cuda/std/__cccl/compiler.h>)\n\
    #include <cuda/std/__cccl/compiler.h>\n#endif\n#define __NVCC__ 1\n";

/// A program may count on `uint64_t` with no include, or declare it for itself.
const HEADERS: [&str; 2] = ["gpushim/hosted.h", "cuda_runtime.h"];

pub(crate) fn compile(clang: &Clang, file: &File, options: &[OsString]) -> Result<HostCode, Error> {
    let source = whole_source(file)?;
    source.validate()?;
    let stage = Stage::new()?;
    let tree = write_tree(&stage)?;
    let mut arguments = vec![OsString::from("-fgnu-keywords")];
    // With this release, `<<< >>>` pushes a configuration, and a stub calls `cudaLaunchKernel`.
    arguments.extend(["-Xclang", "-target-sdk-version=11.8"].map(Into::into));
    if let Some(unit) = &file.unit {
        // clang's driver passes the name on in a device pass, and drops it in the host's.
        let flags = format!("-fgpu-rdc -cuid={unit} -Xclang -cuid={unit}");
        arguments.extend(flags.split(' ').map(Into::into));
    }
    let command = |standard: u32| {
        let mut command = clang.command();
        command.current_dir(".");
        let flags = [LANGUAGE]
            .into_iter()
            .chain(LENIENT)
            .chain(FLAGS.iter().copied());
        command.args(flags.flat_map(|line| line.split(' ')));
        command.args(&arguments).args(stage::settings(&source));
        command
            .arg(format!("-std=c++{standard}"))
            .arg("-isystem")
            .arg(&tree);
        for folder in &file.settings.include_dirs {
            command.arg(include_option(folder, "-I")).arg(folder);
        }
        for folder in &file.system_dirs {
            command.arg(include_option(folder, "-isystem")).arg(folder);
        }
        command.args(options).args(FOR_GCC);
        command
    };
    let read = |standard: u32, start: String| {
        let prelude = format!("{VERSION}#include <gpushim/prelude.h>\n{start}");
        let first = stage.write("start.h", stage::wrap(&prelude, &file.settings, ""))?;
        let log = mend::reading(&stage, |step| {
            let mut command = command(standard);
            let (list, output) = match step {
                Step::Compile => ("host.d", "host.ll"),
                Step::Preprocess => ("host.d", mend::FILE),
                Step::CompileMended => ("unused.d", "host.ll"),
            };
            command
                .arg("-MF")
                .arg(stage.path(list))
                .arg("-o")
                .arg(stage.path(output));
            match step {
                Step::Compile => command.arg("-include").args([&first, &file.path]),
                Step::Preprocess => command.args(["-E", "-include"]).args([&first, &file.path]),
                Step::CompileMended => command.arg(stage.path(mend::FILE)),
            };
            clang.run(&mut command, &stage)
        });
        log.map(|log| (standard, start, log))
    };
    let define =
        |(name, value): &(String, String)| format!("#undef {name}\n#define {name} {value}\n");
    let macros = String::from_iter(file.predefined.iter().map(define));
    let mut refusals = Refusals::default();
    let attempt = |(standard, header)| {
        let start = format!("#include <{header}>\n{macros}{AS_NVCC}");
        refusals.note(match read(standard, start.clone()) {
            Err(error) if needs_alignas(&error) => {
                read(standard, start + "#include <gpushim/alignas.h>\n")
            }
            outcome => outcome,
        })
    };
    let standards = file
        .is_old
        .then_some(14)
        .into_iter()
        .chain([source.standard]);
    let mut ways = standards.flat_map(|standard| HEADERS.map(|header| (standard, header)));
    let outcome = ways.find_map(attempt);
    let (standard, start, log) = outcome.unwrap_or_else(|| Err(refusals.into_error("")))?;

    let mut included = stage::prerequisites(&fs::read(stage.path("host.d"))?);
    included.retain(|path| !path.starts_with(stage.root()));
    arguments.extend(as_given(file)?.map(Into::into));
    Ok(HostCode {
        text: fs::read(stage.path("host.ll"))?,
        included,
        log,
        source,
        reading: Reading {
            start,
            standard,
            arguments,
            is_relocatable: file.unit.is_some(),
        },
    })
}

/// The file as a device pass takes it: included, so that it finds what lies beside it. No folder is
/// a system's there, since the cache must learn of every header.
fn whole_source(file: &File) -> Result<Source, Error> {
    let mut source = file.settings.clone();
    let include = include_line(&std::path::absolute(&file.path)?)?;
    source.text = format!(
        "{}{}{include}",
        stage::first_line("<command line>"),
        source.text
    );
    source.name = file.path.to_string_lossy().into();
    source.include_dirs.extend_from_slice(&file.system_dirs);
    Ok(source)
}

/// The option that gives `__FILE__` the same value in a device pass, which gets a whole path.
fn as_given(file: &File) -> Result<Option<String>, Error> {
    let folder = std::env::current_dir()?;
    Ok(file
        .path
        .is_relative()
        .then(|| format!("-fmacro-prefix-map={}/=", folder.display())))
}

pub(crate) fn object(clang: &Clang, ir: &str, options: &[OsString]) -> Result<Vec<u8>, Error> {
    let stage = Stage::new()?;
    let mut command = clang.command();
    command.current_dir(".").args(options).args(FOR_GCC);
    command.args(["-Wno-override-module", "-c", "-x", "ir"]);
    command.arg(stage.write("host.ll", ir)?);
    clang.run(command.arg("-o").arg(stage.path("host.o")), &stage)?;
    Ok(fs::read(stage.path("host.o"))?)
}
