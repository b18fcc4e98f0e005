//! The process that runs cases. Requests and verdicts travel as lines of JSON on its input.

use crate::{Case, Driver, Outcome, Rig, Stop, Target, sweep};
use gpushim::{Backend, Device, ErrorKind};
use gpushim_fakes::Loaded;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

/// The first argument of a worker. The second is its [`Target`].
pub const FLAG: &str = "--worker";

/// How a case is run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Mode {
    /// Once.
    Once,
    /// On a fake, again and again with one driver call failing.
    Sweep {
        /// How many uses of each call fail in turn, at most. They are spread evenly over the case.
        uses: u64,
        /// The code that they fail with.
        code: i32,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub case: String,
    pub mode: Mode,
}

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
}

/// If a [`Runner`](crate::Runner) started this process, runs the cases that it asks for and exits.
pub fn serve_if_worker(cases: &[Case]) {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(_), Some(target)) = (
        arguments.next().filter(|flag| flag == FLAG),
        arguments.next(),
    ) else {
        return;
    };
    let target: Target = serde_json::from_slice(target.as_encoded_bytes()).expect("a target");
    let channel = UnixStream::from(
        std::io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .expect("input"),
    );
    let station = Station::new(&target);
    for line in BufReader::new(&channel).lines().map_while(Result::ok) {
        let Request { case, mode } = serde_json::from_str(&line).expect("a request");
        let case = cases
            .iter()
            .find(|known| known.name() == case)
            .expect("a known case");
        let run = || match (station.as_ref().map_err(Clone::clone)?, mode) {
            (station, Mode::Once) => station.run(case, false),
            (station, Mode::Sweep { uses, code }) => sweep::run(station, case, uses, code),
        };
        let verdict = match catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(())) => Verdict::Passed,
            Ok(Err(Stop::Skip(reason))) => Verdict::Skipped(reason),
            Ok(Err(Stop::Error(error))) => {
                let lacking = error.kind() == ErrorKind::Unsupported;
                match lacking && station.is_ok() && !target.complete {
                    true => Verdict::Skipped(error.to_string()),
                    false => Verdict::Failed(format!("{error:?}")),
                }
            }
            Err(_) => Verdict::Failed("an assertion failed".into()),
        };
        let verdict = serde_json::to_string(&verdict).expect("JSON");
        writeln!(&channel, "{verdict}").expect("the runner listens");
    }
    drop(station);
    std::process::exit(0);
}

/// Where cases run.
pub struct Station {
    backend: Backend,
    ordinal: u32,
    pub fake: Option<Loaded>,
    /// A real device is slow to open, so it stays open. A fake is closed to look for leaks.
    _kept_open: Option<Device>,
}

impl Station {
    fn new(target: &Target) -> gpushim::Result<Self> {
        let device = match (&target.plugin, &target.device) {
            (Some(plugin), device) => {
                let ordinal = device
                    .as_ref()
                    .and_then(|id| id.rsplit(':').next()?.parse().ok());
                // SAFETY: whoever asks for a plugin to be tested vouches for running it.
                unsafe { Backend::load(plugin) }?.open(ordinal.unwrap_or(0))?
            }
            (None, Some(selector)) => Device::select(selector)?,
            (None, None) => Device::best()?,
        };
        let fake = Driver::of(&device).and_then(Driver::fake);
        Ok(Self {
            backend: device.backend(),
            ordinal: device.info().ordinal,
            fake,
            _kept_open: fake.is_none().then_some(device),
        })
    }

    /// Runs a case. On a fake, it must also break no rule and leave nothing behind.
    pub fn run(&self, case: &Case, sweeping: bool) -> Outcome {
        let found = self.fake.map(Loaded::current_device);
        let outcome = self
            .backend
            .open(self.ordinal)
            .map_err(Stop::from)
            .and_then(|device| {
                (case.run)(&Rig {
                    sweeping,
                    ..Rig::new(device)
                })
            });
        if let Some(fake) = self.fake
            && (!case.alone || case.faulting)
        {
            assert_eq!(
                Some(fake.current_device()),
                found,
                "the current device changed"
            );
            assert_settles(fake);
        }
        outcome
    }
}

/// Panics unless `fake` is clean soon: what a callback drops is released on another thread.
pub fn assert_settles(fake: Loaded) {
    let deadline = Instant::now() + Duration::from_secs(5);
    while !fake.report().alive.is_empty() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
    fake.report().assert_clean();
}
