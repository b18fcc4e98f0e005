//! Measures gpushim against the bare driver and cudarc, in turns within one run.

mod gpu;
mod host;
mod launches;
mod report;
mod timing;

use anyhow::Result;
use clap::Parser;
use gpushim::Device;
use report::Report;

/// Measures gpushim's own cost and, on an NVIDIA GPU, compares it with the bare driver and cudarc.
///
/// A wrong result is a failure. A missed target is only reported.
#[derive(Parser)]
struct Options {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Measure only the work whose name contains this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    only: String,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut report = Report::new(options.only);
    host::measure(&mut report)?;
    match Device::select("cuda:0") {
        Ok(device) => gpu::measure(&mut report, &device),
        Err(error) => eprintln!("skipping the GPU's rows: {error}"),
    }
    anyhow::ensure!(!report.is_empty(), "no work here has such a name");
    match options.json {
        true => println!("{}", serde_json::to_string_pretty(&report)?),
        false => print!("{report}"),
    }
    anyhow::ensure!(report.failures.is_empty(), report.failures.join("\n"));
    Ok(())
}
