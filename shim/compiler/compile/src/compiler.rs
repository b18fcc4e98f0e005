//! The way in: checks a request, and hands it to the target's compiler.

use crate::cache::Store;
use crate::{Assembled, Compiled, Deferred, Error};
use gpushim_bundle::{Source, Target};
use gpushim_locate::{Machine, Version};
use std::collections::BTreeSet;
use std::slice;

/// Compiles `source` for a named target, with this machine's tools. No GPU is needed.
pub fn compile(source: &Source, target: &Target) -> Result<Compiled, Error> {
    Compiler::new().link(slice::from_ref(source), target)
}

/// A running device, as far as it matters to a compiler.
#[derive(Clone, Debug)]
pub struct Chip {
    pub(crate) target: Target,
    pub(crate) driver: Option<Version>,
    pub(crate) scope: Scope,
}

/// The kernels that need code. Only the CPU's compiler leaves any out.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Scope {
    All,
    /// Those that the source names. Others may be [`Deferred`].
    Asked,
    /// Those with these symbols.
    Only(BTreeSet<String>),
}

impl Chip {
    /// A device of architecture `arch`, such as `sm_90`, `gfx942:xnack-` or `x86_64`. For NVIDIA,
    /// `driver_version` is the newest CUDA that the driver runs, such as `12.4`.
    pub fn new(arch: &str, driver_version: Option<&str>) -> Result<Self, Error> {
        Ok(Self {
            target: Target::of_device(arch)?,
            driver: driver_version.and_then(|version| version.parse().ok()),
            scope: Scope::All,
        })
    }

    /// For a caller that can use [`Compiler::compile_deferred`].
    #[doc(hidden)]
    #[must_use]
    pub fn deferring(self) -> Self {
        let scope = Scope::Asked;
        Self { scope, ..self }
    }
}

/// A machine's compilers and its cache. Any thread may call it, however small its stack.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub(crate) machine: Machine,
    pub(crate) store: Store,
    #[cfg(feature = "front")]
    pub(crate) input: Option<std::sync::Arc<crate::front::Input>>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// Uses the tools and the cache that this process's environment leads to.
    pub fn new() -> Self {
        Self::on(Machine::current())
    }

    /// Uses the tools and the cache of `machine`.
    ///
    /// ```
    /// use gpushim_locate::Machine;
    ///
    /// let machine = Machine::current().with_variable("GPUSHIM_CUDA_ROOT", "/opt/cuda-12.4");
    /// let compiler = gpushim_compile::Compiler::on(machine);
    /// ```
    pub fn on(machine: Machine) -> Self {
        let store = Store::of(&machine);
        Self {
            machine,
            store,
            #[cfg(feature = "front")]
            input: None,
        }
    }

    /// Compiles one source for a named target.
    pub fn compile(&self, source: &Source, target: &Target) -> Result<Compiled, Error> {
        self.link(slice::from_ref(source), target)
    }

    /// Compiles each source by itself, and links them into one image. More than one source needs
    /// an `sm_` target.
    pub fn link(&self, sources: &[Source], target: &Target) -> Result<Compiled, Error> {
        self.build(sources, target, None)
    }

    /// Compiles and links sources for a running device: to machine code for that very chip where
    /// some toolkit can, and otherwise for the best target that the chip and its driver run.
    pub fn compile_for(&self, sources: &[Source], chip: &Chip) -> Result<Compiled, Error> {
        self.build(sources, &chip.target, Some(chip))
    }

    /// Compiles a group of the kernels that [`compile_for`](Self::compile_for) left, or else all the
    /// source's, to an image of their own.
    #[doc(hidden)]
    pub fn compile_deferred(
        &self,
        source: &Source,
        deferred: &Deferred,
        group: Option<usize>,
        chip: &Chip,
    ) -> Result<Compiled, Error> {
        let compiler = Self {
            #[cfg(feature = "front")]
            input: Some(crate::front::Input::Ir(deferred.ir.clone()).into()),
            ..self.clone()
        };
        let members = |group| {
            let members = deferred.groups.iter().filter(|&(_, &own)| own == group);
            Scope::Only(members.map(|(symbol, _)| symbol.clone()).collect())
        };
        let chip = Chip {
            scope: group.map_or(Scope::All, members),
            ..chip.clone()
        };
        on_large_stack(|| compiler.dispatch(slice::from_ref(source), &chip.target, Some(&chip)))
    }

    /// Turns PTX into machine code with nvJitLink or ptxas, or else leaves that to the driver.
    ///
    /// It fails only if the PTX calls CUDA's device runtime and `libcudadevrt.a` is not there.
    pub fn assemble(&self, ptx: &[u8], chip: &Chip) -> Result<Assembled, Error> {
        #[cfg(feature = "nvrtc")]
        return on_large_stack(|| crate::nvidia::assemble(self, ptx, chip));
        #[cfg(not(feature = "nvrtc"))]
        Ok(Assembled::Driver {
            link_with: Vec::new(),
            why: left_out("nvrtc").to_string(),
        })
    }

    fn build(
        &self,
        sources: &[Source],
        target: &Target,
        chip: Option<&Chip>,
    ) -> Result<Compiled, Error> {
        let _span = tracing::debug_span!("compile", %target).entered();
        if sources.is_empty() {
            return Err(Error::Unsupported("there is no source to compile".into()));
        }
        if sources.len() > 1 && !matches!(target, Target::Sm(_)) {
            return Err(Error::Unsupported(format!(
                "only NVIDIA machine code, such as sm_90, is linked from several sources; \
                 for {target}, #include them in one"
            )));
        }
        sources.iter().try_for_each(Source::validate)?;
        on_large_stack(|| {
            let compiled = self.dispatch(sources, target, chip)?;
            for name in sources.iter().flat_map(|source| &source.kernels) {
                compiled.image.contents.kernel(name)?;
            }
            Ok(compiled)
        })
    }

    fn dispatch(
        &self,
        sources: &[Source],
        target: &Target,
        chip: Option<&Chip>,
    ) -> Result<Compiled, Error> {
        match target {
            #[cfg(feature = "nvrtc")]
            Target::Sm(_) | Target::Compute(_) => match chip {
                Some(chip) => crate::nvidia::compile_for(self, sources, chip),
                None => crate::nvidia::compile(self, sources, target),
            },
            #[cfg(feature = "hiprtc")]
            Target::Gfx(gfx) => crate::amd::compile(self, &sources[0], gfx),
            #[cfg(feature = "cpu")]
            Target::Cpu(cpu) => crate::cpu::compile(self, &sources[0], cpu, chip),
            #[allow(unreachable_patterns, reason = "a feature may be off")]
            _ => Err(left_out(match target {
                Target::Gfx(_) => "hiprtc",
                Target::Cpu(_) => "cpu",
                _ => "nvrtc",
            })),
        }
    }
}

fn left_out(feature: &str) -> Error {
    Error::Unsupported(format!(
        "this program was built without gpushim's `{feature}` feature"
    ))
}

/// Compilers recurse deeply, and the caller's stack may be small. Untouched pages cost nothing.
pub(crate) fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let listener = tracing::dispatcher::get_default(Clone::clone);
    let span = tracing::Span::current();
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name("gpushim-compile".into())
            .stack_size(64 << 20)
            .spawn_scoped(scope, || {
                tracing::dispatcher::with_default(&listener, || span.in_scope(work))
            })?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
