//! The subcommands, one a file.

mod build;
mod cache;
mod completions;
mod info;
mod inspect;
mod run;
mod selftest;
mod trace;
mod which;

use crate::terminal::{self, Format};
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Info(info::Info),
    Selftest(selftest::Selftest),
    Run(run::Run),
    Build(build::Build),
    Inspect(inspect::Inspect),
    Trace(trace::Trace),
    Cache(cache::Cache),
    Which(which::Which),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Info(info) => answer(info.format, info.run()),
            Self::Selftest(selftest) => selftest.run(),
            Self::Run(run) => answer(run.format, run.run()),
            Self::Build(build) => answer(build.format, build.run()),
            Self::Inspect(inspect) => answer(inspect.format, inspect.run()),
            Self::Trace(trace) => trace.run(),
            Self::Cache(cache) => answer(cache.format, cache.run()),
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
