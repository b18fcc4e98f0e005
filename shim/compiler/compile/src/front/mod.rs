//! The front end of the CPU and of AMD: clang reads CUDA, over the include tree, and what it makes
//! is lowered to a [`Program`] that knows of no target.

mod clang;
#[cfg(feature = "program")]
pub(crate) mod host;
mod input;
pub(crate) mod mend;
pub(crate) mod zig;

pub(crate) use clang::Clang;
pub(crate) use input::{Input, Reading, linking, part};

use crate::refusals::Refusals;
use crate::stage::{self, Stage};
use crate::{Error, instances};
use gpushim_bundle::Source;
use gpushim_ir::{Module, symbol_name, tokens};
use gpushim_lower::{Kernel, Program};
use mend::Step;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// CUDA, which no toolkit on the machine may change the reading of.
const LANGUAGE: &str = "-x cuda -nocudainc -nocudalib --offload-arch=sm_80 --cuda-path=/dev/null";

/// For the device, to IR that no pass has touched.
const FLAGS: &[&str] = &[
    LANGUAGE,
    "--cuda-device-only --cuda-feature=+ptx80",
    "-S -emit-llvm -O2 -Xclang -disable-llvm-passes -fno-discard-value-names",
    NVIDIAS_MEANING,
    // This makes clang note each function's type, which an `extern "C"` kernel's symbol lacks.
    "-Xclang -fsanitize=cfi-icall -Xclang -fsanitize-trap=cfi-icall",
];

/// From such IR to more of it.
const UNTOUCHED: &str = "-march=sm_80 -O2 -Xclang -disable-llvm-passes -fno-discard-value-names";

/// What nvcc lets pass.
pub(crate) const LENIENT: [&str; 5] = [
    "-Wno-narrowing -Wno-register -Wno-unknown-cuda-version -Wno-unknown-attributes",
    "-Wno-unknown-warning-option -Wno-reserved-user-defined-literal -Wno-invalid-constexpr",
    "-Wno-enum-constexpr-conversion -Wno-missing-template-arg-list-after-template-kw",
    "-Wno-dynamic-exception-spec -Wno-non-pod-varargs -Wno-address-of-temporary",
    // Host code may name a device function under `#ifdef __CUDA_ARCH__`, and traits take `...`.
    "-fgpu-defer-diag -Xclang -fcuda-allow-variadic-functions",
];

/// As with nvcc, integers wrap, any pointer may alias any other, and math sets no `errno`. And a
/// thread may pass on a value that it never set, as in `if (leader) x = ...; __shfl_sync(m, x,
/// leader)`, or return none: clang would otherwise conclude that every thread is the leader.
pub(crate) const NVIDIAS_MEANING: &str = "-fsigned-char -fwrapv -fno-strict-aliasing \
    -fno-math-errno -Xclang -no-enable-noundef-analysis -fno-strict-return";

/// The release of CUDA that the include tree follows.
const VERSION: &str = "#define __CUDACC__ 1\n\
    #define __CUDACC_VER_MAJOR__ 12\n#define __CUDACC_VER_MINOR__ 8\n#define __CUDACC_VER_BUILD__ 0\n";
pub(crate) const DEFAULT_ARCH: u32 = 800;

/// One source on its way to one image.
pub(crate) struct Unit<'a> {
    pub clang: &'a Clang,
    pub source: &'a Source,
    pub stage: Stage,
    /// Whether the IR describes variables and types, and not only lines.
    pub describes_variables: bool,
}

/// What clang makes of a source.
pub(crate) struct Translated {
    pub ir: Arc<str>,
    pub module: Module,
    /// As in [`Lowered`].
    pub names: HashMap<String, Vec<String>>,
    prelude: String,
    tree: PathBuf,
    log: String,
}

/// What the front end makes of a source.
pub(crate) struct Lowered {
    pub program: Program,
    /// For a kernel's symbol, the names by which the source asked for it.
    pub names: HashMap<String, Vec<String>>,
    /// The user's files that clang read.
    pub included: Vec<PathBuf>,
    /// Its warnings.
    pub log: String,
}

impl<'a> Unit<'a> {
    pub fn new(clang: &'a Clang, source: &'a Source) -> Result<Self, Error> {
        let stage = Stage::new()?;
        Ok(Self {
            clang,
            source,
            stage,
            describes_variables: false,
        })
    }

    /// `backend` is the lines that define the primitives, such as an `#include`.
    pub fn lower(&self, backend: &str) -> Result<Lowered, Error> {
        self.lower_kernels(self.translate(backend)?, |_| true)
    }

