//! Gives the IR that clang makes of CUDA the meaning that it has on NVIDIA, for the CPU and AMD.
//!
//! A [`Program`] passes through clang's optimiser once, and the passes are a file each:
//!
//! 1. [`Program::new`]: `entries` lists the kernels and variables, `library` turns inline PTX and
//!    intrinsics into calls, `constants` answers `__isConstant`, `numbers` decides what C++ leaves
//!    open, and `neutral` removes what only suits NVIDIA's back end.
//! 2. A target's module, such as [`cpu`], edits the program for that target.
//! 3. The caller has [`Program::for_optimiser`] optimised.
//! 4. [`Program::finish`]: `threads` and `problems` deal with what inlining has left, and `fuse`
//!    rounds products and sums together, and has `halves` give NVIDIA's NaN.
//!
//! This crate runs no program and reads no file. Nothing but a target's module knows of a target.

pub mod amd;
mod constants;
pub mod cpu;
mod entries;
mod fuse;
mod groups;
mod halves;
mod library;
mod neutral;
mod numbers;
mod problems;
mod threads;
mod users;

pub use entries::{Kernel, Variable};
pub use fuse::fuse_products;
pub use groups::{STATEFUL, kernel_groups};
pub use neutral::DYNAMIC_SHARED;
pub use numbers::define_numbers;
pub use users::Users;

use gpushim_ir::{Module, ParseError};
use problems::Problems;

/// Changes whenever the code of this crate or of those below it does, for the keys of caches.
pub const FINGERPRINT: [&str; 3] = [
    env!("FINGERPRINT"),
    gpushim_ir::FINGERPRINT,
    gpushim_ptx::FINGERPRINT,
];

/// The address space of `__device__` variables.
pub const GLOBAL_SPACE: u32 = 1;
/// The address space of `__shared__` variables.
pub const SHARED_SPACE: u32 = 3;
/// The address space of `__constant__` variables.
pub const CONSTANT_SPACE: u32 = 4;

/// Why a source cannot run as it would on NVIDIA.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Lines such as a compiler prints.
    #[error("{0}")]
    Source(String),
    /// clang wrote what no pass foresaw.
    #[error(transparent)]
    Parse(#[from] ParseError),
}

/// A source's kernels, and all that they use.
#[derive(Clone, Debug)]
pub struct Program {
    /// The code. Only kernels and variables are visible outside it.
    pub module: Module,
    /// In the order of the source.
    pub kernels: Vec<Kernel>,
    /// The variables that the host can reach.
    pub variables: Vec<Variable>,
    problems: Problems,
}

impl Program {
    /// Lowers the wanted kernels of clang's unoptimised IR for NVPTX. `compile` makes the same of a
    /// piece of CUDA, and is only called if the source needs functions that it does not hold.
    pub fn new<E: From<Error>>(
        mut module: Module,
        is_wanted: impl Fn(&Kernel) -> bool,
        compile: impl FnOnce(&str) -> Result<String, E>,
    ) -> Result<Self, E> {
        let mut kernels = entries::kernels(&module)?;
        kernels.retain(is_wanted);
        let variables = entries::variables(&module, &kernels);
        let mut program = Self {
            module: Module::default(),
            kernels,
            variables,
            problems: Problems::default(),
        };
        module.keep_reachable(program.symbols());
        if let Some(text) = library::replace_foreign_calls(&mut module, &mut program.problems)? {
            module.link(&compile(&text)?).map_err(Error::from)?;
            threads::clear_barriers(&mut module, &program.kernels);
            module.keep_reachable(program.symbols());
        }
        entries::note_subnormals(&module, &mut program.kernels);
        program.problems.mark_undefined(&mut module);
        constants::answer_questions(&mut module);
        define_numbers(&mut module);
        neutral::neutralise(&mut module, &program.kernels, &program.variables);
        threads::inline_into_kernels(&mut module, &program.kernels);
        program.module = module;
        Ok(program)
    }

    /// The text to optimise.
    pub fn for_optimiser(&mut self, keep_lines: bool) -> String {
        if !keep_lines {
            self.module.drop_places();
        }
        self.module.to_string()
    }

    /// Takes the optimised text in place of the module. What a kernel cannot do is only an error
    /// if it is still there.
    pub fn finish(&mut self, optimised: &str) -> Result<(), Error> {
        self.module = Module::parse(optimised)?;
        threads::resolve(&mut self.module, &self.kernels)?;
        self.problems.check(&self.module, self.symbols())?;
        Ok(fuse_products(&mut self.module)?)
    }

    fn symbols(&self) -> Vec<String> {
        let kernels = self.kernels.iter().map(|kernel| kernel.function.clone());
        kernels
            .chain(self.variables.iter().map(|v| v.storage.clone()))
            .collect()
    }
}
