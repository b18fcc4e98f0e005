//! The figures that need no GPU.

use crate::report::Report;
use crate::timing::{program, start_up};
use anyhow::{Result, ensure};
use gpushim::Device;
use std::process::Stdio;

const IDLE_DRIVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/idle_driver.so"));

/// A leak of one byte in a hundred launches would exceed this.
const FLAT_BYTES: f64 = 65536.0;

pub fn measure(report: &mut Report) -> Result<()> {
    let cpu = Device::cpu()?;
    report.cpu = format!(
        "{}, {} threads",
        cpu.info().name,
        cpu.info().multiprocessors
    );
    launch_cost(report)?;
    let peers = [("empty program", Some(3.0))];
    report.compare("start to first CPU result", 1.0, &peers, || {
        Ok(vec![
            start_up("first-result", &["cpu"])?,
            start_up("empty", &[])?,
        ])
    });
    Ok(())
}

fn launch_cost(report: &mut Report) -> Result<()> {
    let work = "launch on an idle driver";
    if !report.wants(work) {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let driver = folder.path().join("libcuda.so.1");
    std::fs::write(&driver, IDLE_DRIVER)?;
    let mut command = program("launch-cost")?;
    command.arg("10000000").env("GPUSHIM_CUDA_LIBRARY", driver);
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    let [time, allocations, growth]: [f64; 3] = serde_json::from_slice(&output.stdout)?;
    report.add(work.into(), time, "ns", 60.0);
    report.add(
        "heap use of ten million launches".into(),
        allocations,
        "allocations",
        0.0,
    );
    report.add(
        "memory growth over those".into(),
        growth,
        "bytes",
        FLAT_BYTES,
    );
    Ok(())
}
