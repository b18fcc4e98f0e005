//! Answers that were recorded from real drivers.

use crate::{Driver, PTX, at};
use gpushim_fakes::{Action, Device, Fault, Setup, in_child};
use serde_json::{Value, json};
use std::ffi::CStr;

fn record() -> Value {
    serde_json::from_str(include_str!("../../../data/h100-driver.json")).unwrap()
}

#[test]
fn misuse_gets_the_h100s_answers() {
    let cuda = Driver::new(Setup::cuda());
    let code = |symbol, arguments: &[usize]| cuda.try_get(symbol, arguments).err().unwrap_or(0);
    let allocate = |bytes| code("cuMemAlloc_v2", &[bytes]);
    let load = |text: &str| code("cuModuleLoadData", &[at(text)]);

    let before_init = code("cuDeviceGetCount", &[]);
    cuda.ok("cuInit", &[0]);
    let no_context = allocate(4);
    cuda.enter(0);
    let module = cuda.get("cuModuleLoadData", &[at(PTX)]);
    let (kernel, trap) = (cuda.kernel(PTX), cuda.kernel(&PTX.replace("ret", "trap")));
    let answers = json!({
        "cuDeviceGetCount before cuInit": before_init,
        "cuMemAlloc with no current context": no_context,
        "cuDeviceGet of ordinal 99": code("cuDeviceGet", &[99]),
        "cuMemAlloc of 0 bytes": allocate(0),
        "cuMemAlloc of 1 PiB": allocate(1 << 50),
        "cuModuleLoadData of PTX .version 9.9": load(&PTX.replace("8.0", "9.9")),
        "cuModuleLoadData of PTX with a syntax error": load(&PTX.replace('}', "")),
        "cuModuleLoadData of plain text": load("hello\0"),
        "cuModuleGetFunction of a missing name": code("cuModuleGetFunction", &[module, at(c"no")]),
        "cuLaunchKernel with 2048 threads a block": cuda.launch(kernel, 1, 2048, 0),
        "cuLaunchKernel with an empty grid": cuda.launch(kernel, 0, 1, 0),
        "cuLaunchKernel with 64 KiB dynamic shared memory, no opt-in": cuda.launch(kernel, 1, 1, 64 << 10),
        "cuMemAlloc in a forked child": libc::WEXITSTATUS(in_child(|| allocate(4))),
        "cuLaunchKernel of a kernel that traps": cuda.launch(trap, 1, 1, 0),
        "cuCtxSynchronize after the trap": cuda.call("cuCtxSynchronize", &[]),
        "cuMemAlloc after the trap": allocate(4),
    });
    assert_eq!(answers, record()["results"]);
    assert_eq!(cuda.loaded.report().calls_after_fork, 1);
}

#[test]
fn the_h100s_exports_names_attributes_and_parameters() {
    let (cuda, record) = (Driver::started(Setup::cuda()), record());
    for symbol in record["exports"].as_array().unwrap() {
        // SAFETY: the pointer is not used.
        let found = unsafe { cuda.loaded.symbol::<*const ()>(symbol.as_str().unwrap()) };
        assert!(found.is_some(), "{symbol}");
    }
    for (code, name) in record["errors"].as_object().unwrap() {
        let mut text = std::ptr::null();
        cuda.ok(
            "cuGetErrorName",
            &[code.parse().unwrap(), at(&raw mut text)],
        );
        // SAFETY: the driver gave a static string.
        assert_eq!(unsafe { CStr::from_ptr(text) }.to_str().unwrap(), name);
    }
    for (number, value) in record["attributes"].as_object().unwrap() {
        let answer = cuda.get("cuDeviceGetAttribute", &[number.parse().unwrap(), 0]);
        assert_eq!(answer as i32, *value, "attribute {number}");
    }
    let (kernel, mut offset, mut size) = (cuda.kernel(PTX), 0usize, 0usize);
    let parameters = [0, 1, 2, 3, 4].map(|index| {
        let arguments = [kernel, index, at(&raw mut offset), at(&raw mut size)];
        json!([cuda.call("cuFuncGetParamInfo", &arguments), offset, size])
    });
    let key =
        "cuFuncGetParamInfo of (u64,u64,u64,u32), as [result, offset, size] for indexes 0 to 4";
    assert_eq!(json!(parameters), record[key]);
}

#[test]
fn a_look_up_gives_the_form_for_its_version() {
    let cuda = Driver::started(Setup::cuda().devices([Device::new("card", "sm_86", 24)]));
    let total_memory = |version| {
        let mut entry: Option<extern "C" fn(&mut u64, i32) -> i32> = None;
        let name = at(c"cuDeviceTotalMem");
        cuda.ok("cuGetProcAddress_v2", &[name, at(&raw mut entry), version]);
        let mut bytes = 0;
        assert_eq!(entry.unwrap()(&mut bytes, 0), 0);
        bytes
    };
    assert_eq!(total_memory(12000), 24 << 30);
    assert_eq!(total_memory(2000), u64::from(u32::MAX));

    let mut query: Option<extern "C" fn(usize) -> i32> = None;
    cuda.ok(
        "cuGetProcAddress",
        &[at(c"cuStreamQuery"), at(&raw mut query), 12000, 2],
    );
    assert_eq!(query.unwrap()(0), 0);
    assert_eq!(cuda.loaded.report().calls["cuStreamQuery_ptsz"], 1);
}

#[test]
fn each_hip_has_its_own_ways() {
    for (major, no_device) in [(5, 101), (6, 100), (7, 100)] {
        let hip = Driver::new(Setup::hip(major).devices([]));
        assert_eq!(
            hip.get("hipRuntimeGetVersion", &[]) / 10_000_000,
            major as usize
        );
        assert_eq!(hip.call("hipInit", &[0]), no_device);
        hip.get("hipDriverGetVersion", &[]);
        assert_eq!(hip.call("hipGetLastError", &[]) != 0, major == 7);
        // SAFETY: the pointer is not used.
        let newer = unsafe {
            hip.loaded
                .symbol::<*const ()>("hipGetDevicePropertiesR0600")
        };
        assert_eq!(newer.is_some(), major > 5);
    }
}

#[test]
fn scripted_faults_strike() {
    let setup = (Setup::cuda().fault(Fault::fail("cuMemAlloc", 2).nth(2)))
        .fault(Fault::new("cuDeviceGet", Action::Crash))
        .fault(Fault::new("cuDeviceGetName", Action::Abort));
    let cuda = Driver::new(setup);
    for (symbol, signal) in [
        ("cuDeviceGet", libc::SIGSEGV),
        ("cuDeviceGetName", libc::SIGABRT),
    ] {
        assert_eq!(libc::WTERMSIG(in_child(|| cuda.call(symbol, &[]))), signal);
    }
    cuda.ok("cuInit", &[0]);
    cuda.enter(0);
    let failures = [(); 3].map(|()| cuda.try_get("cuMemAlloc_v2", &[4]).err());
    assert_eq!(failures, [None, Some(2), None]);
    assert_eq!(cuda.loaded.report().count("cuMemAlloc"), 3);
}
