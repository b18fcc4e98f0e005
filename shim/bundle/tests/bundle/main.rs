//! Tests of the crate through its public interface.

mod file;
mod images;
mod names;
mod sources;
mod targets;
mod toolchains;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::with_cases(512)
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, gpushim_bundle::Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(
        message.contains(expected),
        "{expected:?} is not in {message:?}"
    );
}

/// A kernel's parameter sizes.
#[track_caller]
fn sizes(contents: &gpushim_bundle::Contents, name: &str) -> Vec<usize> {
    let parameters = contents.kernel(name).unwrap().parameters.as_ref().unwrap();
    parameters.iter().map(|parameter| parameter.size).collect()
}
