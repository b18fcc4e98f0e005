//! The CPU's back end: a lowered program to an image.
//!
//! 1. clang optimises one thread's code.
//! 2. [`vector`] makes lanes and scalar code of that, for the kernels that allow it.
//! 3. [`portable`] puts it in a loop or on fibers, for every kernel and any processor.
//! 4. [`link`] adds the table and the runtime, and checks that the image starts anywhere.
//!
//! Checked code is portable code, with a pass of `gpushim-check` on each side of the first step.

mod glibc;
mod link;
mod portable;
mod processor;
mod scope;
mod vector;

use crate::cache::Key;
use crate::compiler::Scope;
use crate::front::{Clang, Unit};
use crate::{Chip, Compiled, Compiler, Error};
use gpushim_bundle::{Cpu, Image, Source, Target};
use gpushim_lower::Program;
use processor::Processor;
use std::panic::resume_unwind;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("runtime/", $name)))),*] };
}

/// The C++ that goes into every image.
const RUNTIME: [(&str, &str); 12] = files![
    "autotuner.h",
    "fibers.h",
    "gpushim_cpu_image.h",
    "grid_barrier.h",
    "halves.h",
    "polling.h",
    "portable.h",
    "print.h",
    "processor.h",
    "runtime.h",
    "services.h",
    "tiles.h"
];

/// The lines that define the include tree's primitives. The checker must see where each value goes.
pub(crate) fn backend(is_checked: bool) -> String {
    let tiles = "#define __GPUSHIM_WHOLE_TILES 1\n".repeat((!is_checked).into());
    tiles + "#include <gpushim/backend/cpu.h>"
}

/// Code that needs no header of the machine, and no C++ library. A kernel may hand it a value
/// that it never set.
const RUNTIME_FLAGS: &str = "-std=c++17 -nostdlibinc -ffreestanding -fvisibility=hidden -fno-exceptions -fno-rtti \
    -fno-threadsafe-statics -fno-stack-protector -fwrapv -fno-strict-aliasing \
    -Xclang -no-enable-noundef-analysis";
/// Products have been fused already, in the same way for all of a kernel's entries.
const CODE_FLAGS: &str = "-w -fPIC -fno-plt -ffunction-sections -fdata-sections -ffp-contract=off";

/// One thread's code, optimised but scalar.
const ONE_THREAD: &str = "-O2 -fno-vectorize -fno-slp-vectorize";
/// What suits one thread, and harms lanes.
const UNWANTED: [&str; 10] = [
    // Only loops that unroll whole are unrolled, which turns small arrays into registers.
    "-unroll-runtime=false",
    "-unroll-allow-partial=false",
    // That takes in a thread's tile of 8 x 8 sums.
    "-unroll-threshold=300",
    // `#pragma unroll` is meant for a GPU's hundreds of registers. Here it mostly costs time to compile.
    "-pragma-unroll-threshold=600",
    // Twice as many 32-bit counters fit in a vector.
    "-indvars-widen-indvars=false",
    // `i < n` shows the second clang that `i + 1` cannot wrap, and `i != n` would not.
    "-disable-lftr",
    // These move code between the arms of a branch, and uniform values then seem to depend on it.
    "-simplifycfg-sink-common=false",
    "-jump-threading-threshold=0",
    "-enable-pre=false",
    "-enable-load-pre=false",
];

/// A finding shows the calls that were inlined, and hooks make each copy of a loop's body long.
const FOR_CHECKS: &str = "-fno-unroll-loops -mllvm -inline-threshold=500";

/// A unit, and the processor that it is for.
struct Build<'a> {
    unit: Unit<'a>,
    processor: Processor,
    is_checked: bool,
}

