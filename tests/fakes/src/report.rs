//! What a fake driver saw.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What a fake driver saw in one process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// How often each symbol was called.
    pub calls: BTreeMap<String, u64>,
    /// Each rule that was broken, though a real driver may let it pass.
    pub violations: Vec<String>,
    /// Each object that is alive. Those of a ruined context cannot be released, and are left out.
    pub alive: Vec<String>,
    /// Bytes of memory that are allocated, of every kind.
    pub allocated_bytes: u64,
    /// The devices that have ever had a context.
    pub devices_opened: BTreeSet<usize>,
    /// How many scripted faults have struck.
    pub faults_struck: u64,
    /// Calls that children made after a `fork`.
    pub calls_after_fork: u64,
}

/// A symbol's name in the vendor's manual: `cuMemAlloc` for `cuMemAlloc_v2`.
pub(crate) fn manual_name(symbol: &str) -> &str {
    let name = symbol.split('_').next().unwrap_or(symbol);
    name.trim_end_matches("R0600")
}

impl Report {
    /// How often each call was made, by its name in the vendor's manual.
    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::new();
        for (symbol, count) in &self.calls {
            *counts.entry(manual_name(symbol)).or_default() += count;
        }
        counts
    }

    /// How often `call`, as the vendor's manual names it, was made.
    pub fn count(&self, call: &str) -> u64 {
        self.counts().get(call).copied().unwrap_or(0)
    }

    /// The calls that were made since the report `earlier`, and how often.
    pub fn counts_since(&self, earlier: &Self) -> BTreeMap<&str, u64> {
        let (mut counts, earlier) = (self.counts(), earlier.counts());
        counts.retain(|call, count| {
            *count -= earlier.get(call).unwrap_or(&0);
            *count > 0
        });
        counts
    }

    /// Panics if a rule was broken or an object is alive.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.violations.is_empty(), "{:#?}", self.violations);
        assert!(self.alive.is_empty(), "leaked: {:#?}", self.alive);
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        for (symbol, count) in other.calls {
            *self.calls.entry(symbol).or_default() += count;
        }
        self.violations.extend(other.violations);
        self.alive.extend(other.alive);
        self.allocated_bytes += other.allocated_bytes;
        self.devices_opened.extend(other.devices_opened);
        self.faults_struck += other.faults_struck;
        self.calls_after_fork += other.calls_after_fork;
        self
    }
}
