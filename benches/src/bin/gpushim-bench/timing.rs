//! Takes samples in turns, so that drift and noise reach every contender alike.

use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

const FEWEST_ROUNDS: usize = 7;

/// Does the work, and gives the nanoseconds that one unit took. It checks its result if asked to.
pub type Sampler = Box<dyn FnMut(bool) -> Result<f64>>;

/// The median of each sampler, over about that many seconds in all.
///
/// The rounds that warm up and that close are checked and not counted, as checking cools caches.
pub fn medians(seconds: f64, samplers: &mut [Sampler]) -> Result<Vec<f64>> {
    let check = |samplers: &mut [Sampler]| samplers.iter_mut().try_for_each(|s| s(true).map(drop));
    check(samplers)?;
    let (start, count) = (Instant::now(), samplers.len());
    let mut samples = vec![Vec::new(); count];
    for round in 0.. {
        if round >= FEWEST_ROUNDS && start.elapsed().as_secs_f64() > seconds {
            break;
        }
        // Each goes first equally often, and follows each neighbour equally often.
        let mut order: Vec<_> = (0..count).map(|turn| (round + turn) % count).collect();
        if round / count % 2 == 1 {
            order.reverse();
        }
        for index in order {
            samples[index].push(samplers[index](false)?);
        }
    }
    check(samplers)?;
    let median = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    };
    Ok(samples.into_iter().map(median).collect())
}

/// The mean nanoseconds of `count` runs of `work`.
#[inline]
pub fn time(count: u32, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..count).try_for_each(|_| work())?;
    Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(count))
}

/// One of the benchmark's other programs.
pub fn program(name: &str) -> Result<Command> {
    let path = std::env::current_exe()?.with_file_name(name);
    ensure!(path.exists(), "no {}; use benches/run", path.display());
    Ok(Command::new(path))
}

/// Times a program from its start to its first output, or to its end if it has none.
pub fn start_up(name: &str, arguments: &[&str]) -> Result<Sampler> {
    let mut command = program(name)?;
    command.args(arguments).stdout(Stdio::piped());
    Ok(Box::new(move |_| {
        let start = Instant::now();
        let mut child = command.spawn()?;
        let output = child.stdout.as_mut().context("no pipe")?;
        let _bytes = output.read(&mut [0])?;
        let nanoseconds = start.elapsed().as_secs_f64() * 1e9;
        ensure!(child.wait()?.success(), "{command:?} failed");
        Ok(nanoseconds)
    }))
}
