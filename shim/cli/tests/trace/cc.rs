//! Programs that `gpushim cc` builds: what they, and their libraries, ask of each back end.

use crate::*;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    shared("libraries", |output| {
        let mut cc = Command::new(GPUSHIM);
        cc.arg("cc")
            .arg(program("libraries.c"))
            .arg("-o")
            .arg(output);
        cc.args(["-lcublas", "-lcurand", "-lnvToolsExt"]);
        assert!(cc.env("GPUSHIM_TARGETS", "cpu").status().unwrap().success());
    })
});

fn on(backend: &str, fake: Option<&Fake>) -> Command {
    let mut command = Command::new(&*PROGRAM);
    command.env("GPUSHIM_DEVICE", backend);
    command.envs(fake.map(|fake| (fake.variable(), fake.library())));
    command
}

#[test]
fn calls_kernels_and_ranges_show_on_every_back_end() {
    let (cuda, hip) = (cuda(), Setup::hip(6).install());
    for (backend, fake, allocate, launch) in [
        ("cpu", None, "cpu.memory_allocate", "cpu.launch"),
        ("cuda", Some(&cuda), "cuMemAlloc", "cuLaunchKernelEx"),
        ("hip", Some(&hip), "hipMalloc", "hipModuleLaunchKernel"),
    ] {
        let mut command = on(backend, fake);
        let traced = trace_unchanged(&[], command.env("GPUSHIM_VENDOR_LIBRARIES", "0"));
        assert!(traced.status.success(), "{}", traced.stderr);
        let (calls, kernels) = (traced.counts(), traced.column("kernels", "launches"));
        // The fourth allocation holds the generator's state.
        assert_eq!(calls[allocate], 4, "{backend}");
        assert_eq!(calls[launch], kernels.values().sum::<u64>(), "{backend}");
        assert_eq!(
            (kernels["rand_generate"], kernels["blas_combine_float"]),
            (2, 3)
        );
        assert_eq!(
            traced.column("ranges", "count"),
            [("step", 2), ("whole", 1)].into()
        );
        assert_eq!(traced.summary["leaked_bytes"], 0, "{backend}");
    }
    cuda.exit_report().assert_clean();
    hip.exit_report().assert_clean();
}

#[test]
fn a_vendors_blas_gets_the_routines_that_it_has() {
    const CUBLAS: &str = "stream 1\npointers 0\nmath 0\naxpy 9 2 -2 1\naxpy 9 2 -2 1\n\
        1 0, 2 3 4, 2 3: 2 5, 2 6, 0 7\n\
        0 1, 2 3 4, 2 3: 50 60, 2 7 70, 8 68 -1\ndestroy\n";
    const ROCBLAS: &str = "stream 1\npointers 0\naxpy 9 2 -2 1\naxpy 9 2 -2 1\n\
        112 111, 2 3 4, 2 3: 150 5, 150 6, 151 7, 1 151 7, 151 0\n\
        111 112, 2 3 4, 2 3: 50 60 70, 1 150 7 70, 8 151 0\ndestroy\n";
    for (backend, setup, root, file, expected) in [
        (
            "cuda",
            Setup::cuda(),
            "GPUSHIM_CUDA_ROOT",
            "libcublas.so.12",
            CUBLAS,
        ),
        (
            "hip",
            Setup::hip(6),
            "GPUSHIM_ROCM_ROOT",
            "librocblas.so.4",
            ROCBLAS,
        ),
    ] {
        let fake = setup.install();
        compile("blas.c", &fake.folder().join(file), &["-shared", "-fPIC"]);
        let mut command = on(backend, Some(&fake));
        // With no search path and an empty system, the machine's own cuRAND is not found.
        command
            .env(root, fake.folder())
            .env("GPUSHIM_SYSROOT", fake.folder());
        let traced = trace(&[], command.env("PATH", "").env("LD_LIBRARY_PATH", ""));
        assert_eq!(traced.stdout, expected, "{}", traced.stderr);
        let expected = [("blas_combine_float", 1), ("rand_generate", 2)];
        assert_eq!(traced.column("kernels", "launches"), expected.into());
    }
}

#[test]
fn the_libraries_kernels_were_built_from_their_source() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cudart/kernels");
    let bytes = fs::read(folder.join("libraries.gpushim")).unwrap();
    let source = gpushim_bundle::Bundle::parse(&bytes)
        .unwrap()
        .source
        .unwrap();
    let carried = Vec::from_iter(source.headers.iter().map(|header| &header.1));
    for name in ["blas.cuh", "rand.cuh", "sobol.cuh"] {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        assert!(
            carried.contains(&&text),
            "{name} has changed: run shim/cudart/kernels/generate"
        );
    }
}
