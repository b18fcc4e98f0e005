//! From source to a module.

use super::loaded::Code;
use crate::{Backend, Device, DeviceInfo, Error, ErrorKind, Kernel, Module, Result, Source};
use gpushim_abi::Isa;
use gpushim_compile::{Chip, Loadable};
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
        let loadable = chip(self.backend(), self.info())?.compile(sources);
        // SAFETY: the code is fresh from a compiler, or from a cache that only this user can write.
        unsafe {
            match loadable.map_err(|error| Error::from(error).on(self.backend().name()))? {
                Loadable::Image(compiled) => {
                    let image = compiled.image;
                    Module::new(self, Code::Image(&image.code), Some(image.contents))
                }
                Loadable::Parts { parts, contents } => {
                    let parts: Vec<&[u8]> = parts.iter().map(|part| &part[..]).collect();
                    Module::new(self, Code::Parts(&parts), Some(contents))
                }
            }
        }
    }

    /// Machine code for `ptx`, unless that is left to the driver.
    pub(super) fn assemble(&self, ptx: &[u8]) -> Option<Vec<u8>> {
        chip(self.backend(), self.info()).ok()?.assemble(ptx)
    }
}

impl Module {
    /// Compiles the source again with the template's instance; `None` if there is no source.
    pub(super) fn instantiate(&self, name: &str) -> Option<Result<Kernel>> {
        let source = self.source.as_deref()?;
        let mut globals = self.contents.iter().flat_map(|contents| &contents.globals);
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

pub(crate) fn check_compiles(backend: Backend, device: &DeviceInfo, source: &Source) -> Result<()> {
    chip(backend, device)?.compile(std::slice::from_ref(source))?;
    Ok(())
}

fn chip(backend: Backend, device: &DeviceInfo) -> Result<Chip> {
    let driver = backend.usable()?;
    match Isa(device.isa) {
        Isa::NVIDIA => Ok(Chip::nvidia(
            &device.arch,
            driver.driver_version.as_deref(),
        )?),
        Isa::AMD => Ok(Chip::amd(&device.arch, driver.library.as_deref())?),
        Isa::CPU => Ok(Chip::cpu()),
        _ => {
            let message = format!("{} runs only images in its own format", device.id);
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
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
            Io(error) => Self::new(ErrorKind::System, error.to_string()),
            other => Self::new(ErrorKind::Compile, other.to_string()),
        }
    }
}