    /// The first half of [`lower`](Self::lower).
    pub fn translate(&self, backend: &str) -> Result<Translated, Error> {
        let tree = write_tree(&self.stage)?;
        let prelude = prelude(self.source, backend);
        self.stage.write("source.d", "")?;
        let with_ir = |log| Ok::<_, Error>((log, self.read("source.ll")?.into()));
        let (log, ir) = match self.clang.input() {
            Some(Input::Ir(ir)) => (String::new(), ir.clone()),
            Some(Input::Parts(parts)) => with_ir(self.link(parts)?)?,
            _ => with_ir(self.read_source(&prelude, &tree)?)?,
        };
        let module = Module::parse(&ir).map_err(gpushim_lower::Error::from)?;
        Ok(Translated {
            names: self.names(&module),
            ir,
            module,
            prelude,
            tree,
            log,
        })
    }

    /// The second half, for some of the kernels.
    pub fn lower_kernels(
        &self,
        translated: Translated,
        is_wanted: impl Fn(&Kernel) -> bool,
    ) -> Result<Lowered, Error> {
        let Translated {
            module,
            names,
            prelude,
            tree,
            log,
            ..
        } = translated;
        let program = Program::new(module, is_wanted, |library| {
            self.stage
                .write("library.cu", format!("{prelude}{library}"))?;
            // Fast math does not reach into inline PTX.
            let flags = "-std=c++17 -w -fno-reciprocal-math library.cu -o library.ll";
            self.run(self.command(&tree).args(flags.split(' ')))?;
            self.read("library.ll")
        })?;
        let read = stage::prerequisites(&fs::read(self.stage.path("source.d"))?);
        let included = self.stage.users_files(read, &[]);
        Ok(Lowered {
            program,
            names,
            included,
            log,
        })
    }

    /// A file's device code, for linking with other files'.
    pub fn bitcode(&self, backend: &str) -> Result<Vec<u8>, Error> {
        self.read_source(&prelude(self.source, backend), &write_tree(&self.stage)?)?;
        part(self.clang, &self.stage, &self.read("source.ll")?, UNTOUCHED)
    }

    /// Leaves the same file as reading a source does.
    fn link(&self, parts: &[Vec<u8>]) -> Result<String, Error> {
        let flags = format!("{UNTOUCHED} -S -emit-llvm -o source.ll");
        self.run(linking(self.clang, &self.stage, parts)?.args(flags.split(' ')))
    }

    /// Has clang optimise a program that suits the target of `command`, and finishes its lowering.
    pub fn optimise(&self, program: &mut Program, command: &mut Command) -> Result<(), Error> {
        self.stage
            .write("lowered.ll", program.for_optimiser(self.source.has_lines()))?;
        let flags = "-x ir -S -emit-llvm -w -fno-discard-value-names lowered.ll -o optimised.ll";
        self.run(command.args(flags.split(' ')))?;
        Ok(program.finish(&self.read("optimised.ll")?)?)
    }

    /// Runs clang among the unit's files, and gives its warnings.
    pub fn run(&self, command: &mut Command) -> Result<String, Error> {
        self.clang.run(command, &self.stage)
    }

