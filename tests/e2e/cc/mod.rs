//! `gpushim cc`, and the toolkit.

use crate::sandbox::{Outcome, Sandbox, assert_mentions};
use gpushim_bundle::Bundle;
use std::fs;
use std::path::{Path, PathBuf};

const WHOLE: &str = "cc -std=c++14 --fmad=false -Iinclude -DGREETING=\"a,b\" \
    -Xcompiler -DFROM_HOST_OPTION=5,-Wall,-Werror";
const PARTS: &str = "642 cudaSuccess\n";
const KERNEL: &str = "__global__ void k(int* x) { *x = 1; }\n";

/// A working folder with a copy of one of the folders here, which builds for the CPU.
fn sandbox(folder: &str) -> Sandbox {
    let sandbox = Sandbox::with_compiler().with("GPUSHIM_TARGETS", "cpu");
    let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/cc");
    Outcome::of(
        sandbox
            .command("cp")
            .arg("-r")
            .arg(from.join(folder).join("."))
            .arg("."),
    )
    .succeeds();
    sandbox
}

fn vendor(part: &str) -> PathBuf {
    Path::new(&std::env::var_os("GPUSHIM_TEST_VENDOR").expect("GPUSHIM_TEST_VENDOR")).join(part)
}

#[track_caller]
fn prints(sandbox: &Sandbox, program: &str) -> String {
    Outcome::of(sandbox.command(sandbox.path(program)).env("PATH", ""))
        .succeeds()
        .stdout
}

/// The targets of the first bundle in an object, and the compiler of each.
fn images(sandbox: &Sandbox, object: &str) -> Vec<String> {
    let bytes = sandbox.read(object);
    let start = (0..bytes.len())
        .find(|&at| Bundle::is_bundle(&bytes[at..]))
        .unwrap();
    let length = u64::from_le_bytes(bytes[start - 8..start].try_into().unwrap());
    let bundle = Bundle::parse(&bytes[start..][..length as usize]).unwrap();
    let describe = |image: &gpushim_bundle::Image| {
        let compiler = image.contents.kernels[0].compiler.clone().unwrap();
        format!("{} {}", image.target, compiler.split(' ').next().unwrap())
    };
    bundle.images.iter().map(describe).collect()
}

#[test]
fn cuda_c_and_cxx_files_become_one_program() {
    let sandbox = sandbox("whole");
    sandbox
        .gpushim(&format!("{WHOLE} -MMD -MP -c main.cu upload.cpp count.c"))
        .succeeds();
    sandbox
        .gpushim("cc main.o upload.o count.o -lcudart -lcufft -o program")
        .succeeds();
    assert_eq!(
        prints(&sandbox, "program"),
        "sum: 100\nmanaged: 42 1\nmain.cu: 7 5 a,b 0\nrounded twice: 1\ncaught 1 cudaSuccess\n"
    );
    let needs = Outcome::of(sandbox.command("readelf").args(["-d", "program"])).stdout;
    assert!(
        needs.contains("libc.so") && !needs.contains("cud"),
        "{needs}"
    );

    sandbox
        .gpushim("cc main.o upload.o count.o -cudart shared -o small")
        .succeeds();
    assert_eq!(prints(&sandbox, "small"), prints(&sandbox, "program"));
    let library =
        Path::new(env!("CARGO_BIN_EXE_gpushim")).with_file_name("cuda/lib64/libgpushim_cudart.so");
    let library = Outcome::of(sandbox.command("readelf").arg("-d").arg(library));
    assert_mentions(library.stdout, &["soname: [libgpushim_cudart.so]"]);

    sandbox
        .gpushim(&format!("{WHOLE} -g -cuda main.cu"))
        .succeeds();
    sandbox
        .gpushim("cc -g main.cu.cpp.ii upload.o count.o -o translated")
        .succeeds();
    assert_eq!(prints(&sandbox, "translated"), prints(&sandbox, "program"));

    let headers = [
        "main.o: main.cu",
        "include/parts.h",
        "include/device_only.h",
    ];
    assert_mentions(String::from_utf8(sandbox.read("main.d")).unwrap(), &headers);
    assert_mentions(
        sandbox
            .gpushim(&format!("{WHOLE} -MM main.cu"))
            .succeeds()
            .stdout,
        &headers,
    );
}

#[test]
fn device_code_links_across_objects_archives_and_libraries() {
    let sandbox = sandbox("project");
    for line in [
        "cc -rdc=true -lib left/part.cu right/part.cu -o libparts.a",
        "cc -shared -Xcompiler -fPIC --extended-lambda twice.cu -o libtwice.so",
        "cc -dc main.cu",
        "cc main.o -L. -lparts -ltwice -Xlinker -rpath,$ORIGIN -o program",
    ] {
        sandbox.gpushim(line).succeeds();
    }
    assert_eq!(prints(&sandbox, "program"), PARTS);
    sandbox
        .gpushim("cc -dlink main.o")
        .fails(1, &["shifted(int)", "defined nowhere"]);
    let other = sandbox.with("GPUSHIM_TARGETS", "gfx942");
    other
        .gpushim("cc -dlink main.o libparts.a")
        .fails(1, &["main.cu was not compiled for gfx942"]);
}

