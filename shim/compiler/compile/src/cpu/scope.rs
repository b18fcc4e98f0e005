//! Which of a source's kernels get code now. A program often runs a few of a library's hundreds.

use crate::compiler::Scope;
use crate::front::{Translated, Unit};
use crate::{Deferred, Error};
use gpushim_bundle::Contents;
use gpushim_lower::{STATEFUL, kernel_groups};
use std::collections::BTreeMap;

/// Bytes of clang's IR that take about three seconds to compile.
const LARGE: usize = 512 << 10;

/// What to leave for later, if anything.
pub fn defer(unit: &Unit, translated: &Translated) -> Result<Option<Deferred>, Error> {
    let (asked, ir) = (&unit.source.kernels, &translated.ir);
    if asked.is_empty() && ir.len() < LARGE {
        return Ok(None);
    }
    let groups = kernel_groups(&translated.module)?;
    let mut contents = Contents::from_symbols(groups.iter().map(|(symbol, _)| symbol));
    for (symbol, names) in &translated.names {
        names.iter().for_each(|name| contents.alias(name, symbol));
    }
    let mut groups = BTreeMap::from_iter(groups);
    let mut needed = vec![STATEFUL];
    for name in asked {
        needed.extend(groups.get(&contents.kernel(name)?.symbol));
    }
    groups.retain(|_, group| !needed.contains(group));
    if groups.is_empty() || contents.kernels.len() == 1 {
        return Ok(None);
    }
    let anywhere = ir.replace(&*unit.stage.root().to_string_lossy(), "");
    Ok(Some(Deferred {
        kernels: contents.kernels,
        groups,
        digest: blake3::hash(anywhere.as_bytes()).to_string(),
        ir: ir.clone(),
    }))
}

pub fn includes(scope: &Scope, deferred: Option<&Deferred>, symbol: &str) -> bool {
    match scope {
        Scope::Only(symbols) => symbols.contains(symbol),
        _ => deferred.is_none_or(|deferred| !deferred.groups.contains_key(symbol)),
    }
}
