//! The suite on the CPU and on every fake, with the plugins built in and as shared libraries.

mod machines;
mod stress;

use gpushim_conformance::{Case, Mode, Runner, Target, cases, serve_if_worker};
use gpushim_fakes::{Fake, Setup, built_library};
use libtest_mimic::{Arguments, Trial};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// What most driver calls can fail with, and what ruins a context.
const UNKNOWN: i32 = 999;
const LAUNCH_FAILED: i32 = 719;

fn main() -> ExitCode {
    let scenarios = [machines::CASES, stress::CASES].concat();
    serve_if_worker(&[cases::all(), scenarios.clone()].concat());

    let mut plan = Plan::default();
    let (all, host) = (cases::all(), cases::host());
    let (cuda, hip) = (Setup::cuda().device_count(2), |major| {
        Setup::hip(major).device_count(2)
    });
    plan.run("cpu", None, None, &all);
    plan.run("cuda13", Some(&cuda), None, &all);
    plan.run("cuda11", Some(&cuda.clone().version(11, 8)), None, &host);
    plan.run("hip5", Some(&hip(5)), None, &host);
    plan.run("hip6", Some(&hip(6)), None, &all);
    plan.run("hip7", Some(&hip(7)), None, &host);
    plan.run("shared_cpu", None, Some("gpushim-cpu-shared"), &host);
    plan.run(
        "shared_cuda",
        Some(&cuda),
        Some("gpushim-cuda-shared"),
        &host,
    );
    plan.run(
        "shared_hip",
        Some(&hip(7)),
        Some("gpushim-hip-shared"),
        &host,
    );
    plan.run("scenario", None, None, &scenarios);
    for (vendor, setup) in [("cuda", cuda), ("hip", hip(6))] {
        plan.sweep(vendor, &setup, &all, &host);
    }

    // A worker takes one case at a time, so neighbours in the list go to different workers.
    plan.trials.sort_by_key(|&(place, _)| place);
    let trials = plan.trials.into_iter().map(|(_, trial)| trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

#[derive(Default)]
struct Plan {
    /// Each with its place among those of its runner.
    trials: Vec<(usize, Trial)>,
    fakes: Vec<Fake>,
}

impl Plan {
    /// A runner for the CPU or, so that a stray use of device 0 shows, for device 1 of a fake.
    fn runner(&mut self, driver: Option<&Setup>, plugin: Option<&str>) -> Arc<Runner> {
        let fake = driver.map(Setup::install);
        let device = fake
            .as_ref()
            .map(|fake| format!("{}:1", fake.vendor().backend()));
        let target = Target {
            device: device.or(Some("cpu".into())),
            plugin: plugin.map(built_library),
            complete: true,
        };
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let mut runner = Runner::new(target, Duration::from_secs(600))
            .env("GPUSHIM_CACHE_DIR", scratch.join("conformance-cache"))
            .env("GPUSHIM_CUDA_LIBRARY", scratch.join("no-driver"))
            .env("GPUSHIM_HIP_LIBRARY", scratch.join("no-driver"));
        if let Some(fake) = fake {
            runner = runner.env(fake.variable(), fake.library());
            self.fakes.push(fake);
        }
        Arc::new(runner)
    }

    fn run(&mut self, name: &str, driver: Option<&Setup>, plugin: Option<&str>, cases: &[Case]) {
        let (runner, prefix) = (self.runner(driver, plugin), format!("{name}::"));
        let trials = cases
            .iter()
            .map(|&case| runner.trial(&prefix, case, Mode::Once));
        self.trials.extend(trials.enumerate());
    }

    /// By default the first and last use of each call fail. `--ignored` has them all.
    fn sweep(&mut self, vendor: &str, driver: &Setup, all: &[Case], host: &[Case]) {
        let runner = self.runner(Some(driver), None);
        for (name, cases, uses, code) in [
            ("sweep", host, 2, UNKNOWN),
            ("full_sweep", all, u64::MAX, UNKNOWN),
            ("full_sweep_fatal", all, u64::MAX, LAUNCH_FAILED),
        ] {
            let (prefix, mode) = (format!("{name}::{vendor}::"), Mode::Sweep { uses, code });
            let cases = cases.iter().filter(|case| !case.is_alone());
            let trials = cases.map(|&case| {
                runner
                    .trial(&prefix, case, mode)
                    .with_ignored_flag(uses > 2)
            });
            self.trials.extend(trials.enumerate());
        }
    }
}
