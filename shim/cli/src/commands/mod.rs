//! The subcommands, one a file.

mod completions;
mod which;

use crate::terminal::{self, Format};
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Which(which::Which),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Which(which) => answer(which.format, which.run()),
            Self::Completions(completions) => completions.run(),
        }
    }
}

/// Prints a result. With `--json` a failure is one JSON value too.
fn answer(
    format: Format,
    result: Result<impl serde::Serialize + std::fmt::Display>,
) -> Result<ExitCode> {
    match result {
        Ok(result) => format.print(&result).map(|()| ExitCode::SUCCESS),
        Err(error) => {
            if format.json {
                format.print(&serde_json::json!({ "error": terminal::describe(&error) }))?;
            }
            Err(error)
        }
    }
}
