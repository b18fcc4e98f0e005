//! Launches: from one thread, from several, and as a graph.

use crate::timing::{Sampler, time};
use anyhow::Result;
use gpushim_bench::{Bare, Contender, Operands, Shim};
use std::sync::Barrier;

/// Few enough that the driver's queue never fills, so that the time is the caller's own.
const LAUNCHES: u32 = 200;
/// As many as the driver has queues to the device.
const STREAMS: usize = 8;
const GRAPH_KERNELS: u32 = 100;

/// A contender that launches, and the count that its sums must show.
struct Launcher<C: Contender> {
    operands: Operands<C>,
    contender: C,
    launched: u32,
}

impl<C: Contender> Launcher<C> {
    fn new(contender: C) -> Result<Self> {
        Ok(Self {
            operands: Operands::new(&contender)?,
            contender,
            launched: 0,
        })
    }

    /// One for each stream, all with the same loaded kernel.
    fn siblings() -> Result<Vec<Self>> {
        let first = C::new()?;
        (0..STREAMS).map(|_| Self::new(first.sibling()?)).collect()
    }

    fn sample(&mut self, check: bool) -> Result<f64> {
        self.sample_with(check, (LAUNCHES, 1), C::launch)
    }

    /// Times `steps` calls of `step`, each of which runs the kernel that many `times`.
    fn sample_with(
        &mut self,
        check: bool,
        (steps, times): (u32, u32),
        step: impl Fn(&C, &mut Operands<C>) -> Result<()>,
    ) -> Result<f64> {
        let each = time(steps, || step(&self.contender, &mut self.operands))?;
        self.launched += steps * times;
        let _guard = self.contender.guard()?;
        self.contender.synchronize()?;
        if check {
            self.operands.check(&self.contender, self.launched)?;
        }
        Ok(each)
    }
}

/// The mean over the streams, one at a time, since two streams can differ by more than two
/// contenders do.
fn on_each_stream<C: Contender>(
    sample: impl Fn(&mut Launcher<C>, bool) -> Result<f64> + 'static,
) -> Result<Sampler> {
    let mut launchers = Launcher::siblings()?;
    Ok(Box::new(move |check| {
        let times = launchers.iter_mut().map(|launcher| sample(launcher, check));
        Ok(times.sum::<Result<f64>>()? / STREAMS as f64)
    }))
}

pub fn guarded<C: Contender>() -> Result<Sampler> {
    on_each_stream::<C>(|launcher, check| {
        let _guard = launcher.contender.guard()?;
        launcher.sample(check)
    })
}

pub fn through_newer_call() -> Result<Sampler> {
    on_each_stream::<Bare>(|launcher, check| {
        let _guard = launcher.contender.guard()?;
        launcher.sample_with(check, (LAUNCHES, 1), Bare::launch_ex)
    })
}

/// The worst case: with nothing current, each launch switches the context there and back.
pub fn unguarded() -> Result<Sampler> {
    on_each_stream::<Shim>(|launcher, check| {
        Bare::leave_context()?;
        launcher.sample(check)
    })
}

/// The bare driver making the same switches, which tells their cost from gpushim's.
pub fn switching() -> Result<Sampler> {
    on_each_stream::<Bare>(|launcher, check| {
        launcher.sample_with(check, (LAUNCHES, 1), |bare, operands| {
            let _guard = bare.guard()?;
            bare.launch(operands)?;
            Bare::leave_context()
        })
    })
}

pub fn on_threads<C: Contender>() -> Result<Sampler> {
    Ok(at_once(Launcher::<C>::siblings()?))
}

/// Threads that launch one loaded kernel contend for it in the driver. These load a copy each.
pub fn on_threads_unshared() -> Result<Sampler> {
    let launchers = (0..STREAMS).map(|_| Launcher::new(Bare::new()?));
    Ok(at_once(launchers.collect::<Result<_>>()?))
}

fn at_once<C: Contender>(mut launchers: Vec<Launcher<C>>) -> Sampler {
    Box::new(move |check| {
        let ready = Barrier::new(launchers.len());
        let run = |launcher: &mut Launcher<C>| {
            let guard = launcher.contender.guard();
            ready.wait();
            let _guard = guard?;
            launcher.sample(check)
        };
        let total: Result<f64> = std::thread::scope(|scope| {
            let threads = Vec::from_iter(launchers.iter_mut().map(|l| scope.spawn(|| run(l))));
            threads
                .into_iter()
                .map(|thread| thread.join().expect("no panic"))
                .sum()
        });
        Ok(total? / launchers.len() as f64)
    })
}

/// A hundred kernels, until they have finished.
pub fn hundred<C: Contender>(as_graph: bool) -> Result<Sampler> {
    let mut launcher = Launcher::new(C::new()?)?;
    let graph = (launcher.contender).capture(&mut launcher.operands, GRAPH_KERNELS)?;
    Ok(Box::new(move |check| {
        let _guard = launcher.contender.guard()?;
        launcher.sample_with(check, (4, GRAPH_KERNELS), |contender, operands| {
            match as_graph {
                true => contender.replay(&graph)?,
                false => (0..GRAPH_KERNELS).try_for_each(|_| contender.launch(operands))?,
            }
            contender.synchronize()
        })
    }))
}

/// The least that a graph of a hundred dependent kernels can take: these return at once.
pub fn hundred_idle() -> Result<Sampler> {
    let mut launcher = Launcher::new(Bare::with_empty_kernel()?)?;
    let graph = (launcher.contender).capture(&mut launcher.operands, GRAPH_KERNELS)?;
    Ok(Box::new(move |check| {
        let _guard = launcher.contender.guard()?;
        launcher.sample_with(check, (4, 0), |bare, _| {
            bare.replay(&graph)?;
            bare.synchronize()
        })
    }))
}
