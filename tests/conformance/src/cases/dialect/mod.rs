//! The language of kernels. Every expected value is worked out here, in Rust.

mod language;
mod math;
mod numbers;
mod tables;
mod threads;

use crate::Case;
use gpushim::Source;

pub(super) fn cases() -> Vec<Case> {
    [language::CASES, numbers::CASES, threads::CASES].concat()
}

/// Every source that these cases compile.
pub fn sources() -> Vec<Source> {
    let mut sources = vec![threads::source(), language::source()];
    sources.extend(numbers::sources());
    sources
}