/// Compiles `source` for a processor, or finds the result in the cache. An image for a `chip` stays
/// here, and so needs lanes for this machine's instruction set only.
pub(crate) fn compile(
    compiler: &Compiler,
    source: &Source,
    cpu: &Cpu,
    chip: Option<&Chip>,
) -> Result<Compiled, Error> {
    let processor = Processor::named(&cpu.arch)?;
    // A finding needs its line, and the checker needs variables in registers.
    let with_lines = cpu
        .checked
        .then(|| source.clone().line_info(true).debug(false));
    let source = with_lines.as_ref().unwrap_or(source);
    let choice = match cpu.checked {
        true => vector::Choice::Portable("it is checked code".into()),
        false => vector::Choice::new(&compiler.machine, processor, source)?,
    };
    let only = vector::own_simd(&compiler.machine).filter(|_| chip.is_some());
    let scope = (chip.filter(|_| !cpu.checked)).map_or(&Scope::All, |chip| &chip.scope);
    let clang = Clang::find(compiler)?;
    let key = clang
        .identify(Key::new("cpu"))
        .with((processor, &choice, only, scope, gpushim_lanes::FINGERPRINT))
        .with(cpu.checked.then_some(gpushim_check::FINGERPRINT));
    compiler.store.get_or_compile(&key, source, || {
        let build = Build {
            unit: Unit {
                describes_variables: source.debug,
                ..Unit::new(&clang, source)?
            },
            processor,
            is_checked: cpu.checked,
        };
        let translated = build.unit.translate(&backend(cpu.checked))?;
        let deferred = match scope {
            Scope::Asked => scope::defer(&build.unit, &translated)?,
            _ => None,
        };
        let mut lowered = build.unit.lower_kernels(translated, |kernel| {
            scope::includes(scope, deferred.as_ref(), &kernel.symbol)
        })?;
        let program = &mut lowered.program;
        gpushim_lower::cpu::retarget(program)?;
        if source.debug {
            gpushim_lower::cpu::keep_as_written(&mut program.module)
                .map_err(gpushim_lower::Error::from)?;
        }
        if cpu.checked {
            gpushim_check::prepare(&mut program.module).map_err(gpushim_lower::Error::from)?;
        }
        build.unit.optimise(program, &mut build.optimiser())?;
        gpushim_lower::cpu::finish(program)?;

        let checker = gpushim_check::RUNTIME.into_iter().filter(|_| cpu.checked);
        for (name, text) in RUNTIME.into_iter().chain(checker) {
            build.unit.stage.write(name, text)?;
        }
        let text = program.module.to_string();
        let lanes = gpushim_lanes::Module::new(&text).with_lines(&program.module);
        let plans = choice.plan(program, &lanes);
        let has_vector = Vec::from_iter(plans.iter().map(Result::is_ok));
        let (portable, vector) = thread::scope(|scope| {
            let portable = scope.spawn(|| portable::compile(&build, program, &has_vector));
            let vector = vector::compile(&build, program, &lanes, &plans, only);
            (joined(portable), vector)
        });
        let code = link::link(&build, &lowered, &portable?, &vector)?;
        let image = Image::new(Target::Cpu(cpu.clone()), code)?;
        Ok(Compiled {
            deferred,
            ..Compiled::new(image, lowered.included, lowered.log)
        })
    })
}

impl Build<'_> {
    /// A command that makes code for every processor of the kind.
    fn command(&self, flags: &str) -> Command {
        let mut command = self.unit.clang.command();
        if self.processor.name() != std::env::consts::ARCH {
            command.arg(format!("--target={}-linux-gnu", self.processor.name()));
        }
        let all = [self.processor.flags(), CODE_FLAGS, flags];
        command.args(all.into_iter().flat_map(str::split_whitespace));
        command
    }

    fn optimiser(&self) -> Command {
        let mut command = self.command(ONE_THREAD);
        command.args((self.processor == Processor::X86_64).then_some("-march=x86-64-v3"));
        command.args(FOR_CHECKS.split(' ').filter(|_| self.is_checked));
        command.args(UNWANTED.iter().flat_map(|&option| ["-mllvm", option]));
        command
    }
}

/// The symbol of one of a kernel's entries. Debuggers and profilers show it as the kernel's name,
/// and the rest as a suffix.
fn entry_symbol(program: &Program, number: usize, variant: &str) -> String {
    let is_odd = |letter: char| !letter.is_ascii_alphanumeric();
    let name = program.kernels[number].symbol.replace(is_odd, "_");
    format!("{name}.{variant}.{number}")
}

/// Does the jobs on all cores, and gives their results in order.
pub(crate) fn in_parallel<Job: Sync, Done: Send>(
    jobs: &[Job],
    work: impl Fn(&Job) -> Done + Sync,
) -> Vec<Done> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, work(jobs.get(index)?)))
    };
    let mut done: Vec<_> = thread::scope(|scope| {
        let start = |_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(take)));
        let workers = Vec::from_iter((0..cores.min(jobs.len())).map(start));
        workers.into_iter().flat_map(joined).collect()
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// An object file that clang wrote cannot be read.
fn unreadable(error: object::Error) -> Error {
    std::io::Error::other(format!("clang's output is not ELF: {error}")).into()
}