    /// A file that clang wrote.
    pub fn read(&self, name: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&fs::read(self.stage.path(name))?).into())
    }

    fn command(&self, tree: &Path) -> Command {
        let mut command = self.clang.command();
        command.args((FLAGS.iter().chain(&LENIENT)).flat_map(|line| line.split(' ')));
        command.arg(match self.source.fmad {
            true => "-ffp-contract=fast",
            false => "-ffp-contract=off",
        });
        command.args(self.source.fast_math.then_some("-freciprocal-math"));
        command.arg("-isystem").arg(tree);
        command
    }

    /// Source for NVRTC may declare `uint64_t` or `M_PI` itself, and source for nvcc may use them
    /// with no include. So it is read with the prelude alone, and then with nvcc's headers too.
    fn read_source(&self, prelude: &str, tree: &Path) -> Result<String, Error> {
        let path = self
            .stage
            .path("source")
            .join(stage::deep())
            .join("source.cu");
        let ending = instances::pointers(&instances::instances(self.source));
        let mut options = self.options()?;
        let reading = match self.clang.input() {
            Some(Input::File(reading)) => Some(reading),
            _ => None,
        };
        if let Some(reading) = reading {
            options.extend_from_slice(&reading.arguments);
            options.push(format!("-std=c++{}", reading.standard).into());
        }
        let read = |start: &str, flags: &[&str]| {
            self.stage
                .write(&path, stage::wrap(start, self.source, &ending))?;
            let run = |last: &[&str], input: &Path| {
                let mut command = self.command(tree);
                command.args(&options).args(flags);
                self.run(command.args(last).arg(input))
            };
            mend::reading(&self.stage, |step| match step {
                Step::Compile => run(&["-MMD", "-MF", "source.d", "-o", "source.ll"], &path),
                Step::Preprocess => {
                    run(&["-MMD", "-MF", "source.d", "-E", "-o", mend::FILE], &path)
                }
                Step::CompileMended => run(&["-o", "source.ll"], mend::FILE.as_ref()),
            })
        };
        if let Some(reading) = reading {
            // The host pass has given the warnings.
            return read(&format!("{prelude}{}", reading.start), &["-w"]);
        }
        let attempt = |more: &str, flags: &[&str]| match read(&format!("{prelude}{more}"), flags) {
            Err(error) if needs_alignas(&error) => read(
                &format!("{prelude}{more}#include <gpushim/alignas.h>"),
                flags,
            ),
            outcome => outcome,
        };
        let mut refusals = Refusals::default();
        match attempt("", &["-Wfatal-errors"]) {
            Err(Error::Rejected { .. }) => None,
            outcome => Some(outcome),
        }
        .or_else(|| refusals.note(attempt("#include <gpushim/hosted.h>\n", &[])))
        // nvcc itself leaves `uint64_t` and `FLT_MAX` to the program.
        .or_else(|| refusals.note(attempt("#include <cuda_runtime.h>\n", &[])))
        .or_else(|| refusals.note(attempt("", &[])))
        .unwrap_or_else(|| Err(refusals.into_error("")))
    }

    fn options(&self) -> Result<Vec<OsString>, Error> {
        let mut options = vec![format!("-std=c++{}", self.source.standard).into()];
        if self.describes_variables {
            // clang would otherwise give NVPTX no more than lines when it is told to optimise.
            options.extend(["-g".into(), "--cuda-noopt-device-debug".into()]);
        } else {
            options.push("-gline-tables-only".into());
        }
        // Otherwise a file's name would lose what its path shares with the temporary folder's.
        options.push("-fdebug-compilation-dir=.".into());
        options.extend(stage::settings(self.source));
        for folder in self.stage.include_folders(self.source)? {
            options.extend([include_option(&folder, "-I").into(), folder.into()]);
        }
        Ok(options)
    }

    fn names(&self, module: &Module) -> HashMap<String, Vec<String>> {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for (index, instance) in instances::instances(self.source).iter().enumerate() {
            let pointer = module
                .globals
                .get(&format!("{}{index}", instances::POINTER));
            let value = pointer.and_then(|pointer| pointer.value.as_deref());
            if let Some(symbol) = tokens(value.unwrap_or_default()).find_map(symbol_name) {
                names
                    .entry(symbol.into())
                    .or_default()
                    .push(instance.name.into());
            }
        }
        names
    }
}

/// Puts the include tree in the stage, and gives its folder.
fn write_tree(stage: &Stage) -> Result<PathBuf, Error> {
    let tree = stage.path("tree").join(stage::deep());
    for (name, text) in gpushim_include::FILES {
        stage.write(tree.join(name), text)?;
    }
    Ok(tree)
}

/// A build for NVIDIA names the toolkit's headers, which must not hide ours.
pub fn include_option(folder: &Path, usual: &'static str) -> &'static str {
    match folder.join("cuda_runtime_api.h").is_file() {
        true => "-idirafter",
        false => usual,
    }
}

fn needs_alignas(error: &Error) -> bool {
    matches!(error, Error::Rejected { log, .. } if log.contains("attribute list cannot appear"))
}

/// What comes before the source. `backend` is the lines that define the primitives.
pub(crate) fn prelude(source: &Source, backend: &str) -> String {
    let arch = source.cuda_arch.unwrap_or(DEFAULT_ARCH);
    let fast_math = if source.fast_math {
        "#define __GPUSHIM_FAST_MATH 1\n"
    } else {
        ""
    };
    format!(
        "{VERSION}{fast_math}#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {arch}\n\
         #define __CUDA_ARCH_LIST__ {arch}\n#include <gpushim/prelude.h>\n{backend}\n"
    )
}

impl From<gpushim_lower::Error> for Error {
    fn from(error: gpushim_lower::Error) -> Self {
        match error {
            gpushim_lower::Error::Source(log) => Self::Rejected {
                compiler: "gpushim".into(),
                log: demangled(&log),
            },
            gpushim_lower::Error::Parse(error) => {
                Self::Unsupported(format!("{error}; try another version of clang"))
            }
        }
    }
}

/// The lowering quotes symbols, and users know them by their names in C++.
fn demangled(log: &str) -> String {
    let pieces = log.split('`').map(|piece| match piece.starts_with("_Z") {
        true => gpushim_bundle::Kernel::new(piece).signature(),
        false => piece.into(),
    });
    Vec::from_iter(pieces).join("`")
}
