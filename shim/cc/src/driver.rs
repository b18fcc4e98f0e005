//! The steps of a build, in order.

use crate::flags::shell_words;
use crate::host::{self, Host};
use crate::images::{self, Images};
use crate::parts::{self, Header, Units};
use crate::request::{Goal, Input, Language, Request};
use crate::targets::{self, Need, Wanted};
use crate::toolkit::Toolkit;
use crate::{advice, depfile, managed, registration};
use anyhow::{Context, Result, anyhow, bail, ensure};
use gpushim_bundle::{Bundle, Target};
use gpushim_compile::program::{DeviceCode, File, HostCode, Symbols};
use gpushim_compile::{Compiler, Error};
use gpushim_locate::Machine;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

/// Builds look for the first line's words, and read the release that the include tree follows.
const VERSION: &str = concat!(
    "gpushim ",
    env!("CARGO_PKG_VERSION"),
    ", which takes the place of nvcc: NVIDIA (R) Cuda compiler driver\n\
     Cuda compilation tools, release 12.8, V12.8.0\n"
);

const HELP: &str = "\
Build a CUDA program for NVIDIA, AMD and the CPU at once; it takes nvcc's flags

Usage: gpushim cc [NVCC-FLAGS] FILES...

Examples:
  gpushim cc -O2 app.cu -o app
  GPUSHIM_TARGETS=sm_90,gfx942,cpu gpushim cc -c kernels.cu
  cmake -B build -DCMAKE_CUDA_COMPILER=PREFIX/lib/gpushim/cuda/bin/nvcc

GPUSHIM_TARGETS takes the place of -arch and -gencode. Without it, the targets are those that the
flags name, and the CPU and AMD where they can be built. GPUSHIM_DEVICE chooses where a program runs.
--check, or GPUSHIM_CHECK=1, adds checked code, which runs when the program has GPUSHIM_CHECK=1.
";

