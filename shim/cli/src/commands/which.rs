//! `gpushim which`.

use crate::terminal::Format;
use anyhow::Result;
use gpushim_locate::{Machine, Query, Tool, Version};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

fn after_help() -> String {
    let names: Vec<_> = Tool::ALL.iter().map(|tool| tool.name()).collect();
    format!(
        "\
Tools: {}

Examples:
  gpushim which ptxas --min-version 12.4
  gpushim which nvrtc --json",
        names.join(", ")
    )
}

/// Find a compiler, library or header folder, or say why none will do
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Which {
    /// What to find, such as ptxas, nvrtc, libdevice or hiprtc
    tool: Tool,
    /// Refuse anything older
    #[arg(long, value_name = "V")]
    min_version: Option<Version>,
    /// Refuse this release or series; may be repeated
    #[arg(long, value_name = "V")]
    exclude_version: Vec<Version>,
    /// Look in this toolkit first
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Serialize)]
pub struct Report {
    path: String,
    version: Option<String>,
    origin: &'static str,
    toolkit: Option<String>,
}

impl Which {
    pub fn run(&self) -> Result<Report> {
        let query = self
            .min_version
            .iter()
            .cloned()
            .fold(Query::new(self.tool), Query::minimum);
        let query = self
            .exclude_version
            .iter()
            .cloned()
            .fold(query, Query::exclude);
        let found = Machine::current().find(self.root.iter().fold(query, Query::root))?;
        Ok(Report {
            path: found.path.display().to_string(),
            version: found.version.map(|version| version.to_string()),
            origin: found.origin,
            toolkit: found
                .toolkit
                .map(|toolkit| toolkit.root().display().to_string()),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}
