//! The figures, their targets, and their table.

use crate::timing::{Sampler, medians};
use anyhow::Result;
use serde::Serialize;
use std::fmt;

/// Who gpushim is compared with, and the most that the ratio may be.
pub type Peer<'a> = (&'a str, Option<f64>);

#[derive(Default, Serialize)]
pub struct Report {
    #[serde(skip)]
    only: String,
    pub cpu: String,
    pub gpu: Option<String>,
    comparisons: Vec<Comparison>,
    figures: Vec<Figure>,
    pub failures: Vec<String>,
}

#[derive(Serialize)]
struct Comparison {
    work: String,
    gpushim_ns: f64,
    peer: String,
    peer_ns: f64,
    ratio: f64,
    target: Option<f64>,
}

#[derive(Serialize)]
struct Figure {
    work: String,
    value: f64,
    unit: &'static str,
    target: f64,
}

impl Report {
    pub fn new(only: String) -> Self {
        Self {
            only,
            ..Self::default()
        }
    }

    pub fn wants(&self, work: &str) -> bool {
        work.contains(&self.only)
    }

    pub fn is_empty(&self) -> bool {
        self.comparisons.is_empty() && self.figures.is_empty() && self.failures.is_empty()
    }

    /// Measures `work` for about that many seconds. The samplers are gpushim's, then the peers'.
    pub fn compare(
        &mut self,
        work: &str,
        seconds: f64,
        peers: &[Peer],
        samplers: impl FnOnce() -> Result<Vec<Sampler>>,
    ) {
        if !self.wants(work) {
            return;
        }
        let times = match samplers().and_then(|mut samplers| medians(seconds, &mut samplers)) {
            Ok(times) => times,
            Err(error) => return self.failures.push(format!("{work}: {error:#}")),
        };
        for (&(peer, target), &peer_ns) in peers.iter().zip(&times[1..]) {
            self.comparisons.push(Comparison {
                work: work.to_owned(),
                gpushim_ns: times[0],
                peer: peer.to_owned(),
                peer_ns,
                ratio: times[0] / peer_ns,
                target,
            });
        }
    }

    /// Adds a figure whose target is absolute.
    pub fn add(&mut self, work: String, value: f64, unit: &'static str, target: f64) {
        self.figures.push(Figure {
            work,
            value,
            unit,
            target,
        });
    }
}

fn duration(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e3 => format!("{nanoseconds:.0} ns"),
        ..1e6 => format!("{:.2} us", nanoseconds / 1e3),
        _ => format!("{:.2} ms", nanoseconds / 1e6),
    }
}

fn verdict(value: f64, target: f64) -> String {
    format!(
        "{target} {}",
        if value <= target { "met" } else { "MISSED" }
    )
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gpu = self.gpu.as_deref().unwrap_or("none");
        writeln!(f, "CPU: {}\nGPU: {gpu}\n", self.cpu)?;
        let mut line = |[work, ours, peer, theirs, ratio, target]: [&str; 6]| {
            let line = format!("{work:<44}{ours:>14}  {peer:<20}{theirs:>10}{ratio:>7}  {target}");
            writeln!(f, "{}", line.trim_end())
        };
        line(["work", "gpushim", "peer", "its time", "ratio", "at most"])?;
        for row in &self.figures {
            let value = format!("{:.0} {}", row.value, row.unit);
            line([
                &row.work,
                &value,
                "",
                "",
                "",
                &verdict(row.value, row.target),
            ])?;
        }
        let mut previous = "";
        for row in &self.comparisons {
            let (ours, theirs) = (duration(row.gpushim_ns), duration(row.peer_ns));
            let (work, ours) = if row.work == previous {
                ("", "")
            } else {
                (&*row.work, &*ours)
            };
            let target = row.target.map(|target| verdict(row.ratio, target));
            let ratio = format!("{:.3}", row.ratio);
            line([
                work,
                ours,
                &row.peer,
                &theirs,
                &ratio,
                &target.unwrap_or_default(),
            ])?;
            previous = &row.work;
        }
        Ok(())
    }
}
