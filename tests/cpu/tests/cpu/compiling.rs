//! What the portable compiler finds in a source, and what it refuses.

use crate::{compile, machine};
use gpushim_bundle::{Source, Target};
use gpushim_compile::{Compiler, Error};

#[track_caller]
fn refused(source: impl Into<Source>, words: &[&str]) {
    let Err(Error::Rejected { log, .. }) = compile(source) else {
        panic!("the source was not rejected");
    };
    assert!(words.iter().all(|word| log.contains(word)), "{log}");
}

#[test]
fn errors_name_the_users_files_and_lines() {
    let source = Source::new(
        "my \"größe\" \\ $(x).cu",
        "\n#include \"a/b.h\"\nint x = nothing;\n",
    );
    let words = ["my \"größe\" \\ $(x).cu:3:", "\na/b.h:2:"];
    refused(source.header("a/b.h", "\nint y = neither;"), &words);
}

#[test]
fn what_only_a_gpu_runs_is_an_error_that_says_so() {
    let source =
        "__global__ void k(int* x) {\n asm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(*x));\n}
        __global__ void t(cudaTextureObject_t t, float* x) { *x = tex2D<float>(t, 0, 0); }
        #include <mma.h>
        #include <cooperative_groups.h>";
    let words = [
        "kernel.cu:2:",
        "cannot run inline PTX",
        "kernel.cu:4:",
        "cannot run textures",
        "cannot run mma.h",
        "cannot run cooperative_groups.h",
    ];
    refused(source, &words);
}

#[test]
fn a_launch_in_the_source_is_an_error_that_says_so() {
    let launch = "__global__ void k() {}\nvoid host() { k<<<1, 2>>>(); }";
    let words = |file| [file, "cannot run a launch with <<< >>>"];
    refused(launch, &words("kernel.cu:2:"));
    let source = Source::from("#include \"a/b.h\"").header("a/b.h", launch);
    refused(source, &words("a/b.h:2:"));
    let other = compile("// k<<<1, 2>>>();\nint x = ;")
        .unwrap_err()
        .to_string();
    assert!(!other.contains("cannot run"), "{other}");
}

#[test]
fn nothing_may_run_when_an_image_is_loaded() {
    for source in [
        "struct Loud { Loud() { printf(\"!\"); } }; __device__ Loud loud;",
        "__attribute__((constructor)) void early() { printf(\"!\"); }",
        "__attribute__((destructor)) void late() { printf(\"!\"); }",
    ] {
        refused(source, &["load-time initialiser"]);
    }
}

#[test]
fn a_gpus_limits_on_memory_hold() {
    let kernel =
        |body| format!("__global__ void k(int* x) {{ {body} a[x[0]] = 1; *x = a[x[1]]; }}");
    refused(
        kernel("__shared__ char a[49153];"),
        &["49153 bytes of __shared__"],
    );
    refused(
        kernel("volatile char a[600000];"),
        &["bytes of local variables"],
    );
    refused(kernel("char a[*x];"), &["variable length array"]);
}

#[test]
fn a_function_with_no_body_is_named() {
    refused(
        "__device__ int absent(); __global__ void k(int* x) { *x = absent(); }",
        &["absent()"],
    );
}

#[test]
fn each_kernel_is_described_and_only_those_that_wait_get_fibers() {
    let source = Source::from(
        "#include <cuda_fp16.h>
        struct Empty { __device__ Empty() {} int word; };
        __device__ Empty allowed;
        static __constant__ float hidden[3];
        constexpr int folded = 1;
        __device__ int tile() { __shared__ int words[8]; words[threadIdx.x] = 1; __syncwarp(); return *words; }
        static __global__ void waits(int* x) { __shared__ Empty own; *x = tile() + own.word; }
        namespace { __global__ void loops(const __half*, volatile long*, Empty, bool) { allowed.word = hidden[folded]; } }",
    );
    // Names that gpushim's own headers use too.
    let source = (source.define("T", "float").define("Real", "double")).define("call", 4);
    let contents = compile(source).unwrap().contents;
    let reason = |name| contents.kernel(name).unwrap().reason.clone().unwrap();
    assert!(reason("waits").contains("fibers") && reason("loops").contains("loop"));
    let parameters = contents
        .kernel("loops")
        .unwrap()
        .parameters
        .iter()
        .flatten();
    let parameters: Vec<_> = parameters
        .map(|p| (p.size, p.type_name.as_deref().unwrap()))
        .collect();
    assert_eq!(
        parameters,
        [
            (8, "*const f16"),
            (8, "*mut i64"),
            (4, "opaque"),
            (1, "bool")
        ]
    );
    let mut globals: Vec<_> = contents
        .globals
        .iter()
        .map(|g| (&*g.name, g.size))
        .collect();
    globals.sort();
    assert_eq!(globals, [("allowed", 4), ("hidden", 12)]);
}

#[test]
fn a_missing_compiler_names_the_cure() {
    let bare = Compiler::on(
        machine()
            .with_variable("PATH", "/nowhere")
            .with_variable("CXX", ""),
    );
    let other = if cfg!(target_arch = "x86_64") {
        "cpu:aarch64"
    } else {
        "cpu:x86_64"
    };
    for (target, cure) in [
        (Target::cpu(), "g++"),
        (other.parse().unwrap(), "-linux-gnu-g++"),
    ] {
        let error = bare.compile(&"".into(), &target).unwrap_err();
        assert!(
            matches!(&error, Error::MissingTool(text) if text.contains(cure)),
            "{error}"
        );
    }
    let error = bare.compile(&"".into(), &"cpu:s390x".parse().unwrap());
    assert!(matches!(error, Err(Error::UnknownTarget(_))));
}

#[test]
fn kernels_are_found_among_functions_of_the_same_name() {
    let source = r#"template <class T> __device__ T reduce(T x) { return x; }
        __device__ inline void scale(float) {}
        typedef struct { int n; } Options;
        enum Mode { slow, fast };
        template <class T> struct Box { typedef T Type; };
        __global__ void reduce(int (*rows)[4], Options, Mode, const Box<float2>, void (*)(int)) { **rows = reduce(1); }
        __global__ void max(float* __restrict__ x, size_t) noexcept {}
        extern "C" __global__ void scale(float x[],
                                         Box<Box<int>>) {}
        extern "C" __global__ void defaults(int n = 1) {}
        namespace ns { struct Inner {}; extern "C" { __global__ void inside(Inner) {} } }
        template <class T, bool flag, char letter, long offset, Mode mode>
        __global__ void dependent(typename Box<T>::Type* x) { extern __shared__ T s[]; *x = s[offset + 2]; }
        template __global__ void dependent<float, true, 'a', -2, fast>(float*);"#;
    let kernels = compile(source).unwrap().contents.kernels;
    let mut found: Vec<_> = (kernels.iter())
        .map(|k| {
            (
                k.name.split('<').next().unwrap(),
                k.parameters.as_ref().unwrap().len(),
            )
        })
        .collect();
    found.sort();
    let expected = [
        ("defaults", 1),
        ("dependent", 1),
        ("inside", 1),
        ("max", 2),
        ("reduce", 5),
        ("scale", 2),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_source_with_no_kernel_is_an_empty_image() {
    assert_eq!(compile("").unwrap().contents.kernels, []);
}
