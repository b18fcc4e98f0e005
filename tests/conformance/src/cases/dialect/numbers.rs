//! Intrinsics and math functions: tables of C++ expressions, each beside its value in Rust.

use super::{math, tables};
use crate::{Case, Outcome, Rig};
use gpushim::{Grid, Source};
use half::f16;

pub const CASES: &[Case] = crate::cases![
    integer_intrinsics,
    conversions_and_exact_arithmetic,
    halves_and_bfloats,
    math_functions,
    atomics_and_shuffles_of_halves,
];

/// Three words, which `dialect_numbers.cu` reads as integers and as doubles.
pub(super) type Input = [u64; 3];

/// What an expression should give.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    Integer(i64),
    Exact(f64),
    /// With an error of at most the second number, relative to the first or to 1.
    Near(f64, f64),
    /// The back ends differ on this input.
    Any,
}

pub(super) type Row = (String, Box<dyn Fn(Input) -> Value>);

pub(super) fn row<T: Into<Value>>(
    text: impl Into<String>,
    value: impl Fn(Input) -> T + 'static,
) -> Row {
    (text.into(), Box::new(move |input| value(input).into()))
}

macro_rules! values {
    ($variant:ident as $wide:ty: $($narrow:ty),*) => {$(
        impl From<$narrow> for Value {
            fn from(value: $narrow) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )*};
}
values!(Integer as i64: bool, i32, u32, i64, u64);
values!(Exact as f64: f32, f64);

impl Value {
    fn admits(self, word: u64) -> bool {
        let real = f64::from_bits(word);
        match self {
            Self::Integer(value) => word == value as u64,
            Self::Exact(value) => real == value || (real.is_nan() && value.is_nan()),
            Self::Near(value, error) => (real - value).abs() <= error * value.abs().max(1.0),
            Self::Any => true,
        }
    }
}

fn source(rows: &[Row]) -> Source {
    let table: String = rows.iter().map(|row| format!("ROW({})\n", row.0)).collect();
    let text = include_str!("../../../kernels/dialect_numbers.cu");
    (Source::new("dialect_numbers.cu", text).define("WITH_ROWS", 1)).header("rows.h", table)
}

pub(super) fn sources() -> [Source; 4] {
    [
        tables::integers(),
        tables::reals(),
        tables::halves(),
        math::rows(),
    ]
    .map(|rows| source(&rows))
}

/// Tries every row on each pair of `edges`, and on 128 inputs from `random`.
fn check(rig: &Rig, rows: &[Row], edges: &[u64], random: fn(&mut fastrand::Rng) -> u64) -> Outcome {
    let mut generator = fastrand::Rng::with_seed(1);
    let pairs = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let inputs: Vec<Input> = (pairs.zip(edges.iter().cycle().skip(1).step_by(7)))
        .map(|((a, b), &c)| [a, b, c])
        .chain((0..128).map(|_| [(); 3].map(|()| random(&mut generator))))
        .collect();
    let (stream, module) = (rig.device.stream()?, rig.compile(source(rows))?);
    let on_device = stream.upload(&inputs)?;
    let mut out = stream.zeros::<u64>(inputs.len() * rows.len())?;
    let grid = Grid::new(1, inputs.len());
    // SAFETY: each thread reads one input, and writes a word for each row.
    unsafe {
        stream.launch(
            &module.kernel("evaluate")?,
            grid,
            (&on_device, rows.len() as i32, &mut out),
        )
    }?;
    let out = stream.download(&out)?;
    let wrong = rows
        .iter()
        .enumerate()
        .filter_map(|(column, (text, value))| {
            let mut results = inputs.iter().zip(out[column..].iter().step_by(rows.len()));
            let (&input, &word) = results.find(|&(&input, &word)| !value(input).admits(word))?;
            let (reals, real, expected) = (
                input.map(f64::from_bits),
                f64::from_bits(word),
                value(input),
            );
            Some(format!(
                "{text} of {input:x?} = {reals:?} is {word:#x} = {real:?}, not {expected:?}"
            ))
        });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

fn integer_intrinsics(rig: &Rig) -> Outcome {
    let edges = [
        0,
        1,
        32,
        33,
        0x7fff_ffff,
        0x8000_0000,
        0xffff_ffff,
        1 << 63,
        !0 >> 1,
        !0,
    ];
    check(rig, &tables::integers(), &edges, |random| random.u64(..))
}

/// A number of either sign, within a factor of 256 of 1.
fn moderate(random: &mut fastrand::Rng) -> u64 {
    let sign = if random.bool() { 1.0 } else { -1.0 };
    (sign * (1.0 + random.f64()) * 2f64.powi(random.i32(-8..8))).to_bits()
}

fn conversions_and_exact_arithmetic(rig: &Rig) -> Outcome {
    let edges = [
        0.0,
        0.5,
        -1.5,
        2.5,
        -3.0,
        3e9,
        -1e19,
        2e19,
        f64::INFINITY,
        f64::NAN,
    ];
    check(rig, &tables::reals(), &edges.map(f64::to_bits), moderate)
}

fn halves_and_bfloats(rig: &Rig) -> Outcome {
    let (tie, tiny) = (2049.0, 2f64.powi(-25));
    let edges = [
        0.0,
        tie,
        2051.0,
        257.0,
        tiny,
        3.0 * tiny,
        -3e-5,
        65519.0,
        -65520.0,
        f64::INFINITY,
        f64::NAN,
    ];
    check(rig, &tables::halves(), &edges.map(f64::to_bits), moderate)
}

fn math_functions(rig: &Rig) -> Outcome {
    check(rig, &math::rows(), &[], |random| {
        f64::from(0.02 + 0.96 * random.f32()).to_bits()
    })
}

fn atomics_and_shuffles_of_halves(rig: &Rig) -> Outcome {
    let (stream, module) = (
        rig.device.stream()?,
        rig.compile(source(&tables::halves()))?,
    );
    let (mut sum, mut sums) = (stream.zeros::<f16>(4)?, stream.zeros::<f16>(2)?);
    // SAFETY: it keeps within three halves and one pair.
    unsafe {
        stream.launch(
            &module.kernel("add_halves")?,
            Grid::new(9, 32),
            (&mut sum, &mut sums),
        )
    }?;
    assert_eq!(
        stream.download(&sum)?,
        [144.0, 144.0, 7.0, 0.0].map(f16::from_f32)
    );
    assert_eq!(stream.download(&sums)?, [288.0, 576.0].map(f16::from_f32));
    Ok(())
}