/// Does what nvcc's command line, without the program's name, asks for.
pub fn run(arguments: Vec<String>) -> Result<ExitCode> {
    let machine = Machine::current();
    let text = |name| {
        machine
            .variable(name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let [first, last] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"]
        .map(|name| shell_words(&text(name)).context(name));
    let mut request = Request::parse([first?, arguments, last?].concat())?;
    match request.goal {
        Goal::Help => deliver(None, HELP.as_bytes())?,
        Goal::Version => deliver(None, VERSION.as_bytes())?,
        Goal::Chips(prefix) => {
            let chips = Target::all()
                .into_iter()
                .filter(|target| matches!(target, Target::Sm(_)));
            let lines = chips.map(|chip| chip.to_string().replace("sm", prefix) + "\n");
            deliver(None, String::from_iter(lines).as_bytes())?;
        }
        Goal::Toolkit => drop(Toolkit::install(&path::absolute(
            request.output.unwrap_or_default(),
        )?)?),
        _ => {
            let toolkit = Toolkit::find()?;
            // The cache must know of every folder, so no compiler reads these for itself.
            for folder in [text("CPATH"), text("CPLUS_INCLUDE_PATH")]
                .join(":")
                .split(':')
            {
                if !folder.is_empty() {
                    request.search(folder, true);
                }
            }
            let cccl = toolkit.headers().join("cccl");
            if cccl.is_dir() {
                request.search(&cccl.to_string_lossy(), true);
            }
            return Driver::new(&request, &toolkit, machine)?.run();
        }
    }
    Ok(ExitCode::SUCCESS)
}

struct Driver<'a> {
    request: &'a Request,
    host: Host<'a>,
    compiler: Compiler,
    wanted: Vec<Wanted>,
    /// For objects that the user does not ask for.
    folder: tempfile::TempDir,
}

impl<'a> Driver<'a> {
    fn new(request: &'a Request, toolkit: &'a Toolkit, machine: Machine) -> Result<Self> {
        let compiler = host::find_compiler(request, &machine)?;
        Ok(Self {
            request,
            wanted: request.architectures.wanted(&machine)?,
            compiler: Compiler::on(machine.with_variable("CXX", &compiler)),
            host: Host {
                request,
                toolkit,
                compiler,
            },
            folder: tempfile::Builder::new().prefix("gpushim-").tempdir()?,
        })
    }

    fn run(&self) -> Result<ExitCode> {
        let request = self.request;
        if request.is_verbose {
            self.host.describe();
            // CMake learns the default architecture from this.
            eprintln!("#$ gpushim -arch compute_{}", targets::DEFAULT);
        }
        self.check_files()?;
        let mut inputs = request.inputs.clone();
        for (index, input) in inputs.iter_mut().enumerate() {
            if let Input::File(path) = input
                && let Some(language) = request.language_of(path)?
            {
                let output = self.output_of(path, index)?;
                match language {
                    Language::Cuda => self.compile(path, output.as_deref())?,
                    _ => self.host.compile(path, language, output.as_deref())?,
                }
                *path = output.unwrap_or_default();
            }
        }
        if request.goal <= Goal::Objects {
            return Ok(ExitCode::SUCCESS);
        }
        let output = self.last_output();
        match request.goal {
            Goal::Archive => self
                .host
                .archive(&Vec::from_iter(files(&inputs)), &output)?,
            Goal::DeviceLink => self.device_link(&self.units(&inputs)?, &output)?,
            _ => self.link(inputs, &output)?,
        }
        if request.goal != Goal::Run {
            return Ok(ExitCode::SUCCESS);
        }
        let status = Command::new(path::absolute(&output)?)
            .args(&request.run_arguments)
            .status()?;
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(ExitCode::from(code.unwrap_or(1) as u8))
    }

    fn check_files(&self) -> Result<()> {
        let (request, mut sources) = (self.request, 0);
        let last = self.last_output();
        let outputs = [
            request.dependencies.file.as_ref(),
            request.output.as_ref().and(Some(&last)),
        ];
        let outputs = Vec::from_iter(
            outputs
                .iter()
                .flatten()
                .filter_map(|path| path.canonicalize().ok()),
        );
        for path in files(&request.inputs) {
            let real = path
                .canonicalize()
                .with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                !real.is_file() || !outputs.contains(&real),
                "{} is both an input and an output",
                path.display()
            );
            let language = request.language_of(path)?;
            ensure!(
                !request.objects_are_cxx || language == Some(Language::Cuda),
                "`-cuda` takes CUDA files, and {} is not one",
                path.display()
            );
            sources += usize::from(language.is_some());
        }
        ensure!(
            files(&request.inputs).next().is_some(),
            "there is no input file; see `gpushim cc --help`"
        );
        let is_one_each = request.goal <= Goal::Objects;
        ensure!(
            !is_one_each || sources > 0,
            "there is no source file to compile"
        );
        ensure!(
            !is_one_each || sources == 1 || request.output.is_none(),
            "`-o` names one output, and there are {sources} sources"
        );
        Ok(())
    }

    /// Where a source's result goes; `None` is standard output.
    fn output_of(&self, source: &Path, index: usize) -> Result<Option<PathBuf>> {
        let request = self.request;
        let named = |ending| {
            request
                .output
                .clone()
                .unwrap_or_else(|| beside_us(source, ending))
        };
        let name = match request.goal {
            Goal::Dependencies | Goal::Preprocessed => return Ok(request.output.clone()),
            Goal::Ptx => named("ptx"),
            Goal::Cubin => named("cubin"),
            Goal::Objects if request.objects_are_cxx => named("cu.cpp.ii"),
            Goal::Objects => named("o"),
            _ => {
                let folder = self.folder.path().join(index.to_string());
                fs::create_dir(&folder)?;
                return Ok(Some(folder.join(beside_us(source, "o"))));
            }
        };
        Ok(Some(request.output_folder.join(name)))
    }

    fn last_output(&self) -> PathBuf {
        let usual = match self.request.goal {
            Goal::Archive => "a.a",
            Goal::DeviceLink => "a_dlink.o",
            _ => "a.out",
        };
        (self.request.output_folder).join(self.request.output.as_deref().unwrap_or(usual.as_ref()))
    }

    /// Takes a `.cu` file as far as the goal says.
    fn compile(&self, path: &Path, output: Option<&Path>) -> Result<()> {
        let request = self.request;
        let mut file = File {
            path: path.into(),
            ..request.file.clone()
        };
        let unit = unit_name(&file)?;
        file.unit = (request.is_relocatable && request.goal >= Goal::Objects).then(|| unit.clone());
        let host = self.host_pass(&file)?;
        let mut included = host.included.clone();
        match request.goal {
            Goal::Preprocessed => deliver(output, &host.text)?,
            Goal::Dependencies => {
                // A header may be for the device alone.
                file.predefined.push(("__CUDA_ARCH__".into(), "800".into()));
                included.extend(self.host_pass(&file)?.included);
            }
            _ => {
                let (code, read) = self.code(&file, &host, &unit)?;
                included.extend(read);
                deliver(output, &code)?;
            }
        }
        self.write_rule(path, output, included)
    }

    fn host_pass(&self, file: &File) -> Result<HostCode> {
        let mut options = self.clang_options();
        options.extend((self.request.goal <= Goal::Preprocessed).then(|| "-E".into()));
        options.push(
            if self.request.dependencies.with_system {
                "-MD"
            } else {
                "-MMD"
            }
            .into(),
        );
        let host = self.compiler.host_pass(file, &options).map_err(|error| {
            let Error::Rejected { log, .. } = &error else {
                return error.into();
            };
            eprintln!("{}", log.trim_end());
            anyhow!("cannot compile {}{}", file.path.display(), advice::on(log))
        })?;
        if !host.log.trim().is_empty() {
            eprintln!("{}", host.log.trim_end());
        }
        Ok(host)
    }

    /// A project is free of the warnings of nvcc and g++, and clang has others.
    fn clang_options(&self) -> Vec<OsString> {
        let is_strict =
            |option: &&String| option.starts_with("-Werror") || *option == "-pedantic-errors";
        let options = self
            .request
            .host_options
            .iter()
            .filter(|option| !is_strict(option));
        // g++ cannot link clang's bitcode.
        let mut options = Vec::from_iter(options.map(Into::into).chain(["-fno-lto".into()]));
        if self.request.objects_are_cxx {
            // The assembler that reads it is GNU's, and its compiler numbers files for itself.
            options.extend(["-S", "-fno-addrsig", "-g0"].map(Into::into));
        }
        options
    }

    /// The object, PTX or cubin of a file, and the headers that its device passes read.
    fn code(&self, file: &File, host: &HostCode, unit: &str) -> Result<(Vec<u8>, Vec<PathBuf>)> {
        let ir = String::from_utf8_lossy(&host.text).into_owned();
        let symbols = registration::symbols(&ir);
        if self.request.goal < Goal::Objects {
            let mut images = self.device_pass(file, host, &symbols, &[self.lone_target()?])?;
            return Ok((
                images.bundle.images.remove(0).code.into_owned(),
                images.included,
            ));
        }
        let ir = managed::redirect(ir)?;
        if file.unit.is_none() && symbols.is_empty() {
            let ir = registration::with_bundle(&ir, &Bundle::default().to_bytes()).unwrap_or(ir);
            return Ok((self.object(&ir)?, Vec::new()));
        }
        let Images {
            mut bundle,
            included,
        } = self.device_pass(file, host, &symbols, &self.wanted)?;
        // Two files with the same code still have their own variables.
        bundle.source_hash = Some(unit.into());
        let ir = match file.unit.clone() {
            None => registration::with_bundle(&ir, &bundle.to_bytes())?,
            Some(unit) => {
                let mut settings = file.settings.clone();
                settings.name = file.path.to_string_lossy().into();
                (settings.text, settings.defines, settings.include_dirs) = Default::default();
                let header = Header {
                    unit,
                    settings,
                    symbols,
                };
                registration::with_parts(&ir, &header.unit, &parts::to_bytes(&header, &bundle)?)?
            }
        };
        Ok((self.object(&ir)?, included))
    }

    fn lone_target(&self) -> Result<Wanted> {
        let named = self.request.architectures.named();
        let chips = HashSet::<_>::from_iter(named.iter().filter_map(targets::chip));
        let [sm] = Vec::from_iter(chips)[..] else {
            bail!("`-ptx` and `-cubin` take one architecture")
        };
        let target = if self.request.goal == Goal::Ptx {
            Target::Compute(sm)
        } else {
            Target::Sm(sm)
        };
        Ok(Wanted {
            target,
            need: Need::Always,
        })
    }

    fn device_pass(
        &self,
        file: &File,
        host: &HostCode,
        symbols: &Symbols,
        wanted: &[Wanted],
    ) -> Result<Images> {
        let code = DeviceCode {
            symbols,
            targets: &images::targets(wanted),
            ptxas: &self.request.ptxas_options,
        };
        images::gather(
            &file.path.to_string_lossy(),
            wanted,
            self.compiler.device_pass(host, &code),
        )
    }

    fn object(&self, ir: &str) -> Result<Vec<u8>> {
        let code = self.compiler.host_object(ir, &self.clang_options())?;
        Ok(match self.request.objects_are_cxx {
            true => [
                b"asm(R\"gpushim_assembly(\n",
                &*code,
                b")gpushim_assembly\");\n",
            ]
            .concat(),
            false => code,
        })
    }

    fn write_rule(
        &self,
        source: &Path,
        output: Option<&Path>,
        mut included: Vec<PathBuf>,
    ) -> Result<()> {
        let (request, dependencies) = (self.request, &self.request.dependencies);
        let usual = request.output_folder.join(beside_us(source, "o"));
        let (target, place) = match (request.goal, output) {
            (Goal::Dependencies, _) => (usual, output.map(Path::to_owned)),
            _ if !dependencies.with_compile => return Ok(()),
            (goal, Some(output)) if goal <= Goal::Objects => {
                (output.into(), Some(output.with_extension("d")))
            }
            _ => (self.last_output(), Some(usual.with_extension("d"))),
        };
        let target = dependencies.target.as_ref().map_or(target, PathBuf::from);
        let mut seen = HashSet::from([source.canonicalize().ok()]);
        included.retain(|path| seen.insert(path.canonicalize().ok()));
        let rule = depfile::rule(&target, source, &included, dependencies.with_empty_rules)?;
        deliver(dependencies.file.as_deref().or(place.as_deref()), &rule)
    }

    fn units(&self, inputs: &[Input]) -> Result<Units> {
        let mut units = Units::default();
        for input in inputs {
            let path = match input {
                Input::File(path) => Some(path.clone()),
                Input::LinkerOption(word) => Some(word.into())
                    .filter(|path: &PathBuf| word.ends_with(".a") && path.is_file()),
                Input::Library(name) => {
                    let names = [format!("lib{name}.so"), format!("lib{name}.a")];
                    let folders = self.request.library_folders.iter();
                    folders
                        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                        .find(|path| path.is_file())
                }
            };
            let is_shared = |path: &PathBuf| {
                path.file_name()
                    .is_some_and(|name| name.to_string_lossy().split('.').any(|part| part == "so"))
            };
            if let Some(path) = path.filter(|path| !is_shared(path)) {
                units.read(&path)?;
            }
        }
        Ok(units)
    }

    fn device_link(&self, units: &Units, output: &Path) -> Result<()> {
        let ir = units.link(&self.compiler, &self.wanted, &self.request.ptxas_options)?;
        deliver(
            Some(output),
            &self.compiler.host_object(&ir, &["-fPIC".into()])?,
        )
    }

    fn link(&self, mut inputs: Vec<Input>, output: &Path) -> Result<()> {
        let units = self.units(&inputs)?;
        if !units.are_linked() && !self.request.skips_device_link {
            let object = self.folder.path().join("device_link.o");
            self.device_link(&units, &object)?;
            inputs.insert(0, Input::File(object));
        }
        self.host.link(&inputs, output)
    }
}

fn files(inputs: &[Input]) -> impl Iterator<Item = &Path> {
    inputs.iter().filter_map(|input| match input {
        Input::File(path) => Some(&**path),
        _ => None,
    })
}

/// A source's name with another ending, in the working folder.
fn beside_us(source: &Path, ending: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(ending)
}

/// One file may be compiled several times for one program, with other macros.
fn unit_name(file: &File) -> Result<String> {
    let identity = format!("{:?} {:?}", path::absolute(&file.path)?, file.settings);
    Ok(blake3::hash(identity.as_bytes()).to_hex()[..16].into())
}

/// Writes a result to its file, or to standard output. Half a file would look up to date to Make.
fn deliver(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        return Ok(std::io::stdout().write_all(bytes)?);
    };
    let mut file =
        fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let written = file.write_all(bytes);
    if written.is_err() && path.is_file() {
        _ = fs::remove_file(path);
    }
    written.with_context(|| format!("cannot write {}", path.display()))
}
