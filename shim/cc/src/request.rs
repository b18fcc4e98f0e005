//! What a command line asks for.

use crate::flags::{self, Word, shell_words, unquoted};
use crate::targets::Architectures;
use anyhow::{Context, Result, bail, ensure};
use gpushim_compile::program::File;
use std::path::{self, Path, PathBuf};

/// The last step to take. Of two, the earlier wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Goal {
    Help,
    Version,
    /// The chips, each after this prefix.
    Chips(&'static str),
    Toolkit,
    Dependencies,
    Preprocessed,
    Ptx,
    Cubin,
    Objects,
    Archive,
    DeviceLink,
    Run,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Cuda,
    C,
    Cxx,
}

/// Something for the linker, whose order counts.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    File(PathBuf),
    Library(String),
    LinkerOption(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Runtime {
    #[default]
    Static,
    Shared,
    None,
}

#[derive(Debug, Default)]
pub struct Dependencies {
    pub with_compile: bool,
    pub with_system: bool,
    pub with_empty_rules: bool,
    pub file: Option<PathBuf>,
    pub target: Option<String>,
}

#[derive(Debug, Default)]
pub struct Request {
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    pub dependencies: Dependencies,
    pub architectures: Architectures,
    /// How each `.cu` file is read.
    pub file: File,
    /// The same for C and C++ files, as their compiler's options.
    pub preprocessor: Vec<String>,
    pub standard: Option<String>,
    pub host_compiler: Option<PathBuf>,
    /// For compiling and linking alike.
    pub host_options: Vec<String>,
    pub library_folders: Vec<PathBuf>,
    pub archiver: Option<PathBuf>,
    pub archiver_options: Vec<String>,
    pub ptxas_options: Vec<String>,
    pub run_arguments: Vec<String>,
    pub runtime: Runtime,
    /// `-cuda`: an object is written as a C++ file, which holds its assembly.
    pub objects_are_cxx: bool,
    pub is_relocatable: bool,
    pub is_shared: bool,
    pub is_verbose: bool,
    pub skips_device_link: bool,
    language: Option<Language>,
    /// `--ftz` and its kin, each with whether it agrees with fast math.
    precision: Vec<(String, bool)>,
    optimises_debug_code: bool,
}

impl Request {
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        let words = flags::read(arguments)?;
        let has = |wanted: &[&str]| {
            (words.iter()).any(|word| matches!(word, Word::Flag(name, _) if wanted.contains(name)))
        };
        let to_compiler = has(&["forward-unknown-to-host-compiler", "forward-unknown-opts"]);
        let to_linker = has(&["forward-unknown-to-host-linker"]);
        let (mut request, mut for_host) = (Self::default(), Vec::new());
        for word in words {
            match word {
                Word::Flag("compiler-options", value) => for_host.extend(shell_words(&value)?),
                Word::Flag(name, value) => {
                    (request.set(name, &value)).with_context(|| format!("`--{name}={value}`"))?;
                }
                Word::File(path) => request.inputs.push(Input::File(path.into())),
                Word::Unknown(option) if to_compiler && !option.starts_with("-Wl,") => {
                    for_host.push(option)
                }
                Word::Unknown(option) if to_compiler || to_linker => {
                    let options = option.strip_prefix("-Wl,").unwrap_or(&option).split(',');
                    request
                        .inputs
                        .extend(options.map(|one| Input::LinkerOption(one.into())));
                }
                Word::Unknown(option) => bail!(
                    "`{option}` is no flag of nvcc's; `-Xcompiler {option}` gives it to the host's compiler"
                ),
            }
        }
        request.set_for_host(for_host)?;
        request.finish()
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let path = || PathBuf::from(unquoted(value));
        let mut for_host = |option: &str| self.host_options.push(option.into());
        match name {
            "debug" => for_host("-g"),
            "profile" => for_host("-pg"),
            "no-exceptions" => for_host("-fno-exceptions"),
            "disable-warnings" => for_host("-w"),
            "optimize" => for_host(&format!("-O{value}")),
            "Wreorder" | "Wno-deprecated-declarations" => for_host(&format!("-{name}")),
            "ftemplate-backtrace-limit" | "ftemplate-depth" => {
                for_host(&format!("-{name}={value}"))
            }

            "help" => self.goal = Goal::Help,
            "version" => self.goal = Goal::Version,
            "list-gpu-code" => self.goal = Goal::Chips("sm"),
            "list-gpu-arch" => self.goal = Goal::Chips("compute"),
            "install-toolkit" => (self.goal, self.output) = (Goal::Toolkit, Some(value.into())),
            "preprocess" => self.aim(Goal::Preprocessed),
            "ptx" => self.aim(Goal::Ptx),
            "cubin" => self.aim(Goal::Cubin),
            "compile" => self.aim(Goal::Objects),
            "cuda" => {
                self.objects_are_cxx = true;
                self.aim(Goal::Objects);
            }
            "device-c" | "device-w" => {
                self.is_relocatable = name == "device-c";
                self.aim(Goal::Objects);
            }
            "device-link" => self.aim(Goal::DeviceLink),
            "lib" => self.aim(Goal::Archive),
            "run" => self.aim(Goal::Run),
            "generate-dependencies" | "generate-nonsystem-dependencies" => {
                self.dependencies.with_system = !name.contains("nonsystem");
                self.aim(Goal::Dependencies);
            }
            "generate-dependencies-with-compile"
            | "generate-nonsystem-dependencies-with-compile" => {
                self.dependencies.with_system = !name.contains("nonsystem");
                self.dependencies.with_compile = true;
            }
            "dependency-output" => self.dependencies.file = Some(path()),
            "dependency-target-name" => self.dependencies.target = Some(value.into()),
            "generate-dependency-targets" => self.dependencies.with_empty_rules = true,
            "output-file" => self.output = Some(path()),
            "output-directory" => self.output_folder = path(),
            "run-args" => self.run_arguments.extend(shell_words(value)?),
            "verbose" => self.is_verbose = true,

            "x" => {
                let languages = [
                    ("cu", Language::Cuda),
                    ("c", Language::C),
                    ("c++", Language::Cxx),
                ];
                self.language = Some(one_of(value, languages)?);
            }
            "std" => {
                let year = value.trim_start_matches("c++").trim_start_matches("gnu++");
                let years = [("03", 17), ("11", 17), ("14", 17), ("17", 17), ("20", 20)];
                self.file.settings.standard = one_of(year, years)?;
                self.file.is_old = year < "17";
                self.standard = Some(format!("-std={value}"));
            }
            "machine" => one_of(value, [("64", ())])?,
            "define-macro" => self.define(value),
            "undefine-macro" => {
                self.file.settings.defines.retain(|(name, _)| name != value);
                self.file.settings.text += &format!("#undef {value}\n");
                self.preprocessor.push(format!("-U{value}"));
            }
            "pre-include" => {
                let header = if path().is_file() {
                    path::absolute(path())?
                } else {
                    path()
                };
                self.file.settings.text += &gpushim_compile::program::include_line(&header)?;
                self.preprocessor
                    .extend(["-include".into(), unquoted(value).into()]);
            }
            "include-path" => self.search(unquoted(value), false),
            "system-include" => self.search(unquoted(value), true),

            "compiler-bindir" => self.host_compiler = Some(path()),
            "archiver-binary" => self.archiver = Some(path()),
            "archive-options" => self.archiver_options.extend(shell_words(value)?),
            "library" => self.inputs.push(Input::Library(value.into())),
            "library-path" => self.library_folders.push(path()),
            "linker-options" => self
                .inputs
                .extend(shell_words(value)?.into_iter().map(Input::LinkerOption)),
            "shared" => self.is_shared = true,
            "cudart" => {
                let kinds = [
                    ("static", Runtime::Static),
                    ("shared", Runtime::Shared),
                    ("none", Runtime::None),
                ];
                self.runtime = one_of(value, kinds)?;
            }
            "no-device-link" => self.skips_device_link = true,
            "relocatable-device-code" => self.is_relocatable = truth(value)?,

            "gpu-architecture" => self.architectures.set_architecture(unquoted(value))?,
            "gpu-code" => self.architectures.add_code(value)?,
            "generate-code" => self.architectures.add_specification(value)?,
            "ptxas-options" => self.ptxas_options.extend(shell_words(value)?),
            "maxrregcount" => self.ptxas_options.push(format!("--maxrregcount={value}")),
            "resource-usage" => self.ptxas_options.push("-v".into()),
            "device-debug" => {
                self.file.settings.debug = true;
                self.predefine("__CUDACC_DEBUG__");
            }
            "check" => self.architectures.adds_checked_code = true,
            "dopt" => self.optimises_debug_code = one_of(value, [("on", true)])?,
            "generate-line-info" => self.file.settings.line_info = true,
            "use_fast_math" => self.file.settings.fast_math = true,
            "fmad" => self.file.settings.fmad = truth(value)?,
            "ftz" | "prec-div" | "prec-sqrt" => {
                let flag = format!("--{name}=");
                self.precision
                    .retain(|(earlier, _)| !earlier.starts_with(&flag));
                self.precision
                    .push((flag + value, truth(value)? == (name == "ftz")));
            }
            "default-stream" => {
                if one_of(
                    value,
                    [("legacy", false), ("null", false), ("per-thread", true)],
                )? {
                    self.define("CUDA_API_PER_THREAD_DEFAULT_STREAM=1");
                }
            }
            // clang always allows what these ask for, and libraries test for the macros.
            "extended-lambda" | "expt-extended-lambda" => {
                self.predefine("__CUDACC_EXTENDED_LAMBDA__")
            }
            "expt-relaxed-constexpr" => self.predefine("__CUDACC_RELAXED_CONSTEXPR__"),
            "link" | "m64" => {}
            _ if name.starts_with("forward-unknown") => {}
            _ => bail!("it is not supported"),
        }
        Ok(())
    }

    /// nvcc reads device code through the host's preprocessor, so its options count for both.
    fn set_for_host(&mut self, options: Vec<String>) -> Result<()> {
        let shared = [
            ("-D", "define-macro"),
            ("-U", "undefine-macro"),
            ("-I", "include-path"),
            ("-isystem", "system-include"),
            ("-include", "pre-include"),
            ("-std=c++", "std"),
            ("-std=gnu++", "std"),
        ];
        let mut options = options.into_iter();
        while let Some(option) = options.next() {
            let Some((prefix, name)) = shared.iter().find(|(prefix, _)| option.starts_with(prefix))
            else {
                self.host_options.push(option);
                continue;
            };
            let value = match &option[prefix.len()..] {
                _ if *name == "std" => option["-std=".len()..].into(),
                "" => (options.next()).with_context(|| format!("`{option}` needs a value"))?,
                value => value.into(),
            };
            self.set(name, &value)
                .with_context(|| format!("`{option}`"))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Self> {
        let is_fast = self.file.settings.fast_math;
        if let Some((flag, _)) = self.precision.iter().find(|(_, agrees)| *agrees != is_fast) {
            let side = if is_fast { "without" } else { "with" };
            bail!("`{flag}` is supported only {side} `--use_fast_math`");
        }
        ensure!(
            !self
                .ptxas_options
                .iter()
                .any(|option| option.contains("-fmad")),
            "`-Xptxas --fmad` would reach NVIDIA's code alone; use `--fmad`"
        );
        let settings = &mut self.file.settings;
        if self.optimises_debug_code && settings.debug {
            (settings.debug, settings.line_info) = (false, true);
        }
        if self.is_relocatable {
            // CCCL would otherwise launch kernels from kernels.
            for name in ["__CUDACC_RDC__", "CUB_DISABLE_CDP", "CCCL_DISABLE_CDP"] {
                self.predefine(name);
            }
        }
        if self.host_options.iter().any(|option| option == "-fopenmp") {
            self.file
                .predefined
                .push(("_OPENMP".into(), "201511".into()));
        }
        Ok(self)
    }

    fn aim(&mut self, goal: Goal) {
        if goal < self.goal {
            self.goal = goal;
        }
    }

    fn define(&mut self, definition: &str) {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let settings = &mut self.file.settings;
        settings.defines.push((name.into(), value.into()));
        settings.text = settings.text.replace(&format!("#undef {name}\n"), "");
        self.preprocessor.push(format!("-D{definition}"));
    }

    fn predefine(&mut self, name: &str) {
        self.file.predefined.push((name.into(), "1".into()));
    }

    /// Adds an include folder. Each pass brings its own copy of the toolkit's.
    pub fn search(&mut self, folder: &str, is_system: bool) {
        if Path::new(folder).join("gpushim/prelude.h").is_file() {
            return;
        }
        let (folders, usual) = match is_system {
            true => (&mut self.file.system_dirs, "-isystem"),
            false => (&mut self.file.settings.include_dirs, "-I"),
        };
        folders.push(folder.into());
        let option = gpushim_compile::program::include_option(folder.as_ref(), usual);
        self.preprocessor.extend([option.into(), folder.into()]);
    }

    pub fn uses_openmp(&self) -> bool {
        let is_library = |input: &Input| matches!(input, Input::Library(name) if name == "gomp");
        self.host_options.iter().any(|option| option == "-fopenmp")
            || self.inputs.iter().any(is_library)
    }

    /// `None` for a file that goes to the linker as it is.
    pub fn language_of(&self, file: &Path) -> Result<Option<Language>> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        Ok(
            match name.rsplit_once('.').map_or("", |(_, ending)| ending) {
                "o" | "obj" | "a" | "lib" | "so" | "lo" => None,
                _ if name.contains(".so.") => None,
                _ if self.language.is_some() => self.language,
                "cu" => Some(Language::Cuda),
                "c" => Some(Language::C),
                "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => Some(Language::Cxx),
                _ => bail!(
                    "cannot tell what {} is; name its language with `-x`",
                    file.display()
                ),
            },
        )
    }
}

fn one_of<T: Copy, const N: usize>(value: &str, choices: [(&str, T); N]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| *name == value);
    let names = || choices.map(|(name, _)| name).join(", ");
    Ok(found
        .with_context(|| format!("the supported values are {}", names()))?
        .1)
}

