//! The five benchmark kernels, through `run`, against answers worked out here.

use crate::npy;
use crate::sandbox::Sandbox;

const SOURCE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../benches/kernels/bench.cu"
);

/// The values are small whole numbers, so every sum is exact in any order.
fn check_all(sandbox: &Sandbox, file: &str) {
    let run = |line: &str| {
        let (kernel, rest) = line.split_once(' ').unwrap();
        let words = [file, kernel].into_iter().chain(rest.split(' '));
        sandbox.gpushim_with("run --json", words).json()
    };
    let values =
        |count: usize, step| Vec::from_iter((0..count).map(|i| (i * step % 17) as f32 - 8.0));
    let (x, y) = (values(4096, 3), values(4096, 5));
    sandbox.write("x.npy", npy::floats(&x));
    sandbox.write("y.npy", npy::floats(&y));

    run("matmul --grid 4,4 --block 16,16 in:x.npy in:y.npy out:c.npy:f32:64x64 i32:64");
    let dot = |at: usize| {
        (0..64)
            .map(|k| x[at / 64 * 64 + k] * y[k * 64 + at % 64])
            .sum::<f32>()
    };
    let expected = (
        "'<f4'".into(),
        vec![64, 64],
        Vec::from_iter((0..4096).map(dot)),
    );
    assert_eq!(npy::parse(&sandbox.read("c.npy")), expected);

    let sums = Vec::from_iter(x[..4059].chunks(256).map(|block| block.iter().sum::<f32>()));
    run("reduce --grid 16 --block 256 --shared 1024 in:x.npy out:sums.npy:f32:16 i32:4059");
    assert_eq!(sandbox.array::<f32>("sums.npy"), sums);
    run("shfl --grid 16 --block 256 --repeat 2 in:x.npy out:shuffled.npy:f32:16 i32:4059");
    assert_eq!(sandbox.array::<f32>("shuffled.npy"), sums);

    let report =
        run("saxpy --grid 16 --block 256 --repeat 3 i32:4059 f32:2.5 in:x.npy inout:y.npy");
    let saxpy = |i: usize| if i < 4059 { 2.5 * x[i] + y[i] } else { y[i] };
    assert_eq!(
        sandbox.array::<f32>("y.npy"),
        Vec::from_iter((0..4096).map(saxpy))
    );
    assert!(report["median_ms"].as_f64().unwrap() > 0.0);
    assert_eq!(report["timed_launches"], 3);

    run("mandel --grid 38,32 --block 16,16 i32:600 i32:500 i32:4 out:steps.npy:i32:300000");
    let steps = |at: i32| {
        let (cr, ci) = (
            -2.0 + f64::from(at % 600) * 3.0 / 1024.0,
            -1.5 + f64::from(at / 600) * 3.0 / 1024.0,
        );
        let orbit = std::iter::successors(Some((0.0, 0.0)), |&(x, y)| {
            Some((x * x - y * y + cr, 2.0 * x * y + ci))
        });
        orbit
            .take(4)
            .take_while(|(x, y)| x * x + y * y <= 4.0)
            .count() as i32
    };
    // A point on an edge may fall either way in single precision.
    let differing = (0..)
        .zip(sandbox.array::<i32>("steps.npy"))
        .filter(|&(at, got)| got != steps(at));
    assert!(differing.count() <= 3);
}

#[test]
fn from_source_and_then_from_a_bundle_with_no_compiler() {
    let sandbox = Sandbox::with_compiler();
    check_all(&sandbox, SOURCE);
    sandbox
        .gpushim_with("build -o bench.gpushim --target cpu", [SOURCE])
        .succeeds();
    let bare = Sandbox::bare();
    bare.write("bench.gpushim", sandbox.read("bench.gpushim"));
    check_all(&bare, "bench.gpushim");
}
