//! What is the same whichever compiler generates the code.

use crate::instances::POINTER;
use crate::{Compiled, Error};
use gpushim_bundle::{Gfx, Image, Target};

/// The outer error means that another way may take the source. After the inner one, none is tried:
/// it would trade a message for other values.
pub type Attempt = Result<Result<Compiled, Error>, Error>;

/// Generations up to 9 have waves of 64 lanes, and the later ones are compiled for 32.
pub fn lanes(gfx: &Gfx) -> u32 {
    if generation(gfx) < 10 { 64 } else { 32 }
}

/// The 9 of `gfx90a` and of `gfx9-4-generic`.
fn generation(gfx: &Gfx) -> u32 {
    let name = gfx.chip.trim_start_matches("gfx");
    let digits = match name.split_once('-') {
        Some((digits, _)) => Some(digits),
        None => name.get(..name.len().saturating_sub(2)),
    };
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// The oldest that has the chip, since a runtime refuses versions newer than itself.
pub fn code_object_version(gfx: &Gfx) -> u32 {
    if gfx.chip.ends_with("generic") { 6 } else { 5 }
}

/// The options that go with IR for the chip. The lowering has fused what is to be fused.
pub fn options(gfx: &Gfx) -> Vec<String> {
    let version = format!("-mcode-object-version={}", code_object_version(gfx));
    vec![
        version,
        "-O3".into(),
        "-ffp-contract=off".into(),
        "-w".into(),
        // Merging a store before a loop with one inside it makes two loops of one, and then the
        // lanes of a wave reach the loop's barrier at different times.
        "-mllvm".into(),
        "-sink-common-insts=false".into(),
        // With operands that are parts of words, LLVM 19 takes `a - b` and `b - a` for one value.
        "-mllvm".into(),
        "-amdgpu-sdwa-peephole=false".into(),
    ]
}

/// The macros that the back end's headers read.
pub fn settings(gfx: &Gfx, native_warp: bool) -> String {
    let native = if native_warp {
        "#define __GPUSHIM_NATIVE_WARP 1\n"
    } else {
        ""
    };
    let (lanes, generation) = (lanes(gfx), generation(gfx));
    format!("#define __GPUSHIM_WAVE_SIZE {lanes}\n#define __GPUSHIM_GFX {generation}\n{native}")
}

/// The lines that define the include tree's primitives.
pub fn backend(gfx: &Gfx, native_warp: bool) -> String {
    let warps = if native_warp {
        "#include <gpushim/backend/amd_hip_warp.h>\n"
    } else {
        ""
    };
    settings(gfx, native_warp) + "#include <gpushim/backend/amd.h>\n" + warps
}

/// The image of a code object, without the variables that are not the user's.
pub fn image(code: Vec<u8>, gfx: &Gfx, compiler: &str) -> Result<Image<'static>, Error> {
    let mut image = Image::new(Target::Gfx(gfx.clone()), code)?.made_by(compiler);
    image.contents.globals.retain(|global| {
        let symbol = &global.symbol;
        !(symbol.starts_with(POINTER)
            || symbol == "gpushim_fault_record"
            || symbol.contains("__gpushim"))
    });
    Ok(image)
}
