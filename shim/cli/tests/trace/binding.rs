//! However a program reaches its driver, it gets the same one, and every call is seen.

use crate::*;

const HIP_CALLS: [&str; 3] = ["-DINIT=hipInit", "-DALLOCATE=hipMalloc", "-DFREE=hipFree"];
const CUDA_CALLS: [&str; 3] = [
    "-DINIT=cuInit",
    "-DALLOCATE=cuMemAlloc_v2",
    "-DFREE=cuMemFree_v2",
];

/// `linked.c`, which finds `library` by its own search path.
pub fn linked(folder: &Path, library: &Path, flags: &[&str]) -> Command {
    let is_hip = library.to_string_lossy().contains("amdhip");
    let search = format!(
        "-Wl,--disable-new-dtags,-rpath,{}",
        library.parent().unwrap().display()
    );
    let calls = if is_hip { HIP_CALLS } else { CUDA_CALLS };
    let output = folder.join("linked");
    compile(
        "linked.c",
        &output,
        &[flags, &calls, &[library.to_str().unwrap(), &search]].concat(),
    );
    Command::new(output)
}

#[test]
fn every_kind_of_link_is_seen() {
    for fake in [cuda(), Setup::hip(6).install()] {
        let names = fake.vendor().pick(
            ["cuInit", "cuMemAlloc", "cuMemFree"],
            ["hipInit", "hipMalloc", "hipFree"],
        );
        for flags in [
            &["-Wl,-z,lazy"][..],
            &["-Wl,-z,now"],
            &["-fno-plt"],
            &["-fno-pie", "-no-pie"],
        ] {
            let traced = trace_unchanged(&[], &mut linked(fake.folder(), fake.library(), flags));
            assert_eq!(
                traced.counts(),
                names.map(|name| (name, 1)).into(),
                "{flags:?}"
            );
        }
    }
}

#[test]
fn a_handle_and_a_resolver_give_the_same_trace() {
    let (cuda, hip) = (cuda(), Setup::hip(6).install());
    let by_symbol = [
        "cuMemAlloc_v2 &a 4096",
        "cuMemcpyHtoD_v2 a @ 100",
        "cuMemFree_v2 1",
    ];
    let by_name = ["cuMemAlloc &a 4096", "cuMemcpyHtoD a @ 100", "cuMemFree 1"];
    let of_hip = ["hipMalloc &a 4096", "hipMemcpy a @ 100 1", "hipFree 1"];
    for (fake, resolve, symbols, names) in [
        (
            &cuda,
            ".resolve 'cuGetProcAddress 11080",
            by_symbol,
            by_name,
        ),
        (
            &cuda,
            ".resolve 'cuGetProcAddress_v2 13000",
            by_symbol,
            by_name,
        ),
        (
            &cuda,
            ".resolve 'cuGetProcAddress_v2 15000",
            by_symbol,
            by_name,
        ),
        (&hip, ".resolve 'hipGetProcAddress 603", of_hip, of_hip),
    ] {
        let start = fake.vendor().pick(&CUDA_START[..], &["hipInit 0"]);
        let direct = trace(&[], &script(fake.library(), &[start, &symbols].concat()));
        let resolved = trace_unchanged(
            &[],
            &mut script(fake.library(), &[start, &[resolve], &names].concat()),
        );
        let mut counts = resolved.counts();
        assert_eq!(
            counts.remove(fake.vendor().pick("cuGetProcAddress", "hipGetProcAddress")),
            Some(3)
        );
        assert_eq!(counts, direct.counts());
        assert_eq!(resolved.summary["errors"], direct.summary["errors"]);
        for traced in [direct, resolved] {
            assert_eq!(traced.summary["leaked_bytes"], 4096, "{resolve}");
            assert_eq!(traced.summary["bytes_moved"]["host_to_device"], 100);
        }
    }
}

#[test]
fn a_look_up_keeps_its_version_and_stream() {
    let fake = cuda();
    // The legacy call writes only the low half of `t`, and takes only the low half of its size.
    let steps = [
        ".resolve 'cuGetProcAddress_v2 3000",
        ".store &t 0x700000000",
        "cuDeviceTotalMem &t 0",
        ".print t",
        "cuMemAlloc &a 0x100000040",
        ".resolve 'cuGetProcAddress_v2 13000 2",
        "cuStreamSynchronize 0",
        "cuNoSuchCall",
    ];
    let traced = trace_unchanged(&["--log"], &mut cuda_script(&fake, &steps));
    assert_eq!(
        traced.results(5),
        format!("0 {} 0 0 missing", 0x7_ffff_ffff_u64)
    );
    traced.assert_says("cuDeviceTotalMem(device=0, total=4294967295) = 0");
    traced.assert_says("cuStreamSynchronize(stream=0x2) = 0");
    assert_eq!(traced.summary["leaked_bytes"], 64);
    assert_eq!(fake.exit_report().calls.get("cuMemAlloc_v2"), None);
}

#[test]
fn the_program_sees_exactly_its_drivers_symbols() {
    let fake = Setup::hip(5).without(&["hipMallocAsync"]).install();
    let steps = [
        ".has 'hipMalloc",
        ".has 'hipMallocAsync",
        ".has 'cuInit",
        ".version 'hipMalloc 'hip_4.2",
        ".version 'hipMalloc 'hip_6.0",
    ];
    assert_eq!(
        trace_unchanged(&[], &mut script(fake.library(), &steps)).results(5),
        "1 0 0 1 0"
    );
}

