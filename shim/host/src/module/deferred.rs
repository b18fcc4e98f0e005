//! Kernels that are compiled when they are first asked for, each to an image of its own.

use super::compile::chip;
use super::{Function, Module};
use crate::{Device, Error, Result, Source};
use gpushim_compile::{Compiler, Deferred};
use std::slice;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

/// Each image costs as much as this many small kernels. So once one kernel in this many has been
/// compiled alone, all are compiled together.
const KERNELS_PER_IMAGE: usize = 8;

pub(super) struct Backlog {
    source: Source,
    deferred: Deferred,
    asked: AtomicUsize,
    /// `None` if some kernel does not compile, which must not cost the others.
    whole: OnceLock<Option<Module>>,
}

impl Backlog {
    pub fn new(source: Source, deferred: Deferred) -> Self {
        Self {
            source,
            deferred,
            asked: AtomicUsize::new(0),
            whole: OnceLock::new(),
        }
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.deferred.symbols.contains(symbol)
    }

    /// The kernel, as one of `module`'s own.
    pub fn function(&self, module: &Module, symbol: &str) -> Result<Arc<Function>> {
        if let Some(function) = module.resident.known(symbol) {
            return Ok(function);
        }
        let compile = |symbol| self.compile(module.device(), symbol);
        let most_alone = self.deferred.symbols.len().div_ceil(KERNELS_PER_IMAGE);
        let whole = (self.asked.fetch_add(1, Relaxed) >= most_alone)
            .then(|| self.whole.get_or_init(|| compile(None).ok()).clone());
        let part = whole.flatten().map_or_else(|| compile(Some(symbol)), Ok)?;
        let listing = part.listing.as_ref();
        let listing = listing.ok_or_else(|| Error::invalid("the image lists no kernels"))?;
        module
            .resident
            .adopt(&part.resident, listing.kernel(symbol)?)
    }

    fn compile(&self, device: &Device, symbol: Option<&str>) -> Result<Module> {
        let chip = chip(device.backend(), device.info())?;
        let compiled =
            (Compiler::new().compile_deferred(&self.source, &self.deferred, symbol, &chip))
                .map_err(|error| Error::from(error).on(device.backend().name()))?;
        device.load_compiled(compiled, slice::from_ref(&self.source))
    }
}