#[test]
#[ignore = "needs CMake"]
fn cmake_takes_the_installed_toolkit_for_nvidias() {
    let sandbox = sandbox("project");
    sandbox
        .gpushim_with("cc --install-toolkit", ["first"])
        .succeeds();
    fs::create_dir(sandbox.path("first/bin")).unwrap();
    Outcome::of(
        sandbox
            .command("cp")
            .args([env!("CARGO_BIN_EXE_gpushim"), "first/bin"]),
    )
    .succeeds();
    fs::rename(sandbox.path("first"), sandbox.path("the prefix")).unwrap();
    // Rust's `cc` crate takes this way to the runtime.
    let platforms = fs::read_dir(sandbox.path("the prefix/lib/gpushim/cuda/targets"));
    let platform = platforms.unwrap().next().unwrap().unwrap().path();
    assert!(platform.join("lib/libcudart_static.a").is_file());
    let compiler = sandbox.shown("the prefix/lib/gpushim/cuda/bin/nvcc");
    let compiler = format!("-DCMAKE_CUDA_COMPILER={compiler}");
    Outcome::of(sandbox.command("cmake").args(["-B", "build", &compiler])).succeeds();
    Outcome::of(sandbox.command("cmake").args(["--build", "build"])).succeeds();
    fs::remove_dir_all(sandbox.path("the prefix")).unwrap();
    assert_eq!(prints(&sandbox, "build/program"), PARTS);
}

#[test]
fn what_is_not_there_fails_by_name() {
    let sandbox = Sandbox::with_compiler().with("GPUSHIM_TARGETS", "cpu");
    let nested = format!("{KERNEL}__global__ void outer() {{ k<<<1, 1>>>(0); }}");
    for (text, named) in [
        (&*nested, "dynamic parallelism"),
        ("#include <cuda_gl_interop.h>", "graphics interop"),
        ("#include <cusparse.h>", "only cuBLAS"),
    ] {
        sandbox.write("a.cu", text);
        sandbox.gpushim("cc -dc a.cu").fails(1, &["a.cu:", named]);
    }
    sandbox.write(
        "a.c",
        "int cufftDestroy(int); int main() { return cufftDestroy(0); }",
    );
    sandbox
        .gpushim("cc a.c -lcufft")
        .fails(1, &["cufftDestroy", "does not have `-lcufft`"]);
    sandbox
        .gpushim("cc --ftz=true k.cu")
        .fails(1, &["--ftz=true"]);
    sandbox
        .gpushim("cc -c k.cu -o ./k.cu")
        .fails(1, &["both an input and an output"]);
    assert!(!sandbox.path("a.o").exists() && !sandbox.path("a.out").exists());
}

#[test]
fn the_hosts_integers_wrap_as_programs_have_seen_them_do() {
    let sandbox = Sandbox::with_compiler().with("GPUSHIM_TARGETS", "cpu");
    sandbox.write(
        "a.cu",
        "int main(int count, char**) { int most = 0x7ffffffe + count; return most + 1 > most; }",
    );
    sandbox.gpushim("cc -O2 -run a.cu").succeeds();
}

#[test]
fn only_a_target_that_the_variable_names_is_required() {
    let sandbox = Sandbox::with_compiler();
    // AMD is left out with no compiling, which keeps this quick.
    sandbox.write("a.cu", format!("{KERNEL}__managed__ int m;"));
    let said = sandbox.gpushim("cc -arch=sm_90 -c a.cu").succeeds().stderr;
    assert_mentions(
        said,
        &[
            "left out sm_90, compute_90: NVIDIA's toolkit",
            "left out gfx90a, ",
            "__managed__",
        ],
    );
    assert!(matches!(&images(&sandbox, "a.o")[..], [only] if only.starts_with("cpu")));
    let strict = sandbox.with("GPUSHIM_TARGETS", "sm_90");
    strict
        .gpushim("cc -c a.cu")
        .fails(1, &["cannot build a.cu for sm_90"]);
}

#[test]
#[ignore = "needs CUDA 13: .ci/vendor"]
fn gpus_get_the_kernels_that_the_host_names() {
    let for_gpus = |folder, targets| {
        let sandbox = sandbox(folder).with("GPUSHIM_TARGETS", targets);
        sandbox.with("GPUSHIM_CUDA_ROOT", vendor("cuda13/nvidia/cu13"))
    };
    let whole = for_gpus("whole", "sm_90,compute_90");
    whole.gpushim(&format!("{WHOLE} -c main.cu")).succeeds();
    assert_eq!(images(&whole, "main.o"), ["sm_90 nvcc", "compute_90 nvcc"]);

    let parts = for_gpus("project", "sm_120,gfx942");
    parts
        .gpushim("cc -rdc=true -dlink left/part.cu twice.cu")
        .succeeds();
    assert_eq!(
        images(&parts, "a_dlink.o"),
        ["sm_120 clang", "gfx942 clang"]
    );

    // The lambda leaves the PTX to clang, whose own header swaps these operands.
    let reduces = "[] __device__(int* x) { *x = __reduce_max_sync(21845, *x); }";
    let kernel = "template <class F> __global__ void k(F f, int* x) { f(x); }";
    parts.write(
        "a.cu",
        format!("{kernel} void f() {{ k<<<1, 1>>>({reduces}, nullptr); }}"),
    );
    let ptx = parts
        .gpushim("cc -ptx -arch=sm_90 a.cu -o -")
        .succeeds()
        .stdout;
    let instruction = ptx
        .lines()
        .find(|line| line.contains("redux.sync"))
        .unwrap();
    let mask = instruction
        .trim_end_matches(';')
        .rsplit(' ')
        .next()
        .unwrap();
    assert_mentions(&ptx, &[&format!("{mask}, 21845;")]);
}

#[test]
#[ignore = "needs CCCL: .ci/vendor"]
fn slow_thrust_and_cub_come_from_the_users_cccl() {
    let sandbox = sandbox(".");
    sandbox.gpushim("cc -c thrust.cu").fails(1, &["CCCL"]);
    let sandbox = sandbox.with("CPATH", vendor("cccl/include/cccl"));
    let run = sandbox
        .gpushim("cc --extended-lambda -run thrust.cu")
        .succeeds();
    assert_eq!(run.stdout, "123 99999\n1249975000\n");
}
