//! The passes over one file of a whole CUDA program, which `gpushim cc` puts together. Only that
//! command may count on this module.
//!
//! The host pass comes first. It settles how the file is read, and every device pass then reads it
//! in the same way, with the same clang. That is why a kernel has one symbol in all of them, even
//! if it is static or takes a lambda.
//!
//! With separate compilation, a device pass stops at bitcode. Linking bitcode needs no vendor's
//! linker, works for PTX too, and lets a call between files be inlined.

use crate::cache::Key;
use crate::compiler::on_large_stack;
use crate::cpu::in_parallel;
use crate::front::{self, Clang, Input, Reading, Unit};
use crate::{Compiled, Compiler, Error, nvidia, stage};
use gpushim_bundle::{Bundle, Contents, Image, Kernel, Source, Target};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use front::include_option;

/// A `.cu` file, and how a build wants it read.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// Where it is.
    pub path: PathBuf,
    /// The macros, include folders and options. Its text goes before the file's.
    pub settings: Source,
    /// Folders that are searched after the others, and whose headers get no warnings.
    pub system_dirs: Vec<PathBuf>,
    /// Macros that nvcc defines by itself, as name and value.
    pub predefined: Vec<(String, String)>,
    /// Whether it asks for a standard before C++17. It is then read as C++14, if that works.
    pub is_old: bool,
    /// With separate compilation, what tells this file's static symbols from another's.
    pub unit: Option<String>,
}

/// What the host pass made of a file.
#[derive(Debug)]
pub struct HostCode {
    /// LLVM IR that no pass has touched, or with `-E` the preprocessed text.
    pub text: Vec<u8>,
    /// The files that were read.
    pub included: Vec<PathBuf>,
    /// The warnings, for device functions too.
    pub log: String,
    pub(crate) source: Source,
    pub(crate) reading: Reading,
}

/// The device symbols that host code registers.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Symbols {
    /// Its kernels.
    pub kernels: Vec<String>,
    /// Its variables.
    pub variables: Vec<String>,
    /// Those of them that are `__managed__`.
    pub managed: Vec<String>,
}

impl Symbols {
    /// Whether the host asks nothing of a device.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.variables.is_empty()
    }
}

/// The images to make.
pub struct DeviceCode<'a> {
    /// What each must have.
    pub symbols: &'a Symbols,
    /// What they are for.
    pub targets: &'a [Target],
    /// Options for ptxas.
    pub ptxas: &'a [String],
}

/// A target's image. Targets that share a pass share its error.
pub type Outcome = Result<Compiled, Arc<Error>>;

/// The line that includes a file.
pub fn include_line(path: &Path) -> Result<String, Error> {
    match path
        .to_str()
        .filter(|path| !path.contains(['"', '\n', '\r']))
    {
        Some(path) => Ok(format!("#include \"{path}\"\n")),
        None => Err(Error::Unsupported(format!("no #include can name {path:?}"))),
    }
}

impl Compiler {
    /// Reads a file as the host sees it. `options` go to clang, and hold `-MD` or `-MMD`.
    pub fn host_pass(&self, file: &File, options: &[OsString]) -> Result<HostCode, Error> {
        front::host::compile(&Clang::find(self)?, file, options)
    }

    /// Turns the host pass's IR, or any other, into an object file.
    pub fn host_object(&self, ir: &str, options: &[OsString]) -> Result<Vec<u8>, Error> {
        front::host::object(&Clang::find(self)?, ir, options)
    }

    /// Compiles the same file for each target. With separate compilation, an image's code is a
    /// part for [`device_link`](Self::device_link).
    pub fn device_pass(&self, host: &HostCode, code: &DeviceCode) -> Vec<Outcome> {
        let compiler = self.working_on(Input::File(host.reading.clone()));
        let is_part = host.reading.is_relocatable;
        let outcomes = each_pass(code, |target| match target {
            Target::Compute(sm) => nvidia::program::compile(&compiler, host, code.symbols, *sm),
            _ if is_part => compiler.part(&host.source, target),
            _ => compiler.compile(&host.source, target),
        });
        match is_part {
            true => outcomes,
            false => self.finish(outcomes, &host.source, code),
        }
    }

