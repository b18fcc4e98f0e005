//! Which of a source's kernels get code now. A program often runs a few of a library's hundreds.

use crate::compiler::Scope;
use crate::front::Translated;
use crate::{Deferred, Error};
use gpushim_bundle::{Contents, Kernel, Source};
use std::collections::BTreeSet;

/// Bytes of clang's IR that take about three seconds to compile.
const LARGE: usize = 512 << 10;

/// What to leave for later, if anything.
pub fn defer(source: &Source, translated: &Translated) -> Result<Option<Deferred>, Error> {
    if source.kernels.is_empty() && translated.ir.len() < LARGE {
        return Ok(None);
    }
    let kernels = gpushim_lower::independent_kernels(&translated.module)?;
    let Some(kernels) = kernels.filter(|kernels| kernels.len() > 1) else {
        return Ok(None);
    };
    let mut contents = Contents::default();
    for kernel in kernels {
        let mut listed = Kernel::new(kernel.symbol);
        listed.aliases = translated
            .names
            .get(&listed.symbol)
            .cloned()
            .unwrap_or_default();
        contents.kernels.push(listed);
    }
    let mut symbols = BTreeSet::from_iter(contents.kernels.iter().map(|k| k.symbol.clone()));
    for name in &source.kernels {
        symbols.remove(&contents.kernel(name)?.symbol);
    }
    Ok((!symbols.is_empty()).then(|| Deferred {
        kernels: contents.kernels,
        symbols,
        ir: translated.ir.clone(),
    }))
}

pub fn includes(scope: &Scope, deferred: Option<&Deferred>, symbol: &str) -> bool {
    match scope {
        Scope::Only(only) => only == symbol,
        _ => deferred.is_none_or(|deferred| !deferred.symbols.contains(symbol)),
    }
}
