//! The shortest useful gpushim program, on the device that its argument selects.

use gpushim_bench::{Shim, first_result};

fn main() -> anyhow::Result<()> {
    first_result(Shim::on(&std::env::args().nth(1).unwrap_or("auto".into()))?)
}
