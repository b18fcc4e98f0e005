//! Random programs over several streams and threads, against running them in order.
//!
//! Each buffer has a twin on the host. A step locks the buffers that it uses, queues its work and
//! does the same to their twins at once. So the locks give the order that gpushim must keep.

use crate::{Case, Outcome, Rig, block_on};
use fastrand::Rng;
use gpushim::{Buffer, Graph, Grid, Kernel, Result, Stream};
use parking_lot::{Mutex, RwLock};
use std::sync::Arc;

pub const CASES: &[Case] = crate::cases![programs_on_one_thread, programs_on_four_threads];

const STREAMS: usize = 4;
const BUFFERS: usize = 6;
const GRAPHS: usize = 3;
const LENGTH: usize = 64;

fn programs_on_one_thread(rig: &Rig) -> Outcome {
    seeds(rig).try_for_each(|seed| run(rig, seed, 1))
}

fn programs_on_four_threads(rig: &Rig) -> Outcome {
    seeds(rig).try_for_each(|seed| run(rig, seed, 4))
}

/// Odd seeds leave the pool so little room that it hands out blocks which are still busy.
fn run(rig: &Rig, seed: u64, threads: usize) -> Outcome {
    let pool = rig.device.pool();
    let limit = pool.stats().limit;
    if seed % 2 == 1 {
        pool.set_limit(2 * LENGTH * size_of::<u32>());
    }
    let outcome = Program::run(rig, seed, threads);
    pool.set_limit(limit);
    outcome
}

fn seeds(rig: &Rig) -> std::ops::Range<u64> {
    let count = setting("GPUSHIM_TEST_SEEDS", 12).into();
    0..if rig.sweeping { 1 } else { count }
}

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// A buffer and its twin. Graphs go on using both after the program has dropped the buffer.
struct Pair {
    buffer: Option<Buffer<u32>>,
    twin: Vec<u32>,
    pinned: bool,
}

type Shared = Arc<RwLock<Pair>>;

/// Work that a graph can record. It writes one buffer, and may read another.
#[derive(Clone, Copy)]
enum Work {
    Fill {
        from: usize,
        value: u32,
    },
    Copy {
        from: usize,
    },
    /// `idle` makes it slow, so that a real device shows a missing wait too.
    Mix {
        idle: u32,
    },
}

impl Work {
    fn random(rng: &mut Rng) -> Self {
        let from = rng.usize(LENGTH / 2..LENGTH);
        match rng.u8(..8) {
            0 => Self::Fill {
                from,
                value: rng.u32(..),
            },
            1 | 2 => Self::Copy { from },
            3 => Self::Mix {
                idle: setting("GPUSHIM_TEST_IDLE", 20_000),
            },
            _ => Self::Mix { idle: 0 },
        }
    }

    /// False if another thread has just dropped one of the buffers.
    fn queue(self, mix: &Kernel, stream: &Stream, to: &mut Pair, source: &Pair) -> Result<bool> {
        let (Some(to), Some(source)) = (&mut to.buffer, &source.buffer) else {
            return Ok(false);
        };
        match self {
            Self::Fill { from, value } => stream.fill(to.slice_mut(from..LENGTH)?, value)?,
            Self::Copy { from } => {
                stream.copy(to.slice_mut(from..LENGTH)?, source.slice(from..LENGTH)?)?
            }
            // SAFETY: both buffers have an element for each thread.
            Self::Mix { idle } => unsafe {
                stream.launch(mix, Grid::new(1, LENGTH as u32), (to, source, idle))?
            },
        }
        Ok(true)
    }

    fn model(self, to: &mut [u32], source: &[u32]) {
        match self {
            Self::Fill { from, value } => to[from..].fill(value),
            Self::Copy { from } => to[from..].copy_from_slice(&source[from..]),
            Self::Mix { .. } => {
                for (to, source) in to.iter_mut().zip(source) {
                    *to = to.wrapping_mul(31).wrapping_add(source ^ source >> 7);
                }
            }
        }
    }
}

/// A graph, its buffers in the order of their locks, and its work with indexes into those.
struct Recording {
    graph: Graph,
    pairs: Vec<Shared>,
    work: Vec<(Work, usize, usize)>,
}

struct Program<'a> {
    rig: &'a Rig,
    seed: u64,
    mix: Kernel,
    streams: Vec<Mutex<Arc<Stream>>>,
    buffers: Vec<Mutex<Shared>>,
    graphs: [Mutex<Option<Arc<Recording>>>; GRAPHS],
}

