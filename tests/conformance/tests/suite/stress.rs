//! Many threads that make and drop everything, on five devices of three back ends.

use crate::machines::install;
use fastrand::Rng;
use gpushim::{Buffer, Device};
use gpushim_conformance::cases::Add;
use gpushim_conformance::{Case, Outcome, Rig, assert_settles, block_on, cases};
use gpushim_fakes::Setup;
use parking_lot::Mutex;

pub const CASES: &[Case] = cases![thirty_two_threads => alone];

const DEVICES: [&str; 5] = ["cuda:0", "cuda:1", "hip:0", "hip:1", "cpu"];
const ROUNDS: usize = 25;

type Shelf<T> = [Mutex<Option<T>>; 4];

/// Where threads leave things for others to use and drop.
#[derive(Default)]
struct Exchange {
    /// Each with the value that it holds throughout.
    buffers: Shelf<(Buffer<u32>, u32)>,
    others: Shelf<Box<dyn Send>>,
}

fn thirty_two_threads(_: &Rig) -> Outcome {
    let fakes = [Setup::cuda(), Setup::hip(6)].map(|setup| install(setup.device_count(2)));
    let exchange = Exchange::default();
    std::thread::scope(|scope| {
        for seed in 0..32 {
            let (exchange, fakes, mut rng) = (&exchange, &fakes, Rng::with_seed(seed));
            scope.spawn(move || {
                (0..ROUNDS)
                    .try_for_each(|_| round(exchange, &mut rng))
                    .unwrap();
                let current = fakes.each_ref().map(|fake| fake.load().current_device());
                assert_eq!(current, [None, Some(0)]);
            });
        }
    });
    drop(exchange);
    fakes.iter().for_each(|fake| assert_settles(fake.load()));
    Ok(())
}

fn round(exchange: &Exchange, rng: &mut Rng) -> Outcome {
    let mut pick = || Device::select(DEVICES[rng.usize(..DEVICES.len())]);
    let (rig, _unrelated_guard) = (Rig::new(pick()?), pick()?.activate()?);
    let (device, value) = (&rig.device, rng.u32(..1000));
    let (first, second, add) = (device.stream()?, device.stream()?, Add::new(&rig)?);
    let mut step = match rng.u8(..3) {
        0 => device.pinned(8)?,
        1 => device.managed(8)?,
        _ => first.alloc(8)?,
    };
    first.fill(&mut step, value)?;

    // It starts from a buffer that another thread made, on any device.
    let mut sum = second.zeros(8)?;
    let inherited = exchange.buffers[rng.usize(..4)].lock().take();
    let start = inherited.as_ref().map_or(0, |(_, start)| *start);
    if let Some((buffer, _)) = inherited {
        second.copy(&mut sum, &buffer)?;
    }
    let graph = device.capture(|recording| add.launch(recording, &mut sum, &step))?;
    add.launch(&first, &mut sum, &step)?;
    second.replay(&graph)?;
    let event = second.record()?;
    match rng.u8(..4) {
        0 => block_on(event.finished())?,
        1 => first.callback(move |_| drop(step))?,
        2 => device.pool().trim(),
        _ => first.wait(&event)?,
    }
    assert_eq!(first.download(&sum)?, [start + 2 * value; 8]);

    second.fill(&mut sum, value)?;
    let replaced = exchange.buffers[rng.usize(..4)]
        .lock()
        .replace((sum, value));
    let others = exchange.others[rng.usize(..4)]
        .lock()
        .replace(Box::new((second, graph, add, event)));
    drop((replaced, others));
    Ok(())
}
