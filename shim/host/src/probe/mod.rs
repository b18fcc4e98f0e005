//! Tries drivers in a process of their own, where an abort, a crash or a hang is only a reason.

mod child;

use crate::{Backend, BackendInfo, registry};
use child::{Child, Outcome};
use std::time::{Duration, Instant};

/// A healthy driver can take ten seconds to wake a machine full of GPUs.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Describes every back end as [`backends`](crate::backends) does, and starts no driver in this
/// process. The drivers are tried side by side; see [`Backend::probe`].
///
/// ```
/// let has_gpu = gpushim::probe().iter().flat_map(|backend| &backend.devices).any(|d| d.gpu);
/// // A child forked from here on can still use that GPU.
/// println!("{has_gpu}");
/// ```
pub fn probe() -> Vec<BackendInfo> {
    let mut all = probe_together(&Backend::all());
    all.extend(registry::refused_infos());
    all
}

impl Backend {
    /// Like [`Backend::info`], but the driver starts in a forked process, which gets
    /// `GPUSHIM_PROBE_TIMEOUT` seconds (30 by default). The answer is remembered.
    ///
    /// The child has only the calling thread. If it waits for a lock that another thread held at
    /// the fork, a new child takes its place, within the same deadline.
    pub fn probe(self) -> BackendInfo {
        probe_together(&[self]).remove(0)
    }
}

fn probe_together(backends: &[Backend]) -> Vec<BackendInfo> {
    let (start, timeout) = (Instant::now(), timeout());
    let in_process = |backend: Backend| backend.has_started() || backend.name() == "cpu";
    let spawn = |&backend: &Backend| {
        let report = move || serde_json::to_vec(&printable(backend.info())).unwrap_or_default();
        (!in_process(backend) && backend.probed().get().is_none()).then(|| Child::spawn(report))
    };
    let children: Vec<_> = backends.iter().map(spawn).collect();
    let answer = |(&backend, mut child): (&Backend, Option<std::io::Result<Child>>)| {
        let info = loop {
            let outcome = match child {
                None if in_process(backend) => return backend.info(),
                None => return backend.probed().get().cloned().unwrap_or_default(),
                Some(Err(error)) => {
                    let reason = format!("no process could be started to try it ({error})");
                    return failed(backend, reason);
                }
                Some(Ok(child)) => child.wait(start, timeout),
            };
            if !outcome.stranded {
                break read(backend, outcome, timeout);
            }
            tracing::debug!(
                backend = backend.name(),
                "the probe waits for a lock; forking again"
            );
            child = spawn(&backend);
        };
        tracing::debug!(backend = backend.name(), reason = info.reason, "probed");
        // A driver that other code has started here refuses to work in any forked child.
        if info.reason.is_some() && info.library.as_deref().is_some_and(child::is_loaded) {
            return backend.info();
        }
        backend.probed().get_or_init(|| info).clone()
    };
    backends.iter().zip(children).map(answer).collect()
}

/// JSON cannot hold a path that is not UTF-8.
fn printable(mut info: BackendInfo) -> BackendInfo {
    info.library = info.library.map(|path| path.display().to_string().into());
    info
}

fn read(backend: Backend, outcome: Outcome, timeout: Duration) -> BackendInfo {
    if let Ok(info) = serde_json::from_slice(&outcome.report) {
        return info;
    }
    let mut reason = match outcome.ending {
        Some(ending) => format!("the driver {ending} while starting; reinstall or update it"),
        None => format!(
            "the driver did not start within {} s; raise GPUSHIM_PROBE_TIMEOUT if it is only \
             slow, or else reset the GPU or reboot",
            timeout.as_secs_f64()
        ),
    };
    let printed = String::from_utf8_lossy(&outcome.printed);
    let lines: Vec<_> = printed
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    for line in &lines[lines.len().saturating_sub(5)..] {
        reason += &format!("\n  it printed: {line}");
    }
    failed(backend, reason)
}

fn failed(backend: Backend, reason: String) -> BackendInfo {
    BackendInfo {
        name: backend.name().into(),
        reason: Some(reason),
        ..BackendInfo::default()
    }
}

fn timeout() -> Duration {
    let value = std::env::var_os("GPUSHIM_PROBE_TIMEOUT").unwrap_or_default();
    let seconds = value
        .to_string_lossy()
        .trim()
        .trim_end_matches('s')
        .trim_end()
        .parse::<f64>();
    match seconds {
        Ok(seconds) if seconds > 0.0 => {
            Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
        }
        _ if value.is_empty() => DEFAULT_TIMEOUT,
        _ => {
            tracing::warn!(
                "GPUSHIM_PROBE_TIMEOUT={value:?} is ignored; give seconds above 0, such as 2.5"
            );
            DEFAULT_TIMEOUT
        }
    }
}
