//! Index variables, shared memory, barriers, warp functions and atomics.

use crate::{Case, Outcome, Rig};
use gpushim::{Grid, Source};

pub const CASES: &[Case] = crate::cases![
    index_variables_in_blocks_of_any_shape,
    static_shared_memory,
    extern_shared_memory,
    barriers_inside_called_functions,
    barriers_that_count,
    barriers_after_some_threads_returned,
    shuffles,
    votes_matches_and_reductions,
    partial_masks_in_divergent_branches,
    warps_that_are_not_full,
    atomics_on_shared_memory,
    atomics_across_blocks,
    a_fence_publishes_to_the_last_block,
];

type Triple = [u32; 3];

const GRID: Triple = [3, 2, 2];
const ANY_BLOCKS: &[Triple] = &[[1, 1, 1], [33, 1, 1], [7, 5, 3], [1, 16, 64], [1024, 1, 1]];
const WHOLE_WARPS: &[Triple] = &[[32, 1, 1], [4, 6, 4], [1024, 1, 1]];
/// The words of output that each thread has.
const RESULTS: usize = 16;

pub(super) fn source() -> Source {
    let text = include_str!("../../../kernels/dialect_threads.cu");
    Source::new("dialect_threads.cu", text)
}

/// One thread of a launch, and the inputs of its block.
struct Thread<'a> {
    shape: Triple,
    block_number: usize,
    block: &'a [u32],
    number: usize,
}

impl Thread<'_> {
    fn value(&self) -> u32 {
        self.block[self.number]
    }

    fn lane(&self) -> usize {
        self.number % 32
    }

    fn warp(&self) -> &[u32] {
        &self.block[self.number - self.lane()..self.block.len().min((self.number | 31) + 1)]
    }

    fn ballot(&self, vote: impl Fn(u32) -> bool) -> u32 {
        let lanes = self.warp().iter().enumerate();
        lanes.map(|(lane, &v)| u32::from(vote(v)) << lane).sum()
    }

    fn count(&self, vote: impl Fn(u32) -> bool) -> u32 {
        self.block.iter().filter(|&&v| vote(v)).count() as u32
    }
}

fn sum<'a>(values: impl IntoIterator<Item = &'a u32>) -> u32 {
    values.into_iter().fold(0, |sum, &v| sum.wrapping_add(v))
}

/// Runs a kernel on random input. Returns that, and the output.
fn run(rig: &Rig, name: &str, grid: Triple, block: Triple) -> Outcome<(Vec<u32>, Vec<u32>)> {
    let (stream, kernel) = (rig.device.stream()?, rig.compile(source())?.kernel(name)?);
    let threads = grid.iter().chain(&block).product::<u32>() as usize;
    let mut random = fastrand::Rng::with_seed(threads as u64);
    let input: Vec<u32> = (0..threads).map(|_| random.u32(..)).collect();
    let (on_device, mut out) = (stream.upload(&input)?, stream.zeros(RESULTS * threads)?);
    let grid = Grid::new(grid, block).shared_memory(4096);
    // SAFETY: every kernel of the file keeps within these buffers and this much shared memory.
    unsafe { stream.launch(&kernel, grid, (&on_device, &mut out)) }?;
    Ok((input, stream.download(&out)?))
}

/// Checks the first results of every thread, in blocks of each shape.
fn check(
    rig: &Rig,
    name: &str,
    shapes: &[Triple],
    expected: impl Fn(&Thread) -> Vec<u32>,
) -> Outcome {
    for &shape in shapes {
        let (input, output) = run(rig, name, GRID, shape)?;
        let mut results = output.chunks(RESULTS);
        let size = shape.iter().product::<u32>() as usize;
        for (block_number, block) in input.chunks(size).enumerate() {
            for (number, results) in (0..size).zip(&mut results) {
                let expected = expected(&Thread {
                    shape,
                    block_number,
                    block,
                    number,
                });
                assert_eq!(
                    results[..expected.len()],
                    expected,
                    "{name}: thread {number} of block {block_number}, in blocks of {shape:?}"
                );
            }
        }
    }
    Ok(())
}

fn index_variables_in_blocks_of_any_shape(rig: &Rig) -> Outcome {
    let split = |n: usize, [x, y, _]: Triple| [n as u32 % x, n as u32 / x % y, n as u32 / x / y];
    let expected = |t: &Thread| {
        let (thread, block) = (split(t.number, t.shape), split(t.block_number, GRID));
        [&thread[..], &block, &t.shape, &GRID, &[32]].concat()
    };
    check(rig, "indices", ANY_BLOCKS, expected)?;
    check(rig, "indices_after_a_barrier", ANY_BLOCKS, expected)
}

fn static_shared_memory(rig: &Rig) -> Outcome {
    check(rig, "static_shared", ANY_BLOCKS, |t| {
        vec![t.block[t.block.len() - 1 - t.number], t.block[0]]
    })
}

fn extern_shared_memory(rig: &Rig) -> Outcome {
    check(rig, "dynamic_shared", ANY_BLOCKS, |t| {
        let other = t.block[(t.number + 1) % t.block.len()];
        vec![other, other & 0xff, !other]
    })
}

fn barriers_inside_called_functions(rig: &Rig) -> Outcome {
    check(rig, "barriers_in_functions", &ANY_BLOCKS[..4], |t| {
        let remainders = t.block.iter().map(|v| v % 7).sum();
        vec![
            sum(t.block),
            remainders,
            t.value().wrapping_add(t.value() % 40),
        ]
    })
}

