//! Runs the conformance suite on one device.

use clap::Parser;
use gpushim_conformance::{Mode, Runner, Target, cases, serve_if_worker};
use libtest_mimic::{Completion, Trial};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

const EXAMPLES: &str = "Examples:
  gpushim-conformance --device cuda:0
  gpushim-conformance --device cpu graphs::
  gpushim-conformance --plugin ./libmine.so
  compute-sanitizer --error-exitcode 1 gpushim-conformance --device cuda --no-faults";

/// Runs gpushim's conformance suite on one device.
#[derive(Parser)]
struct Options {
    /// The device: cuda, hip:1, cpu... With --plugin, its ordinal [default: the best]
    #[arg(long, value_name = "SEL")]
    device: Option<String>,
    /// Test this plugin library instead of a built-in back end
    #[arg(long, value_name = "LIBRARY")]
    plugin: Option<PathBuf>,
    /// Leave out the cases that fault on purpose, which a sanitizer would report
    #[arg(long)]
    no_faults: bool,
    /// Fail, rather than skip, a case that needs a call which the back end lacks
    #[arg(long)]
    complete: bool,
    /// How long one case may take
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[command(flatten)]
    tests: libtest_mimic::Arguments,
}

fn main() -> ExitCode {
    use clap::{CommandFactory, FromArgMatches};

    let cases = cases::all();
    serve_if_worker(&cases);
    let matches = Options::command().after_help(EXAMPLES).get_matches();
    let mut options = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    options.tests.test_threads = Some(1);
    let target = Target {
        device: options.device,
        plugin: options.plugin,
        complete: options.complete,
    };
    let runner = Arc::new(Runner::new(target, Duration::from_secs(options.timeout)));
    let trials = cases
        .into_iter()
        .map(|case| match options.no_faults && case.is_faulting() {
            true => {
                Trial::ignorable_test(case.name(), || Ok(Completion::ignored_with("--no-faults")))
            }
            false => runner.trial("", case, Mode::Once),
        });
    libtest_mimic::run(&options.tests, trials.collect()).exit_code()
}
