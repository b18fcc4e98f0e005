//! The vector compiler, through the images that it makes.

mod choice;
mod features;
mod math;

use anyhow::Result;
use gpushim_vector_tests::Built;
use gpushim_vector_tests::random::{self, RandomKernel};

#[test]
#[ignore = "needs clang"]
fn random_kernels_agree_between_the_compilers() -> Result<()> {
    let kernels: Vec<_> = (0..40).map(RandomKernel::new).collect();
    let built = Built::new(&*random::source(&kernels), "vector")?;
    let mut vectorised = 0;
    for kernel in &kernels {
        let (compiler, reason) = built.compiler(&kernel.name)?;
        assert!(
            !reason.contains("failed") && !reason.contains("unknown"),
            "{}: {reason}",
            kernel.name
        );
        vectorised += usize::from(compiler == "vector");
        for &launch in &kernel.launches {
            // SAFETY: a random kernel stays within the memory of its launches.
            unsafe { built.agreed_output(&kernel.name, launch) }?;
        }
    }
    assert!(
        vectorised >= 30,
        "only {vectorised} kernels tested the vector compiler"
    );
    Ok(())
}
