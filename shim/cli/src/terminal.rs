//! What the user sees: results on standard output, all else on standard error.

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use tracing_subscriber::EnvFilter;

/// The streams drop these styles unless they are a terminal, and honour `NO_COLOR`.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// The command line is at fault, which makes the exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// The choice between text and JSON.
#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print one JSON value instead of text
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints a subcommand's result.
    pub fn print(self, result: &(impl Serialize + Display)) -> Result<()> {
        let text = if self.json {
            serde_json::to_string_pretty(result)?
        } else {
            result.to_string()
        };
        print(format_args!("{}\n", text.trim_end()))
    }
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: impl Display) -> Result<()> {
    match write!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn warn(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{CAUTION}warning:{CAUTION:#} {message}");
}

/// Reports an error, and gives the exit status for it.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", describe(error));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

/// An error with its causes.
pub fn describe(error: &anyhow::Error) -> String {
    format!("{error:#}").trim_end().into()
}

/// Sends the events that `GPUSHIM_LOG` selects to standard error.
pub fn start_log() {
    let Some(filter) = std::env::var_os("GPUSHIM_LOG") else {
        return;
    };
    match EnvFilter::try_new(filter.to_string_lossy()) {
        Ok(filter) => tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(anstream::stderr)
            .init(),
        Err(error) => warn(format_args!(
            "GPUSHIM_LOG is ignored ({error}); try GPUSHIM_LOG=debug"
        )),
    }
}