fn barriers_that_count(rig: &Rig) -> Outcome {
    check(rig, "counting_barriers", &ANY_BLOCKS[..3], |t| {
        let all_odd = u32::from(t.count(|v| v % 2 == 0) == 0);
        vec![
            t.count(|v| v & 6 != 0),
            t.count(|v| v % 5 == 0),
            all_odd,
            1,
            1,
            0,
        ]
    })
}

fn barriers_after_some_threads_returned(rig: &Rig) -> Outcome {
    check(rig, "barriers_after_returns", ANY_BLOCKS, |t| {
        let next = Some(t.number + 3).filter(|&next| next < t.block.len());
        let pair = t.block[next.unwrap_or(0)..].iter().step_by(2).take(2);
        vec![if t.number % 3 == 0 { sum(pair) } else { 0 }]
    })
}

fn shuffles(rig: &Rig) -> Outcome {
    check(rig, "shuffles", WHOLE_WARPS, |t| {
        let lane = t.lane();
        let from = |allowed: bool, source: usize| t.warp()[if allowed { source } else { lane }];
        vec![
            from(true, 5),
            from(true, t.value() as usize % 32),
            from(lane >= 3, lane.wrapping_sub(3)),
            from(lane < 25, lane + 7),
            from(true, lane ^ 21),
            from(true, lane / 8 * 8 + 3),
            from(lane % 8 >= 3, lane.wrapping_sub(3)),
            from(lane % 4 < 3, lane + 1),
            from(lane & 8 != 0, lane ^ 9),
            from(true, lane ^ 1) % 1000,
            from(true, lane ^ 2),
            from(lane < 31, lane + 1),
            !from(lane < 31, lane + 1),
        ]
    })
}

fn votes_matches_and_reductions(rig: &Rig) -> Outcome {
    let number = rig
        .device
        .info()
        .arch
        .strip_prefix("sm_")
        .and_then(|n| n.parse::<u32>().ok());
    let has_reductions = number.is_none_or(|number| number >= 80);
    check(rig, "votes", WHOLE_WARPS, |t| {
        let any = t.ballot(|v| v % 40 == 0) != 0;
        let alike = (t.number & !31) / 48 == (t.number | 31) / 48;
        let mut results = vec![
            t.ballot(|v| v & 4 != 0),
            any.into(),
            (!any).into(),
            t.ballot(|v| v % 5 == t.value() % 5),
            if alike { !0 } else { 0 },
            alike.into(),
            sum(t.warp()),
            (t.warp().iter()).fold(i32::MAX, |least, &v| least.min(v as i32)) as u32,
            t.warp().iter().fold(0, |most, &v| v.max(most)),
            t.warp().iter().fold(0, |bits, v| bits ^ v),
        ];
        results.truncate(if has_reductions { 10 } else { 6 });
        results
    })
}

fn partial_masks_in_divergent_branches(rig: &Rig) -> Outcome {
    check(rig, "divergent_warps", WHOLE_WARPS, |t| {
        let side = t.ballot(|v| v % 2 == t.value() % 2);
        let first = t.warp()[side.trailing_zeros() as usize];
        let last = t.warp()[side.ilog2() as usize];
        let mut results = match t.value() % 2 {
            1 => vec![first, t.ballot(|v| v % 4 == 3), last / 2],
            _ => vec![1, last, 0],
        };
        results.extend([t.warp()[t.lane() ^ 16], t.value() >> 1 & 1]);
        results
    })
}

fn warps_that_are_not_full(rig: &Rig) -> Outcome {
    check(rig, "short_warps", ANY_BLOCKS, |t| {
        let staying = t.ballot(|v| v % 4 != 0);
        match t.value() % 4 {
            0 => vec![0, 0],
            _ => vec![staying, t.warp()[staying.trailing_zeros() as usize]],
        }
    })
}

fn atomics_on_shared_memory(rig: &Rig) -> Outcome {
    check(rig, "shared_atomics", &ANY_BLOCKS[..3], |t| {
        (0..4).map(|bin| t.count(|v| v % 4 == bin)).collect()
    })
}

fn atomics_across_blocks(rig: &Rig) -> Outcome {
    let (input, out) = run(rig, "atomics", [61, 1, 1], [67, 1, 1])?;
    let (values, count) = (|| input.iter().copied(), input.len() as u32);
    let wide_sum: u64 = values().map(u64::from).sum();
    let real_sum = (wide_sum as f64).to_bits();
    let expected = [
        sum(&input),
        sum(&input).wrapping_neg(),
        values().fold(0, |least, v| (v as i32).min(least)) as u32,
        values().fold(0, u32::max),
        values().fold(0, |bits, v| bits ^ v),
        0xf0f0,
        count % 100,
        100 - count % 100,
        wide_sum as u32,
        (wide_sum >> 32) as u32,
        real_sum as u32,
        (real_sum >> 32) as u32,
        (values().map(|v| v % 8).sum::<u32>() as f32).to_bits(),
        3 * count,
    ];
    assert_eq!(out[..14], expected);
    assert_eq!(sum(&out[14..16]), sum(&input));
    Ok(())
}

fn a_fence_publishes_to_the_last_block(rig: &Rig) -> Outcome {
    let (input, out) = run(rig, "last_block", [10, 5, 2], [48, 1, 1])?;
    assert_eq!(out[..2], [sum(&input), 100]);
    Ok(())
}