fn truth(value: &str) -> Result<bool> {
    one_of(
        value,
        [("true", true), ("false", false), ("1", true), ("0", false)],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Request> {
        Request::parse(shell_words(line)?)
    }

    #[test]
    fn a_flag_that_would_change_results_is_refused_by_name() {
        for (line, named) in [
            ("--ftz=true", "--ftz=true"),
            ("-use_fast_math -prec-div true", "--prec-div=true"),
            ("-Xptxas --fmad=false", "--fmad"),
            ("-std=c++23", "c++23"),
            ("-m 32", "32"),
            ("--default-stream other", "other"),
            ("-forward-unknown-to-host-compiler -ewp", "-ewp"),
            ("--fmda=false", "--fmda"),
            ("-arch=sm_x", "sm_x"),
            ("-o", "-o"),
        ] {
            let error = format!("{:#}", parse(line).unwrap_err());
            assert!(error.contains(named), "{line}: {error}");
        }
        parse("--ftz=false --prec-sqrt=true").unwrap();
        parse("--ftz=true --prec-div=false --use_fast_math").unwrap();
    }

    #[test]
    fn the_hosts_macros_and_folders_reach_device_code() {
        let request = parse("-Xcompiler '-DA=1 -Wall,-I,x' -DB -UB -UC -DC=2").unwrap();
        let settings = request.file.settings;
        assert_eq!(
            settings.defines,
            [("C".into(), "2".into()), ("A".into(), "1".into())]
        );
        assert_eq!(settings.text, "#undef B\n");
        assert_eq!(settings.include_dirs, [Path::new("x")]);
        assert_eq!(request.host_options, ["-Wall"]);
    }

    #[test]
    fn the_earliest_step_is_the_goal() {
        for (line, goal) in [
            ("-c -M", Goal::Dependencies),
            ("-shared -dlink", Goal::DeviceLink),
            ("-run", Goal::Run),
            ("--version -c", Goal::Version),
        ] {
            assert_eq!(parse(line).unwrap().goal, goal, "{line}");
        }
    }
}
