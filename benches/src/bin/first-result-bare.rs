//! The shortest useful program on the bare driver.

use gpushim_bench::{Bare, first_result};

fn main() -> anyhow::Result<()> {
    first_result(Bare::without_pool()?)
}