impl<'a> Program<'a> {
    fn run(rig: &'a Rig, seed: u64, threads: usize) -> Outcome {
        let mut rng = Rng::with_seed(seed);
        let mut program = Self {
            rig,
            seed,
            mix: rig.kernels()?.kernel("mix")?,
            streams: Vec::new(),
            buffers: Vec::new(),
            graphs: Default::default(),
        };
        for _ in 0..STREAMS {
            program.streams.push(Arc::new(rig.device.stream()?).into());
        }
        for _ in 0..BUFFERS {
            program.buffers.push(program.new_pair(&mut rng)?.into());
        }
        let (program, steps) = (&program, if rig.sweeping { 60 } else { 400 } / threads);
        std::thread::scope(|scope| {
            let thread =
                |mut rng| scope.spawn(move || (0..steps).try_for_each(|_| program.step(&mut rng)));
            let threads = Vec::from_iter((0..threads).map(|_| rng.fork()).map(thread));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("no panic"))
        })?;
        let mut buffers = program.buffers.iter();
        Ok(buffers.try_for_each(|pair| program.check(&pair.lock().read(), &mut rng))?)
    }

    fn stream(&self, rng: &mut Rng) -> Arc<Stream> {
        self.streams[rng.usize(..STREAMS)].lock().clone()
    }

    /// Some different buffers, in the order in which they must be locked.
    fn pairs(&self, count: usize, rng: &mut Rng) -> Vec<Shared> {
        let slots = rng.choose_multiple(&self.buffers, count);
        let mut pairs = Vec::from_iter(slots.iter().map(|slot| slot.lock().clone()));
        pairs.sort_by_key(Arc::as_ptr);
        pairs
    }

    fn new_pair(&self, rng: &mut Rng) -> Result<Shared> {
        let (stream, value, pinned) = (self.stream(rng), rng.u32(..), rng.u8(..5) == 0);
        let length = LENGTH * rng.usize(1..=2);
        let mut buffer = match pinned {
            true => self.rig.device.pinned(length)?,
            false => stream.alloc(length)?,
        };
        stream.fill(&mut buffer, value)?;
        let (buffer, twin) = (Some(buffer), vec![value; LENGTH]);
        Ok(Arc::new(RwLock::new(Pair {
            buffer,
            twin,
            pinned,
        })))
    }

    fn step(&self, rng: &mut Rng) -> Result<()> {
        match rng.u8(..100) {
            0..55 => self.work(rng)?,
            55..65 => self.replay(rng)?,
            65..69 => self.capture(rng)?,
            69..81 => {
                let new = self.new_pair(rng)?;
                let old = std::mem::replace(&mut *self.buffers[rng.usize(..BUFFERS)].lock(), new);
                old.write().buffer = None;
            }
            81..89 => self.check(&self.pairs(1, rng)[0].read(), rng)?,
            89..92 => self.overwrite(&mut self.pairs(1, rng)[0].write(), rng)?,
            92 if rng.bool() => block_on(self.stream(rng).finished())?,
            92 => self.stream(rng).synchronize()?,
            93 if rng.bool() => block_on(self.stream(rng).record()?.finished())?,
            93 => self.stream(rng).record()?.synchronize()?,
            94..96 => _ = self.stream(rng).is_idle()?,
            96 => self.stream(rng).wait(&self.stream(rng).record()?)?,
            97 => self.rig.device.pool().trim(),
            98 => *self.graphs[rng.usize(..GRAPHS)].lock() = None,
            _ => *self.streams[rng.usize(..STREAMS)].lock() = Arc::new(self.rig.device.stream()?),
        }
        Ok(())
    }

    fn work(&self, rng: &mut Rng) -> Result<()> {
        let (work, stream, pairs) = (Work::random(rng), self.stream(rng), self.pairs(2, rng));
        let (mut to, source) = if rng.bool() {
            (pairs[0].write(), pairs[1].read())
        } else {
            let source = pairs[0].read();
            (pairs[1].write(), source)
        };
        if work.queue(&self.mix, &stream, &mut to, &source)? {
            work.model(&mut to.twin, &source.twin);
        }
        Ok(())
    }

    fn capture(&self, rng: &mut Rng) -> Result<()> {
        let (pairs, mut recorded) = (self.pairs(3, rng), Vec::new());
        let graph = self.rig.device.capture(|stream| {
            for _ in 0..rng.u8(1..5) {
                let (work, to) = (Work::random(rng), rng.usize(..3));
                let source = (to + rng.usize(1..3)) % 3;
                let mut locked = Vec::from_iter(pairs.iter().map(|pair| pair.write()));
                let [written, read] = locked.get_disjoint_mut([to, source]).expect("two of three");
                if work.queue(&self.mix, stream, written, read)? {
                    recorded.push((work, to, source));
                }
            }
            Ok(())
        })?;
        let recording = Recording {
            graph,
            pairs,
            work: recorded,
        };
        *self.graphs[rng.usize(..GRAPHS)].lock() = Some(Arc::new(recording));
        Ok(())
    }

    fn replay(&self, rng: &mut Rng) -> Result<()> {
        let Some(recording) = self.graphs[rng.usize(..GRAPHS)].lock().clone() else {
            return Ok(());
        };
        let stream = self.stream(rng);
        let mut locked = Vec::from_iter(recording.pairs.iter().map(|pair| pair.write()));
        stream.replay(&recording.graph)?;
        for &(work, to, source) in &recording.work {
            let [to, source] = locked.get_disjoint_mut([to, source]).expect("two of three");
            work.model(&mut to.twin, &source.twin);
        }
        Ok(())
    }

    fn overwrite(&self, pair: &mut Pair, rng: &mut Rng) -> Result<()> {
        let values = super::helpers::pattern(LENGTH, rng.u32(..));
        match &mut pair.buffer {
            Some(buffer) if pair.pinned => buffer.host_mut()?[..LENGTH].copy_from_slice(&values),
            Some(buffer) => self
                .stream(rng)
                .write(buffer.slice_mut(..LENGTH)?, &values)?,
            None => return Ok(()),
        }
        pair.twin = values;
        Ok(())
    }

    fn check(&self, pair: &Pair, rng: &mut Rng) -> Result<()> {
        let found = match &pair.buffer {
            Some(buffer) if pair.pinned => buffer.host()?[..LENGTH].to_vec(),
            Some(buffer) => self.stream(rng).download(buffer.slice(..LENGTH)?)?,
            None => return Ok(()),
        };
        assert_eq!(found, pair.twin, "the program of seed {}", self.seed);
        Ok(())
    }
}
