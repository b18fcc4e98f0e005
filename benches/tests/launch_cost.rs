//! The benchmark's figures that are counts, and so hold on any machine under any load.

use std::process::Command;

#[test]
fn a_launch_allocates_nothing() {
    let output = Command::new(env!("CARGO_BIN_EXE_launch-cost"))
        .arg("50000")
        .env(
            "GPUSHIM_CUDA_LIBRARY",
            concat!(env!("OUT_DIR"), "/idle_driver.so"),
        )
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let [_, allocations, _]: [f64; 3] = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(allocations, 0.0);
}
