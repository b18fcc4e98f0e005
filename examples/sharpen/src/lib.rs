//! Sharpens a picture with a kernel that `build.rs` compiled, so that no compiler is needed here.

mod picture;

pub use picture::Picture;

use gpushim::{Device, Embedded, Grid};

/// The kernel, for every target.
pub const BUNDLE: Embedded = gpushim::include_bundle!("sharpen");

/// A typed symbol for each kernel. A launch compiles if its arguments fit the C++ parameters:
///
/// ```no_run
/// # use {gpushim::*, sharpen::symbols::SHARPEN};
/// # unsafe fn f(s: Stream, m: Module, g: Grid, x: Buffer<u16>, mut y: Buffer<u16>) -> Result<()> {
/// unsafe { s.launch(&m.typed(SHARPEN)?, g, (&x, &mut y, 64, 64, 1, 255, 100)) }
/// # }
/// ```
///
/// It does not with a `float` for an `int`,
///
/// ```compile_fail,E0277
/// # use {gpushim::*, sharpen::symbols::SHARPEN};
/// # unsafe fn f(s: Stream, m: Module, g: Grid, x: Buffer<u16>, mut y: Buffer<u16>) -> Result<()> {
/// unsafe { s.launch(&m.typed(SHARPEN)?, g, (&x, &mut y, 64, 64, 1, 255, 1.0_f32)) }
/// # }
/// ```
///
/// with a buffer of another element,
///
/// ```compile_fail,E0277
/// # use {gpushim::*, sharpen::symbols::SHARPEN};
/// # unsafe fn f(s: Stream, m: Module, g: Grid, x: Buffer<u8>, mut y: Buffer<u16>) -> Result<()> {
/// unsafe { s.launch(&m.typed(SHARPEN)?, g, (&x, &mut y, 64, 64, 1, 255, 100)) }
/// # }
/// ```
///
/// with a shared buffer where the kernel writes,
///
/// ```compile_fail,E0277
/// # use {gpushim::*, sharpen::symbols::SHARPEN};
/// # unsafe fn f(s: Stream, m: Module, g: Grid, x: Buffer<u16>, mut y: Buffer<u16>) -> Result<()> {
/// unsafe { s.launch(&m.typed(SHARPEN)?, g, (&x, &y, 64, 64, 1, 255, 100)) }
/// # }
/// ```
///
/// or with an argument left out.
///
/// ```compile_fail,E0277
/// # use {gpushim::*, sharpen::symbols::SHARPEN};
/// # unsafe fn f(s: Stream, m: Module, g: Grid, x: Buffer<u16>, mut y: Buffer<u16>) -> Result<()> {
/// unsafe { s.launch(&m.typed(SHARPEN)?, g, (&x, &mut y, 64, 64, 1, 255)) }
/// # }
/// ```
pub mod symbols {
    include!(concat!(env!("OUT_DIR"), "/sharpen.rs"));
}

/// The kernel's `TILE`.
const TILE: i32 = 16;

/// Adds to each colour `percent` of its difference from its blurred surroundings. Alpha is kept.
pub fn sharpen(device: &Device, picture: &mut Picture, percent: u16) -> gpushim::Result<()> {
    let kernel = device.load(BUNDLE)?.typed(symbols::SHARPEN)?;
    let stream = device.stream()?;
    let input = stream.upload(&picture.samples)?;
    let mut output = stream.upload(&picture.samples)?;

    let (width, height) = (picture.width as i32, picture.height as i32);
    let channels = picture.color.samples() as i32;
    let colours = if channels < 3 { 1 } else { 3 };
    let white = (1 << picture.depth as u32) - 1;
    let grid = Grid::cover((width, height, colours), (TILE, TILE, 1));
    let arguments = (
        &input,
        &mut output,
        width,
        height,
        channels,
        white,
        i32::from(percent),
    );
    // SAFETY: the kernel stays within width * height * channels samples, which both buffers have.
    unsafe { stream.launch(&kernel, grid, arguments)? };
    picture.samples = stream.download(&output)?;
    Ok(())
}
