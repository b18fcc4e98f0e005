//! `gpushim cache`.

use crate::terminal::{Format, bytes};
use anyhow::{Context, Result};
use serde::Serialize;
use std::fmt;

const EXAMPLES: &str = "\
Examples:
  gpushim cache
  gpushim cache clear

GPUSHIM_CACHE_DIR moves the cache, and GPUSHIM_CACHE_MIB bounds it.";

/// Show or clear the cache of compiled kernels
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Cache {
    /// What to do
    #[arg(default_value = "show", ignore_case = true)]
    action: Action,
    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Action {
    /// Tell where it is and how much it holds
    Show,
    /// Delete every entry, and nothing else
    Clear,
}

#[derive(Serialize)]
pub struct Report {
    path: String,
    entries: u64,
    bytes: u64,
    limit_bytes: u64,
    /// Why it is not in use.
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cleared_entries: Option<u64>,
}

impl Cache {
    pub fn run(&self) -> Result<Report> {
        let cache = gpushim_compile::Cache::open()?;
        let path = cache.folder().display().to_string();
        let cleared = (self.action == Action::Clear)
            .then(|| cache.clear())
            .transpose();
        let cleared = cleared.with_context(|| format!("cannot clear {path}"))?;
        let usage = cache
            .usage()
            .with_context(|| format!("cannot read {path}"))?;
        Ok(Report {
            path,
            entries: usage.entries as u64,
            bytes: usage.bytes,
            limit_bytes: cache.limit(),
            reason: cache.obstacle(),
            cleared_entries: cleared.map(|cleared| cleared.entries as u64),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(cleared) = self.cleared_entries {
            writeln!(f, "entries cleared: {cleared}")?;
        }
        let (size, limit) = (bytes(self.bytes), bytes(self.limit_bytes));
        writeln!(
            f,
            "{}\nentries: {}, {size} of {limit}",
            self.path, self.entries
        )?;
        self.reason
            .iter()
            .try_for_each(|reason| writeln!(f, "not in use: {reason}"))
    }
}
