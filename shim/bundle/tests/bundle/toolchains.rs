//! Inspection of what the real toolchains make.

use crate::{assert_fails, sizes};
use gpushim_bundle::{Format, Inspection, inspect};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const SHAPES: &str = include_str!("../data/shapes.cu");
const CUDA_12: &str = "cuda12/nvidia/cuda_nvcc/bin";
const CUDA_13: &str = "cuda13/nvidia/cu13/bin";

struct Workshop(TempDir);

impl Workshop {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("shapes.cu"), SHAPES).unwrap();
        Self(folder)
    }

    /// Runs a tool whose last argument ends in the name of its output, and reads that.
    fn make(&self, tool: impl AsRef<OsStr>, arguments: &str) -> Vec<u8> {
        let mut command = Command::new(tool);
        let command = command
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
        let name = arguments.rsplit([' ', '=']).next().unwrap();
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn ptx(&self) -> Vec<u8> {
        let flags = "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_75";
        self.make("clang-19", &format!("{flags} -O1 -S shapes.cu -o k.ptx"))
    }
}

fn vendor(folder: &str, tool: &str) -> PathBuf {
    let root = std::env::var_os("GPUSHIM_TEST_VENDOR").unwrap_or(".vendor".into());
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    checkout.join(root).join(folder).join(tool)
}

/// Checks the format and targets, and that the image is refused when it is cut short.
#[track_caller]
fn inspected(image: &[u8], format: Format, targets: &str) -> Inspection {
    let found = inspect(image).unwrap();
    let names: Vec<_> = found.targets.iter().map(ToString::to_string).collect();
    assert_eq!((found.format, &*names.join(" ")), (format, targets));
    if format != Format::Ptx {
        for length in (32..image.len()).rev().step_by(97) {
            assert_fails(inspect(&image[..length]), "cut short");
        }
    }
    found
}

#[track_caller]
fn assert_lists_the_shapes(image: &[u8], format: Format, targets: &str) {
    let Inspection {
        contents, listed, ..
    } = inspected(image, format, targets);
    assert!(listed);
    assert_eq!(contents.kernels.len(), 4);
    assert_eq!(sizes(&contents, "plain"), [1, 2, 8, 8]);
    assert_eq!(sizes(&contents, "by_value"), [3, 320, 8]);
    assert_eq!(sizes(&contents, "ns::sum<float, 4>"), [8, 8]);
    assert!(sizes(&contents, "nothing").is_empty());
    let mut globals: Vec<_> = contents
        .globals
        .iter()
        .map(|g| (&*g.name, g.size))
        .collect();
    globals.sort_unstable();
    assert_eq!(globals, [("counter", 4), ("ns::weights", 36)]);
}

#[test]
#[ignore = "needs clang-19 and ptxas: .ci/vendor"]
fn cubins_agree_with_their_ptx() {
    let shop = Workshop::new();
    assert_lists_the_shapes(&shop.ptx(), Format::Ptx, "compute_75");
    for toolkit in [CUDA_12, CUDA_13] {
        for arch in ["sm_75", "sm_90", "sm_90a", "sm_100a", "sm_120"] {
            for mode in ["", "--compile-only"] {
                let arguments = format!("{mode} -arch={arch} k.ptx -o k.cubin");
                let cubin = shop.make(vendor(toolkit, "ptxas"), &arguments);
                assert_lists_the_shapes(&cubin, Format::Cubin, arch);
            }
        }
    }
}

#[test]
#[ignore = "needs ptxas: .ci/vendor"]
fn parameters_past_4_kib_keep_their_sizes() {
    let shop = Workshop::new();
    let ptx = ".version 8.1\n.target sm_75\n.address_size 64\n\
               .entry k(.param .u32 a, .param .align 8 .b8 b[30000]) { ret; }";
    std::fs::write(shop.0.path().join("k.ptx"), ptx).unwrap();
    for toolkit in [CUDA_12, CUDA_13] {
        let cubin = shop.make(vendor(toolkit, "ptxas"), "-arch=sm_90 k.ptx -o k.cubin");
        assert_eq!(sizes(&inspect(&cubin).unwrap().contents, "k"), [4, 30000]);
    }
}

#[test]
#[ignore = "needs clang-19, ptxas and fatbinary: .ci/vendor"]
fn fatbins_give_their_parts() {
    let shop = Workshop::new();
    shop.ptx();
    shop.make(vendor(CUDA_13, "ptxas"), "-arch=sm_90a k.ptx -o k.cubin");
    let fatbin = |flags| {
        let parts = "--image3=kind=elf,sm=90a,file=k.cubin --image3=kind=ptx,sm=75,file=k.ptx";
        let arguments = format!("-64 {flags} {parts} --create=k.fatbin");
        shop.make(vendor(CUDA_13, "fatbinary"), &arguments)
    };
    let targets = "sm_90a compute_75";
    assert_lists_the_shapes(&fatbin("--compress=false"), Format::Fatbin, targets);
    for flags in ["--compress-all", "--compress-all --compress-mode=speed"] {
        assert!(!inspected(&fatbin(flags), Format::Fatbin, targets).listed);
    }
}

#[test]
#[ignore = "needs clang-19, clang-tools-19 and lld-19"]
fn amd_code_objects_and_offload_bundles() {
    let shop = Workshop::new();
    let compile = |flags| {
        let common = "-x hip --cuda-device-only -nogpuinc -nogpulib -O1";
        shop.make("clang-19", &format!("{common} {flags} shapes.cu -o k.out"))
    };
    let bare = compile("--offload-arch=gfx90a:xnack- --no-gpu-bundle-output");
    assert_lists_the_shapes(&bare, Format::AmdCodeObject, "gfx90a:xnack-");
    let both = compile("--offload-arch=gfx1100 --offload-arch=gfx942");
    assert_lists_the_shapes(&both, Format::AmdOffloadBundle, "gfx1100 gfx942");
    let compressed = compile("--offload-arch=gfx942 --offload-compress");
    assert!(!inspected(&compressed, Format::AmdOffloadBundle, "").listed);
}
