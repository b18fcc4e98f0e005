//! Kernels that are compiled when they are first asked for, in groups that each get an image.

use super::Module;
use super::compile::chip;
use crate::{Device, Error, Result, Source};
use gpushim_compile::{Compiler, Deferred};
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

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

    /// The module that has a kernel's code, if `module` itself has none.
    pub fn part(&self, module: &Module, symbol: &str) -> Result<Option<Module>> {
        let (Some(&group), parts) = (self.deferred.groups.get(symbol), &module.resident.parts)
        else {
            return Ok(None);
        };
        if let Some(part) = parts.lock().get(&group) {
            return Ok(Some(part.clone()));
        }
        let compile = |group| self.compile(module.device(), group);
        let most_alone = self.deferred.groups.len().div_ceil(KERNELS_PER_IMAGE);
        let whole = (self.asked.fetch_add(1, Relaxed) >= most_alone)
            .then(|| self.whole.get_or_init(|| compile(None).ok()).clone());
        let part = whole.flatten().map_or_else(|| compile(Some(group)), Ok)?;
        // Another thread may have been quicker.
        Ok(Some(
            parts
                .lock()
                .entry(group)
                .or_insert_with(|| part.clone())
                .clone(),
        ))
    }

    fn compile(&self, device: &Device, group: Option<usize>) -> Result<Module> {
        let chip = chip(device.backend(), device.info())?;
        let compiled =
            (Compiler::new().compile_deferred(&self.source, &self.deferred, group, &chip))
                .map_err(|error| Error::from(error).on(device.backend().name()))?;
        device.load_compiled(compiled, slice::from_ref(&self.source))
    }
}
