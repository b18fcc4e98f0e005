//! The vendors' own libraries, which load and answer without a GPU.

use crate::*;

fn vendor_library(path: &str) -> PathBuf {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.vendor");
    let root = std::env::var_os("GPUSHIM_TEST_VENDOR").map_or(default, PathBuf::from);
    root.join(path).canonicalize().expect("run .ci/vendor")
}

fn trace_hip(library: &Path) {
    let steps = [
        "hipRuntimeGetVersion &v",
        ".print v",
        "hipInit 0",
        "hipGetDeviceCount &n",
        "hipGetLastError",
    ];
    let traced = trace_unchanged(&["--log"], &mut script(library, &steps));
    let calls = [
        "hipRuntimeGetVersion",
        "hipInit",
        "hipGetDeviceCount",
        "hipGetLastError",
    ];
    assert_eq!(traced.counts(), calls.map(|call| (call, 1)).into());
    let version = traced.stdout.lines().nth(1).unwrap();
    traced.assert_says(&format!("hipRuntimeGetVersion(version={version}) = 0"));

    let folder = TempDir::new().unwrap();
    let mut client = binding::linked(folder.path(), library, &["-Wl,--allow-shlib-undefined"]);
    let traced = trace_unchanged(&[], &mut client);
    assert_eq!(
        traced.counts(),
        [("hipInit", 1), ("hipMalloc", 1), ("hipFree", 1)].into()
    );
    trace(&["--fail", "hipMalloc:1"], &client).assert_says("hipErrorOutOfMemory (2), injected");
}

#[test]
#[ignore = "needs HIP 6: .ci/vendor"]
fn hip_6_is_traced() {
    trace_hip(&vendor_library("hip6/lib/libamdhip64.so.6"));
}

#[test]
#[ignore = "needs Debian's libamdhip64-dev: .ci/vendor"]
fn hip_5_is_traced() {
    trace_hip(Path::new("/usr/lib/x86_64-linux-gnu/libamdhip64.so.5"));
}

#[test]
#[ignore = "needs NVIDIA's driver library: .ci/vendor"]
fn the_cuda_resolver_is_traced() {
    let library = vendor_library("compat/cuda-compat/libcuda.so.1");
    let steps = [
        "cuDriverGetVersion &v",
        ".resolve 'cuGetProcAddress_v2 12000",
        "cuDriverGetVersion &w",
        ".print w",
        "cuMemAlloc &a 100",
        "cuNoSuchCall",
        ".resolve 'cuGetProcAddress_v2 12000 2",
        "cuStreamQuery 0",
    ];
    let traced = trace_unchanged(&["--log"], &mut script(library, &steps));
    assert_eq!(traced.counts()["cuDriverGetVersion"], 2);
    traced.assert_says("cuMemAlloc(bytes=100) = 3 CUDA_ERROR_NOT_INITIALIZED");
    traced.assert_says("cuStreamQuery(stream=0x2)");
}

#[test]
#[ignore = "needs the toolkit's stub: .ci/vendor"]
fn a_driver_that_names_no_errors_is_traced() {
    let library = vendor_library("stub/targets/x86_64-linux/lib/stubs/libcuda.so");
    trace_unchanged(&[], &mut script(library, &["cuInit 0"])).assert_says("cuInit: error (34)");
}
