//! The kernels of `tiles.cu`.

use anyhow::Result;
use gpushim_cpu::image::Simd;
use gpushim_vector_tests::{Built, Launch};

legs!(rearranged_kernels_agree_with_portable_code);

fn rearranged_kernels_agree_with_portable_code(simd: Simd) -> Result<()> {
    let built = Built::new(include_str!("tiles.cu"), "vector")?;
    assert_eq!(built.contents.kernels.len(), 15);
    for kernel in &built.contents.kernels {
        let (compiler, reason) = built.compiler(&kernel.name)?;
        assert_eq!(compiler, "vector", "{}: {reason}", kernel.name);
        assert!(
            reason.contains("rows at once") || !kernel.name.starts_with("rows_"),
            "{reason}"
        );
        assert!(
            reason.starts_with("8 lanes") || !kernel.name.ends_with("eighths"),
            "{reason}"
        );
        for ([x, y], n) in [
            ([16, 16], 13),
            ([32, 8], 21),
            ([21, 12], 9),
            ([32, 7], 4),
            ([8, 4], 6),
        ] {
            let (grid, block) = ([2, 1, 1], [x, y, 1]);
            // SAFETY: these kernels stay within the memory of such a launch.
            unsafe { built.agreed_output(&kernel.name, Launch { grid, block, n }, simd) }?;
        }
    }
    Ok(())
}
