//! `build`, `inspect` and `cache`.

use crate::sandbox::{KERNELS, Sandbox, assert_mentions};
use serde_json::Value;

fn targets(report: &Value) -> Vec<&str> {
    report["images"]
        .as_array()
        .unwrap()
        .iter()
        .map(|image| image["target"].as_str().unwrap())
        .collect()
}

#[test]
fn a_bundle_holds_what_was_asked_for() {
    let sandbox = Sandbox::with_compiler();
    sandbox
        .gpushim_with(
            "build k.cu -o k.gpushim --target CPU --with-source --kernel",
            ["ns::fill<short, 4>"],
        )
        .succeeds();
    let report = sandbox.gpushim("inspect k.gpushim --json").json();
    assert_eq!(
        (targets(&report), &report["source"]),
        (vec!["cpu"], &"k.cu".into())
    );
    assert_mentions(
        sandbox.gpushim("inspect k.gpushim").succeeds().stdout,
        &["ns::fill<short, 4>(*mut i16)"],
    );

    let mut damaged = sandbox.read("k.gpushim");
    damaged[100] ^= 1;
    sandbox.write("k.gpushim", damaged);
    sandbox
        .gpushim("inspect k.gpushim")
        .fails(1, &["k.gpushim", "checksum"]);
    sandbox
        .gpushim("run k.gpushim add --grid 1 --block 1")
        .fails(1, &["k.gpushim", "checksum"]);
}

#[test]
fn all_leaves_out_what_has_no_compiler_unless_strict() {
    let sandbox = Sandbox::with_compiler();
    let outcome = sandbox.gpushim("build k.cu -o k.gpushim --json");
    let warnings = outcome.stderr.clone();
    let report = outcome.json();
    assert!(targets(&report).contains(&"cpu"));
    let skipped = report["skipped"].as_array().unwrap();
    assert_eq!(
        targets(&report).len() + skipped.len(),
        gpushim_bundle::Target::all().len()
    );
    assert_mentions(
        warnings,
        &Vec::from_iter(skipped.iter().map(|left| left["target"].as_str().unwrap())),
    );
    let strict = sandbox.gpushim("build k.cu -o k.gpushim --strict");
    assert_eq!(strict.code, Some(i32::from(!skipped.is_empty())));
}

#[test]
fn a_named_target_with_no_compiler_is_an_error() {
    let sandbox = Sandbox::bare();
    sandbox.write("k.cu", KERNELS);
    sandbox
        .gpushim("build k.cu -o k.gpushim --target sm_90")
        .fails(1, &["sm_90", "nvidia-cuda-nvrtc"]);
    assert!(!sandbox.path("k.gpushim").exists());
}

#[test]
#[ignore = "needs NVRTC and hipRTC: .ci/vendor"]
fn one_bundle_holds_every_vendors_images() {
    let vendor = std::path::PathBuf::from(
        std::env::var_os("GPUSHIM_TEST_VENDOR").expect("GPUSHIM_TEST_VENDOR"),
    );
    let vendor = std::path::absolute(vendor).unwrap();
    let sandbox = Sandbox::with_compiler()
        .with("GPUSHIM_CUDA_ROOT", vendor.join("cuda13"))
        .with("GPUSHIM_ROCM_ROOT", vendor.join("hip6"));
    sandbox
        .gpushim("build k.cu -o k.gpushim --target sm_90 --target compute_75 --target gfx942,cpu")
        .succeeds();
    assert_eq!(
        targets(&sandbox.gpushim("inspect k.gpushim --json").json()),
        ["sm_90", "compute_75", "gfx942", "cpu"]
    );

    // The self-test's own kernels must suit the vendors' tools too.
    let kernels = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/selftest");
    sandbox
        .gpushim_with(
            "build -o s.gpushim --target gfx942,gfx1100",
            [format!("{kernels}.cu")],
        )
        .succeeds();
    let ptxas = sandbox.gpushim("which ptxas").succeeds().stdout;
    let mut assemble = sandbox.command(ptxas.trim());
    crate::sandbox::Outcome::of(assemble.args([
        "-arch=sm_90",
        "-o",
        "s.cubin",
        &format!("{kernels}.ptx"),
    ]))
    .succeeds();
    assert_eq!(
        targets(&sandbox.gpushim("inspect s.cubin --json").json()),
        ["sm_90"]
    );
}

#[test]
fn the_cache_is_shown_and_cleared() {
    let sandbox = Sandbox::with_compiler().with_paths("GPUSHIM_CACHE_DIR", &["cache"]);
    assert_eq!(sandbox.gpushim("cache --json").json()["entries"], 0);
    sandbox.write("cache/notes.txt", "mine");
    sandbox.write("small.cu", "__global__ void k() {}");
    sandbox
        .gpushim("run small.cu k --grid 1 --block 1")
        .succeeds();
    let report = sandbox.gpushim("cache --json").json();
    assert_eq!(
        (&report["entries"], &report["path"]),
        (&1.into(), &sandbox.shown("cache").into())
    );
    assert_eq!(sandbox.gpushim("cache clear --json").json()["entries"], 0);
    assert_eq!(sandbox.read("cache/notes.txt"), b"mine");
}