#[test]
fn a_missing_driver_stays_missing() {
    let traced = trace_unchanged(&[], &mut script("libamdhip64.so.99", &[]));
    assert_eq!(traced.stdout, "no driver\n");
    traced.assert_says("nothing was traced");
    assert!(traced.counts().is_empty());
}

#[test]
fn a_programs_own_runtime_is_the_one_that_it_gets() {
    let (own, system) = (Setup::hip(6).install(), Setup::hip(6).install());
    let mut command = linked(own.folder(), own.library(), &[]);
    let traced = trace(&[], command.env("LD_LIBRARY_PATH", system.folder()));
    assert_eq!(traced.counts()["hipMalloc"], 1);
    assert_eq!(
        (own.exit_report().count("hipMalloc"), system.loads()),
        (1, 0)
    );
}

#[test]
fn a_library_that_uses_rtld_next_is_unaffected() {
    let fake = Setup::hip(6).install();
    let front = fake.folder().join("libfront.so");
    compile(
        "next.c",
        &front,
        &["-shared", "-fPIC", "-ldl", "-Wl,-soname,libfront.so"],
    );
    let mut command = linked(fake.folder(), fake.library(), &[front.to_str().unwrap()]);
    let traced = trace_unchanged(&[], &mut command);
    assert_eq!(traced.stdout, "in front\n0\n0\n0\n");
    assert_eq!(traced.counts()["hipInit"], 1);
}

#[test]
fn unheard_of_calls_arrive_intact() {
    let folder = TempDir::new().unwrap();
    let client = folder.path().join("client");
    let search = format!("-Wl,-rpath,{}", scratch().display());
    compile(
        "odd_client.cpp",
        &client,
        &[ODD_DRIVER.to_str().unwrap(), &search, "-ldl", "-Wl,-z,now"],
    );
    let calls = [
        "cuMany",
        "cuFloats",
        "cuLarge",
        "cuPair",
        "cuExtended",
        "cuVariadic",
        "cuOuter",
    ];
    for options in both_paths(&[&calls[..], &["cuWide", "cuCallBack"]].concat()) {
        let options: Vec<_> = options.iter().map(String::as_str).collect();
        let traced = trace_unchanged(&options, &mut Command::new(&client));
        assert!(
            traced.stdout.ends_with("libcuda.so.1 cuInit 1\n"),
            "{}",
            traced.stdout
        );
        let counts = traced.counts();
        assert_eq!(calls.map(|call| counts[call]), [1; 7]);
        // A driver's call of itself is not the program's; one from a callback is.
        assert_eq!((counts["cuInit"], counts["cuCallBack"]), (2, 2));
    }
}

/// Options under which these calls take the short path and the general one, and nothing fails.
fn both_paths(calls: &[&str]) -> [Vec<String>; 2] {
    let never = |call| format!("--fail={call}:1000000");
    [vec![], calls.iter().map(never).collect()]
}

#[test]
fn both_paths_record_the_same_fields_and_a_true_length() {
    let steps = [
        "cuModuleGetFunction &k 0 'step",
        "cuLaunchKernel k 1 2 3 4 5 0x700000006 7 8",
        ".store @16 1",
        ".store @72 2",
        ".store @112 30",
        "cuMemcpy2D_v2 @",
        "cuEventCreate 0 2",
        "cuCtxGetCurrent &k",
        "cuDeviceGetCount &k",
    ];
    let calls = [
        "cuLaunchKernel",
        "cuMemcpy2D",
        "cuEventCreate",
        "cuCtxGetCurrent",
        "cuDeviceGetCount",
    ];
    for options in both_paths(&calls) {
        let options: Vec<_> = options.iter().map(String::as_str).chain(["-l"]).collect();
        let traced = trace(&options, &script(&*ODD_DRIVER, &steps));
        for line in [
            r#"cuLaunchKernel(kernel="step", grid=[1,2,3], block=[4,5,6], shared=7, stream=0x8) = 0"#,
            r#"cuMemcpy2D(direction="host to device", width=30, height=0) = 0"#,
            "cuEventCreate(flags=2) = 0",
            "cuCtxGetCurrent(context=0x2a) = 0",
        ] {
            traced.assert_says(line);
        }
        let lengths = traced.column("calls", "total_ns");
        assert_eq!(lengths["cuCtxGetCurrent"], 0);
        let length = lengths["cuDeviceGetCount"];
        let elapsed = traced.summary["elapsed_ns"].as_u64().unwrap();
        assert!((900_000..elapsed).contains(&length), "{length}");
    }
}

#[test]
fn a_later_revision_is_counted_but_not_decoded() {
    let traced = trace(&[], &script(&*ODD_DRIVER, &["cuMemAlloc_v9 1 4096"]));
    assert_eq!(traced.counts(), [("cuMemAlloc", 1)].into());
    assert_eq!(traced.summary["peak_bytes"], 0);
}

#[test]
fn a_driver_can_be_loaded_again_and_again() {
    let reload = format!(".reload '{}", ODD_DRIVER.display());
    let traced = trace(
        &[],
        &script(&*ODD_DRIVER, &[&reload, "cuInit 0"].repeat(300)),
    );
    assert_eq!(traced.counts()["cuInit"], 300);
}