    /// Links several files' parts for each target. Of `settings`, only the options count.
    pub fn device_link(
        &self,
        files: &[Bundle],
        settings: &Source,
        code: &DeviceCode,
    ) -> Vec<Outcome> {
        let outcomes = each_pass(code, |target| {
            let part = |file: &Bundle| {
                let found = file
                    .images
                    .iter()
                    .find(|image| pass_of(&image.target) == *target);
                found.map(|image| image.code.to_vec())
            };
            let compiler = self.working_on(Input::Parts(files.iter().filter_map(part).collect()));
            match target {
                Target::Compute(sm) => {
                    nvidia::program::link(&compiler, settings, code.symbols, *sm)
                }
                _ => compiler.compile(settings, target),
            }
        });
        self.finish(outcomes, settings, code)
    }

    /// Makes NVIDIA's machine code, and checks that no launch will miss its kernel.
    fn finish(&self, outcomes: Vec<Outcome>, settings: &Source, code: &DeviceCode) -> Vec<Outcome> {
        in_parallel(&outcomes, |outcome| {
            let compiled = outcome.clone()?;
            let present =
                HashSet::<_>::from_iter(compiled.image.contents.kernels.iter().map(|k| &k.symbol));
            if let Some(missing) = code
                .symbols
                .kernels
                .iter()
                .find(|symbol| !present.contains(symbol))
            {
                let log = format!(
                    "error: the host launches `{}`, which the device's code lacks; \
                     a kernel and its types must not depend on `__CUDA_ARCH__`",
                    Kernel::new(missing).signature()
                );
                let compiler = "gpushim".into();
                return Err(Error::Rejected { compiler, log }.into());
            }
            Ok(match compiled.image.target {
                Target::Sm(sm) => {
                    nvidia::program::assemble(self, compiled, settings, sm, code.ptxas)?
                }
                _ => compiled,
            })
        })
    }

    fn working_on(&self, input: Input) -> Self {
        Self {
            input: Some(Arc::new(input)),
            ..self.clone()
        }
    }

    fn part(&self, source: &Source, target: &Target) -> Result<Compiled, Error> {
        let clang = Clang::find(self)?;
        let backend = match target {
            Target::Gfx(gfx) => crate::amd::backend(gfx, crate::amd::asks_for_native_warp(source)),
            _ => crate::cpu::backend(matches!(target, Target::Cpu(cpu) if cpu.checked)),
        };
        let key = clang.identify(Key::new("part")).with(target);
        self.store.get_or_compile(&key, source, || {
            let unit = Unit {
                describes_variables: source.debug
                    && matches!(target, Target::Cpu(cpu) if !cpu.checked),
                ..Unit::new(&clang, source)?
            };
            let bitcode = unit.bitcode(&backend)?;
            let image = Image::from_parts(target.clone(), bitcode, Contents::default());
            let read = stage::prerequisites(&std::fs::read(unit.stage.path("source.d"))?);
            let included = unit.stage.users_files(read, &[]);
            Ok(Compiled::new(image, included, String::new()))
        })
    }
}

/// NVIDIA's machine code starts as PTX for the same chip.
fn pass_of(target: &Target) -> Target {
    match *target {
        Target::Sm(sm) => Target::Compute(sm),
        _ => target.clone(),
    }
}

/// Does each pass once, side by side, and gives each target the outcome of its own.
fn each_pass(
    code: &DeviceCode,
    work: impl Fn(&Target) -> Result<Compiled, Error> + Sync,
) -> Vec<Outcome> {
    let mut seen = HashSet::new();
    let passes = Vec::from_iter(
        code.targets
            .iter()
            .map(pass_of)
            .filter(|pass| seen.insert(pass.clone())),
    );
    let outcomes = in_parallel(&passes, |target| {
        let outcome = match target {
            Target::Gfx(_) if !code.symbols.managed.is_empty() => Err(Error::Unsupported(
                "`__managed__` variables do not work on AMD; use `cudaMallocManaged`".into(),
            )),
            _ => on_large_stack(|| work(target)),
        };
        outcome.map_err(Arc::new)
    });
    let outcomes = std::collections::HashMap::<_, _>::from_iter(passes.iter().zip(outcomes));
    let own = |target: &Target| {
        let mut compiled = outcomes[&pass_of(target)].clone()?;
        compiled.image.target = target.clone();
        Ok(compiled)
    };
    code.targets.iter().map(own).collect()
}
