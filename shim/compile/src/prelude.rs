//! The headers that gpushim supplies.

use gpushim_bundle::{Source, Target};

/// A header's name and text.
pub(crate) type Header = (String, String);

macro_rules! files {
    ($($name:literal),*) => {
        &[$((concat!("gpushim/prelude/", $name), include_str!(concat!("prelude/", $name)))),*]
    };
}

/// The text that goes into every GPU compile, and so into its cache key.
pub(crate) const FILES: &[(&str, &str)] = files![
    "bfloat16.h",
    "cuda.h",
    "float16_functions.h",
    "float16_types.h",
    "half.h",
    "hip.h",
    "hip_intrinsics.h",
    "hip_rounding.h",
    "hip_warp.h",
    "math_constants.h",
    "packed.h",
    "rounding.h",
    "short_atomic.h",
    "standard.h"
];

/// Usual includes that have nothing to add to the prelude.
const ACCEPTED: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h \
    device_functions.h device_launch_parameters.h device_atomic_functions.h vector_types.h \
    vector_functions.h hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h \
    hip/device_functions.h assert.h cassert float.h cfloat limits.h climits math.h cmath stdbool.h \
    stddef.h cstddef stdint.h cstdint stdio.h cstdio stdlib.h cstdlib string.h cstring";

/// Headers of the CUDA toolkit, and what stands in where it has none.
const STAND_INS: [(&str, &str); 3] = [
    ("cuda_fp16.h", "#include <gpushim/prelude/half.h>"),
    (
        "cuda_bf16.h",
        "#include <cuda_fp16.h>\n#include <gpushim/prelude/bfloat16.h>",
    ),
    (
        "math_constants.h",
        "#include <gpushim/prelude/math_constants.h>",
    ),
];

const HIP_SPELLINGS: [(&str, &str); 2] = [
    ("hip/hip_fp16.h", "#include <cuda_fp16.h>"),
    (
        "hip/hip_bf16.h",
        "#include <cuda_bf16.h>\n\
         #define __hip_bfloat16 __nv_bfloat16\n\
         #define __hip_bfloat162 __nv_bfloat162",
    ),
];

/// The source as every back end gets it: able to include `gpushim/device.h`, and with no two
/// headers of one name. Of those the last counts, as a later setting would.
pub(crate) fn with_device_header(source: &Source) -> Source {
    let mut whole = source.clone();
    whole.headers.clear();
    let device = (
        "gpushim/device.h".into(),
        include_str!("prelude/device.h").into(),
    );
    for header in source.headers.iter().rev().chain([&device]) {
        if !holds(&whole, &header.0) {
            whole.headers.push(header.clone());
        }
    }
    whole
}

/// The source's text, between the target's prelude and `ending`.
pub(crate) fn wrap(source: &Source, target: &Target, ending: &str) -> String {
    let prelude = match target {
        Target::Gfx(_) => "hip.h",
        _ => "cuda.h",
    };
    let name = source.name.replace('\\', r"\\").replace('"', "\\\"");
    let text = &source.text;
    // A macro such as `T` would break the prelude and the compiler's own headers, so it follows them.
    let defines = (source.defines.iter()).filter(|(name, _)| !is_setting(name));
    let define = |(name, value): &(String, String)| {
        let bare = name.split('(').next().unwrap_or(name);
        // The last line closes a comment that the value may have opened.
        format!("#undef {bare}\n#define {name} {value}\n/**/\n")
    };
    let defines: String = defines.map(define).collect();
    // The empty line ends a last line that ends in a backslash.
    format!(
        "#include <gpushim/prelude/{prelude}>\n\
         #line 1 \"<defines>\"\n{defines}\
         #line 1 \"{name}\"\n{text}\n\n{ending}"
    )
}

/// Whether a macro may be meant for the prelude or the compiler's headers, and so precedes them.
pub(crate) fn is_setting(name: &str) -> bool {
    let prefixes = ["_", "GPUSHIM_", "CUDA_", "HIP_", "NDEBUG"];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The source's headers and gpushim's. A header of the user's hides gpushim's of that name, and so
/// does one that `toolkit_has`.
pub(crate) fn headers(source: &Source, toolkit_has: impl Fn(&str) -> bool) -> Vec<Header> {
    let on_disk = |name| (source.include_dirs.iter()).any(|folder| folder.join(name).is_file());
    let usual = (ACCEPTED.split(' ').map(|name| (name, "")))
        .chain(HIP_SPELLINGS)
        .chain(STAND_INS.into_iter().filter(|(name, _)| !toolkit_has(name)))
        .filter(|(name, _)| !on_disk(*name));
    let ours = (FILES.iter().copied().chain(usual))
        .filter(|(name, _)| !holds(source, name))
        .map(|(name, text)| (name.into(), text.into()));
    source.headers.iter().cloned().chain(ours).collect()
}

fn holds(source: &Source, name: &str) -> bool {
    source.headers.iter().any(|(held, _)| held == name)
}
