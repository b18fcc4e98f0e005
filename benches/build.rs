//! Builds the benchmark's bundle and its idle driver, with only a C++ compiler.

use anyhow::{Result, ensure};
use gpushim_bundle::{Bundle, Image, Source, Target};
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=idle_driver.cpp");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);

    let cpu = gpushim_compile::compile(&Source::read("kernels/add.cu")?, &Target::cpu())?;
    let ptx = Image::new("compute_75".parse()?, std::fs::read("kernels/add.ptx")?)?;
    let bundle = Bundle::new(vec![cpu.image, ptx]);
    std::fs::write(out.join("add.gpushim"), bundle.to_bytes())?;

    let mut compiler = Command::new("c++");
    compiler.args(["-O2", "-shared", "-fPIC", "idle_driver.cpp", "-o"]);
    let status = compiler.arg(out.join("idle_driver.so")).status()?;
    ensure!(status.success(), "idle_driver.cpp does not compile");
    Ok(())
}
