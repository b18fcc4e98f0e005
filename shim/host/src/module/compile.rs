//! From source to a module.

use super::deferred::Backlog;
use super::resident::{Code, Label};
use crate::{Backend, Device, DeviceInfo, Error, ErrorKind, Kernel, Module, Result, Source};
use gpushim_abi::Isa;
use gpushim_bundle::Target;
use gpushim_compile::{Assembled, Chip, Compiled, Compiler};
use std::sync::Arc;

impl Device {
    /// Compiles source for this device, or takes it from the cache, and loads it. None of it runs.
    pub fn compile(&self, source: impl Into<Source>) -> Result<Module> {
        let source = source.into();
        let module = self.link(std::slice::from_ref(&source))?;
        Ok(Module {
            source: Some(Arc::new(source)),
            ..module
        })
    }

    /// Compiles several sources apart and links them into one module. Only CUDA takes more than one.
    pub fn link(&self, sources: &[Source]) -> Result<Module> {
        self.context().check_callable()?;
        self.load_compiled(compile(self.backend(), self.info(), sources)?, sources)
    }

    pub(super) fn load_compiled(&self, compiled: Compiled, sources: &[Source]) -> Result<Module> {
        let Compiled {
            mut image,
            link_with,
            log,
            included,
            deferred,
            ..
        } = compiled;
        if !log.is_empty() {
            tracing::info!(device = self.id(), "the compiler says:\n{log}");
        }
        if let Some(deferred) = &deferred {
            let ready = std::mem::replace(&mut image.contents.kernels, deferred.kernels.clone());
            let all = image.contents.kernels.iter_mut();
            let places = all.filter(|kernel| !deferred.groups.contains_key(&kernel.symbol));
            places
                .zip(ready)
                .for_each(|(place, kernel)| *place = kernel);
        }
        let digest = deferred.as_ref().map(|deferred| &deferred.digest);
        let label = Label::new(Some(image.contents), (sources, digest));
        // SAFETY: the code is fresh from a compiler, or from a cache that only this user can write.
        let module = unsafe {
            match (&image.target, &link_with[..]) {
                (Target::Compute(_), []) => self.load_ptx(&image.code, label),
                _ => self.load_linked(&image.code, &link_with, label),
            }
        }?;
        Ok(Module {
            files: included.into(),
            backlog: deferred.map(|deferred| Backlog::new(sources[0].clone(), deferred).into()),
            ..module
        })
    }

    /// Loads PTX as machine code, unless making that is left to the driver.
    ///
    /// # Safety
    /// As for [`Device::load_image`].
    pub(super) unsafe fn load_ptx(&self, ptx: &[u8], label: Label) -> Result<Module> {
        let assembled = match chip(self.backend(), self.info()) {
            Ok(chip) if Isa(self.info().isa) == Isa::NVIDIA => Compiler::new().assemble(ptx, &chip),
            // SAFETY: passed on from the caller.
            _ => return unsafe { self.load_linked(ptx, &[], label) },
        };
        // SAFETY: passed on from the caller, whose PTX is all that the machine code comes from.
        unsafe {
            match assembled.map_err(|error| Error::from(error).on(self.backend().name()))? {
                Assembled::Cubin(cubin) => self.load_linked(&cubin, &[], label),
                Assembled::Driver { link_with, why } => (self.load_linked(ptx, &link_with, label))
                    .map_err(|error| match error.kind() {
                        ErrorKind::IncompatibleImage => error.because(&why),
                        _ => error,
                    }),
            }
        }
    }

    /// # Safety
    /// As for [`Device::load_image`].
    unsafe fn load_linked(
        &self,
        code: &[u8],
        link_with: &[Vec<u8>],
        label: Label,
    ) -> Result<Module> {
        let others = link_with.iter().map(Vec::as_slice);
        let parts: Vec<_> = [code].into_iter().chain(others).collect();
        let code = match link_with {
            [] => Code::Image(code),
            _ => Code::Parts(&parts),
        };
        // SAFETY: passed on from the caller.
        unsafe { Module::new(self, code, label) }
    }
}

impl Module {
    /// Compiles the source again with the template's instance; `None` if there is no source.
    pub(super) fn instantiate(&self, name: &str) -> Option<Result<Kernel>> {
        let source = self.source.as_deref()?;
        let mut globals = self
            .listing
            .iter()
            .flat_map(|listing| &listing.contents.globals);
        if let Some(global) = globals.find(|global| !global.name.starts_with("gpushim_")) {
            let message = format!(
                "compiled now, `{name}` would get its own copy of the variable `{}`; \
                 ask for it before compiling, with `Source::kernel`",
                global.name
            );
            return Some(Err(Error::new(ErrorKind::NotFound, message)));
        }
        let module = self.device().link(&[source.clone().kernel(name)]);
        Some(module.and_then(|module| module.kernel(name)))
    }
}

/// Whether a tool here turns the PTX into machine code that the device's driver loads.
pub(super) fn assembles(backend: Backend, device: &DeviceInfo, ptx: &[u8]) -> bool {
    let assembled = chip(backend, device).map(|chip| Compiler::new().assemble(ptx, &chip));
    matches!(assembled, Ok(Ok(Assembled::Cubin(_))))
}

pub(super) fn check_compiles(backend: Backend, device: &DeviceInfo, source: &Source) -> Result<()> {
    compile(backend, device, std::slice::from_ref(source)).map(drop)
}

fn compile(backend: Backend, device: &DeviceInfo, sources: &[Source]) -> Result<Compiled> {
    (Compiler::new().compile_for(sources, &chip(backend, device)?.deferring()))
        .map_err(|error| Error::from(error).on(backend.name()))
}

pub(super) fn chip(backend: Backend, device: &DeviceInfo) -> Result<Chip> {
    if !matches!(Isa(device.isa), Isa::NVIDIA | Isa::AMD | Isa::CPU) {
        let message = format!("{} runs only images in its own format", device.id);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let driver = backend.known_info()?;
    Ok(Chip::new(&device.arch, driver.driver_version.as_deref())?)
}

impl From<gpushim_compile::Error> for Error {
    fn from(error: gpushim_compile::Error) -> Self {
        use gpushim_compile::Error::*;
        match error {
            Rejected { compiler, log } => Self::new(
                ErrorKind::Compile,
                format!("{compiler} rejected the source"),
            )
            .with_log(log),
            MissingTool(message) => Self::new(ErrorKind::NotFound, message),
            UnknownTarget(message) | Unsupported(message) => {
                Self::new(ErrorKind::Unsupported, message)
            }
            Invalid(error) => error.into(),
            Io(error) => Self::new(ErrorKind::System, error.to_string()),
            other => Self::new(ErrorKind::Compile, other.to_string()),
        }
    }
}
