//! A bundle that the first release wrote must run in every later one.

use crate::npy;
use crate::sandbox::Sandbox;
use gpushim_bundle::{Bundle, Target};

const VERSION_1: &[u8] = include_bytes!("../../shim/bundle/tests/data/version-1.gpushim");

fn assert_runs(sandbox: &Sandbox, bundle: &[u8]) {
    sandbox.write("old.gpushim", bundle);
    sandbox.write("x.npy", npy::floats(&[1.0, 2.0, 3.0]));
    sandbox
        .gpushim("run old.gpushim saxpy --grid 1 --block 32 i32:3 f32:2 in:x.npy out:y.npy:f32:3")
        .succeeds();
    assert_eq!(sandbox.array::<f32>("y.npy"), [2.0, 4.0, 6.0]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "its CPU image is for x86-64")]
fn its_cpu_image_runs_with_no_compiler() {
    assert_runs(&Sandbox::bare(), VERSION_1);
}

#[test]
fn its_source_runs_on_a_chip_that_has_no_image() {
    let mut bundle = Bundle::parse(VERSION_1).unwrap();
    (bundle.images).retain(|image| !matches!(image.target, Target::Cpu(_)));
    assert_runs(&Sandbox::with_compiler(), &bundle.to_bytes());
}
