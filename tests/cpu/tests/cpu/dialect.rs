//! The dialect that the CPU runs is one that the GPUs' real compilers take.

use crate::{data, machine};
use gpushim::Source;
use gpushim_compile::Compiler;
use std::path::PathBuf;

fn check(variable: &str, root: &str, target: &str) {
    let vendor = std::env::var_os("GPUSHIM_TEST_VENDOR").expect("GPUSHIM_TEST_VENDOR is set");
    let compiler =
        Compiler::on(machine().with_variable(variable, PathBuf::from(vendor).join(root)));
    let library = Source::read(data("library.cu")).unwrap();
    let errors: Vec<_> = (gpushim_conformance::cases::dialect::sources().iter())
        .chain([&library])
        .filter_map(|source| compiler.compile(source, &target.parse().unwrap()).err())
        .map(|error| error.to_string())
        .collect();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}

#[test]
#[ignore = "needs NVRTC: .ci/vendor"]
fn nvrtc_compiles_every_case() {
    check("GPUSHIM_CUDA_ROOT", "cuda13/nvidia/cu13", "sm_90");
}

#[test]
#[ignore = "needs hipRTC: .ci/vendor"]
fn hiprtc_compiles_every_case() {
    check("GPUSHIM_ROCM_ROOT", "hip6", "gfx942");
}
