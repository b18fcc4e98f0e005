//! Loading code, and finding its kernels and variables.

use crate::rig::source;
use crate::{Case, Outcome, Rig, expect_error, skip};
use gpushim::{Bundle, ErrorKind, Grid, Module, Source};
use gpushim_bundle::{Image, Target};
use std::process::Command;

pub const CASES: &[Case] = crate::cases![
    kernels_by_their_cpp_names,
    a_template_is_instantiated_when_it_is_named,
    kernels_that_were_not_named_are_part_of_the_module,
    the_cpu_compiles_a_kernel_when_it_is_asked_for,
    missing_names,
    globals,
    globals_are_ordered_with_kernels,
    the_same_code_is_one_module_until_its_last_user_goes,
    different_sources_with_the_same_code_keep_their_own_variables,
    a_module_is_dropped_while_its_kernel_is_queued,
    a_compile_error_names_the_file_and_line,
    machine_code_from_bytes,
    ptx_from_bytes,
    fatbins_from_nvcc,
    what_is_no_image,
    a_bundle_for_other_chips,
    a_bundle_of_the_first_release,
];

/// Runs `ns::sum<float, 4>`, spelled as `name`.
fn check_sum(module: &Module, name: &str) -> Outcome {
    let stream = module.device().stream()?;
    let (input, mut total) = (
        stream.upload(&[1.0f32, 2.0, 3.0, 4.5])?,
        stream.zeros::<f32>(1)?,
    );
    // SAFETY: the kernel reads four elements and writes one.
    unsafe { stream.launch(&module.kernel(name)?, Grid::new(1, 1), (&input, &mut total)) }?;
    assert_eq!(stream.download(&total)?, [10.5]);
    Ok(())
}

fn kernels_by_their_cpp_names(rig: &Rig) -> Outcome {
    let module = rig.kernels()?;
    let names = Vec::from_iter(module.kernel_names());
    for name in ["add", "saxpy", "ns::sum<int, 2>"] {
        assert!(names.contains(&name), "{names:?}");
        assert_eq!(module.kernel(name)?.info().name, name);
    }
    check_sum(&module, "ns::sum<float, 4>")?;
    check_sum(&module, "ns::sum<float,4>")
}

fn a_template_is_instantiated_when_it_is_named(rig: &Rig) -> Outcome {
    if rig.is_fake() {
        return skip("a fake has no compiler of its own");
    }
    let source = "template <typename T, int N> __global__ void sum(const T* in, T* out) {
        for (int i = 0; i < N; i++) *out += in[i];
    }";
    check_sum(&rig.compile(source)?, "sum<float, 4>")
}

/// `write` leaves something in the first word, from which `read` makes 7 in the second.
fn kernels_that_were_not_named_are_part_of_the_module(rig: &Rig) -> Outcome {
    if rig.is_fake() {
        return skip("a fake has no compiler of its own");
    }
    let stream = rig.device.stream()?;
    for (shared, written, read) in [
        (
            "__device__ int& kept() { static int n; return n; }",
            "kept() = 7",
            "kept()",
        ),
        (
            "static __device__ const int table[] = {6, 7};",
            "(long long)table",
            "((const int*)*words)[1]",
        ),
        (
            "__device__ const int table[9] = {};",
            "(long long)&table[7]",
            "(const int*)*words - table",
        ),
        (
            "__device__ int width() { return 6 + blockDim.x; }",
            "(long long)&width",
            "((int (*)())*words)()",
        ),
    ] {
        let text = format!(
            "{shared}
             __global__ void named() {{}}
             __global__ void write(long long* words) {{ *words = {written}; }}
             __global__ void read(long long* words) {{ words[1] = {read}; }}"
        );
        let module = rig.compile(Source::from(text).kernel("named"))?;
        let (read, mut words) = (module.kernel("read")?, stream.zeros::<i64>(2)?);
        // SAFETY: each kernel uses two words, and `read` keeps the module that `write` points into.
        unsafe {
            stream.launch(&module.kernel("write")?, Grid::new(1, 1), (&mut words,))?;
            drop(module);
            stream.launch(&read, Grid::new(1, 1), (&mut words,))?;
        }
        assert_eq!(stream.download(&words)?[1], 7, "{shared}");
    }
    Ok(())
}

fn the_cpu_compiles_a_kernel_when_it_is_asked_for(rig: &Rig) -> Outcome {
    if rig.device.info().gpu || rig.device.info().arch.ends_with("+check") {
        return skip("this device compiles all kernels at once");
    }
    let (folder, stream) = (tempfile::tempdir().unwrap(), rig.device.stream()?);
    let header = folder.path().join("seven.h");
    std::fs::write(&header, "#define SEVEN 7").unwrap();
    let text = r#"#include "seven.h"
        __device__ void unknown() { asm("setmaxnreg.inc.sync.aligned.u32 240;"); }
        template <void (*function)()> __device__ void call() { function(); }
        __global__ void odd() { if (threadIdx.x) call<unknown>(); }
        __global__ void first(int* out) { *out += SEVEN; }
        __global__ void named(int* out) { *out += 1; }
        __global__ void last(int* out) { *out *= SEVEN; }"#;
    let source = Source::from(text).include_dir(folder.path());
    expect_error(rig.compile(source.clone()), ErrorKind::Compile)?;
    // The second is from the cache, if there is one.
    let named = || rig.compile(source.clone().kernel("named"));
    let modules = [named()?, named()?];
    std::fs::write(&header, "#define SEVEN 8").unwrap();
    assert_ne!(named()?, modules[0]);
    assert_eq!(modules[0], modules[1]);
    std::fs::remove_file(header).unwrap();
    for module in modules {
        let mut out = stream.zeros::<i32>(1)?;
        assert!(module.kernel_names().eq(["odd", "first", "named", "last"]));
        for name in ["first", "named", "last", "first"] {
            // SAFETY: the kernel changes one word.
            unsafe { stream.launch(&module.kernel(name)?, Grid::new(1, 1), (&mut out,)) }?;
        }
        assert_eq!(stream.download(&out)?, [63]);
        let error = expect_error(module.kernel("odd"), ErrorKind::Compile)?;
        assert!(
            error.log().is_some_and(|log| log.contains("setmaxnreg")),
            "{error}"
        );
    }
    Ok(())
}

fn missing_names(rig: &Rig) -> Outcome {
    let module = rig.kernels()?;
    let error = expect_error(module.kernel("saxpi"), ErrorKind::NotFound)?;
    assert!(error.message().contains("saxpi"), "{error}");
    expect_error(module.kernel("weights"), ErrorKind::NotFound)?;
    expect_error(module.global::<u32>("weight"), ErrorKind::NotFound)?;
    expect_error(
        module.global::<[u8; 3]>("weights"),
        ErrorKind::InvalidArgument,
    )
    .map(drop)
}

fn globals(rig: &Rig) -> Outcome {
    let (module, stream) = (rig.kernels()?, rig.device.stream()?);
    let (mut weights, launches) = (
        module.global::<u32>("weights")?,
        module.global::<u32>("counters::launches")?,
    );
    let (weigh, mut words) = (module.kernel("weigh")?, stream.upload(&[10u32; 4])?);
    drop(module);
    assert_eq!(stream.download(&weights)?, [1, 2, 3, 4]);
    stream.write(weights.slice_mut(2..)?, &[5, 6])?;
    // SAFETY: there is a word and a weight for each thread.
    unsafe { stream.launch(&weigh, Grid::new(1, 4), (&mut words,)) }?;
    drop(weigh);
    assert_eq!(stream.download(&words)?, [10, 20, 50, 60]);
    assert_eq!(stream.download(&launches)?, [1]);
    Ok(())
}

fn globals_are_ordered_with_kernels(rig: &Rig) -> Outcome {
    let (module, first, second) = (rig.kernels()?, rig.device.stream()?, rig.device.stream()?);
    let (mut weights, launches) = (
        module.global::<u32>("weights")?,
        module.global::<u32>("counters::launches")?,
    );
    let (weigh, mut words) = (module.kernel("weigh")?, second.upload(&[10u32; 4])?);
    rig.delay(&first)?;
    first.fill(&mut weights, 7)?;
    // SAFETY: there is a word and a weight for each thread.
    unsafe { second.launch(&weigh, Grid::new(1, 4), (&mut words,)) }?;
    assert_eq!(first.download(&launches)?, [1]);
    assert_eq!(second.download(&words)?, [70; 4]);
    Ok(())
}

fn the_same_code_is_one_module_until_its_last_user_goes(rig: &Rig) -> Outcome {
    let stream = rig.device.stream()?;
    let launches = || -> Outcome<_> { Ok(rig.kernels()?.global::<u32>("counters::launches")?) };
    let module = rig.kernels()?;
    assert_eq!(module, rig.kernels()?);
    stream.fill(&mut launches()?, 9)?;
    let kernel = module.kernel("add")?;
    drop(module);
    assert_eq!(stream.download(&launches()?)?, [9], "a kernel keeps it");
    drop(kernel);
    assert_eq!(stream.download(&launches()?)?, [0], "it was loaded anew");
    // Each of these has gone by now, so the variable is the module's last user.
    let mut variable = launches()?;
    stream.fill(&mut variable, 4)?;
    assert_eq!(stream.download(&launches()?)?, [4], "a variable keeps it");
    Ok(())
}

fn different_sources_with_the_same_code_keep_their_own_variables(rig: &Rig) -> Outcome {
    let text = "__device__ unsigned total; __global__ void count() { total += 1; }";
    let first = rig.compile(format!("{text} // apples"))?;
    let second = rig.compile(format!("{text} // pears"))?;
    let stream = rig.device.stream()?;
    stream.fill(&mut first.global::<u32>("total")?, 9)?;
    assert_eq!(stream.download(&second.global::<u32>("total")?)?, [0]);
    assert_ne!(first, second);
    Ok(())
}

fn a_module_is_dropped_while_its_kernel_is_queued(rig: &Rig) -> Outcome {
    let (stream, add) = (rig.device.stream()?, super::helpers::Add::new(rig)?);
    let (mut sum, step) = (stream.zeros(1)?, stream.upload(&[3])?);
    rig.delay(&stream)?;
    add.launch(&stream, &mut sum, &step)?;
    drop(add);
    assert_eq!(stream.download(&sum)?, [3]);
    Ok(())
}

fn a_compile_error_names_the_file_and_line(rig: &Rig) -> Outcome {
    if rig.is_fake() {
        return skip("a fake has no compiler of its own");
    }
    let source = Source::new(
        "mine.cu",
        "__global__ void broken() {\n\n  undeclared = 1;\n}",
    );
    let error = expect_error(rig.compile(source), ErrorKind::Compile)?;
    let log = error.log().unwrap_or_default();
    assert!(
        log.contains("mine.cu:3") || log.contains("mine.cu(3)"),
        "{log}"
    );
    assert!(log.contains("undeclared"), "{log}");
    Ok(())
}

fn machine_code_from_bytes(rig: &Rig) -> Outcome {
    let image = rig.image(source())?;
    // Not aligned, and followed by more than a zero.
    let file = [&[0][..], &image.code, b"junk"].concat();
    // SAFETY: the image is fresh from a compiler.
    let module = unsafe { rig.device.load_image(&file[1..=image.code.len()]) }?;
    check_sum(&module, "ns::sum<float, 4>")
}

fn needs_nvidia(rig: &Rig) -> Outcome {
    match rig.device.info().arch.starts_with("sm_") && !rig.is_fake() {
        true => Ok(()),
        false => skip("it needs a real NVIDIA GPU"),
    }
}

fn ptx_from_bytes(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    let ptx = ".version 7.0\n.target sm_52\n.address_size 64
        .visible .entry answer(.param .u64 out) {
            .reg .u64 %address; .reg .u32 %value;
            ld.param.u64 %address, [out]; mov.u32 %value, 42; st.u32 [%address], %value; ret;
        }";
    let stream = rig.device.stream()?;
    let mut out = stream.zeros::<u32>(1)?;
    // SAFETY: the PTX is sound, and writes one word.
    unsafe {
        let answer = rig.device.load_image(ptx.as_bytes())?.kernel("answer")?;
        stream.launch(&answer, Grid::new(1, 1), (&mut out,))?;
    }
    assert_eq!(stream.download(&out)?, [42]);
    Ok(())
}

fn fatbins_from_nvcc(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    let folder = tempfile::tempdir().expect("a folder");
    let instance = "template __global__ void ns::sum<float, 4>(const float*, float*);";
    std::fs::write(folder.path().join("sum.cu"), source().text + instance).expect("the source");
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-fatbin", "-Xfatbin", "-compress-all", "sum.cu"])
        .current_dir(&folder);
    let Ok(status) = nvcc
        .arg(format!("-arch={}", rig.device.info().arch))
        .status()
    else {
        return skip("it needs nvcc");
    };
    assert!(status.success());
    let fatbin = std::fs::read(folder.path().join("sum.fatbin")).expect("nvcc's output");
    // SAFETY: the image is fresh from a compiler.
    check_sum(
        &unsafe { rig.device.load_image(&fatbin) }?,
        "ns::sum<float, 4>",
    )
}

fn what_is_no_image(rig: &Rig) -> Outcome {
    let image = rig.image(source())?;
    for bytes in [
        &b""[..],
        b"hello",
        b"\x7fELF",
        &image.code[..image.code.len() / 2],
    ] {
        // SAFETY: none of these is made to mislead, so each is refused.
        let loaded = unsafe { rig.device.load_image(bytes) };
        expect_error(loaded, ErrorKind::InvalidImage)?;
    }
    Ok(())
}

fn a_bundle_for_other_chips(rig: &Rig) -> Outcome {
    let target: Target = "gfx803".parse().expect("a target");
    let bundle = Bundle::new(vec![Image::from_parts(target, &[][..], Default::default())]);
    // SAFETY: its one image is for a chip that gpushim does not drive.
    let error = expect_error(
        unsafe { rig.device.load_bundle(&bundle) },
        ErrorKind::IncompatibleImage,
    )?;
    let message = error.message();
    assert!(
        message.contains("gfx803") && message.contains(&rig.device.info().arch),
        "{error}"
    );
    Ok(())
}

fn a_bundle_of_the_first_release(rig: &Rig) -> Outcome {
    let files: [&[u8]; _] = [
        include_bytes!("../../../first-release/bundles/nvidia.gpushim"),
        include_bytes!("../../../first-release/bundles/amd.gpushim"),
        include_bytes!("../../../first-release/bundles/cpu.gpushim"),
    ];
    let (info, bundles) = (
        rig.device.info(),
        files.map(|file| Bundle::parse(file).expect("it opens")),
    );
    let Some(bundle) = bundles
        .iter()
        .find(|b| !b.images_for(&info.arch).is_empty())
    else {
        return skip(format!("none was built for {}", info.arch));
    };
    // SAFETY: gpushim's compiler made the bundle.
    let total = unsafe { rig.device.load_bundle(bundle) }?.kernel("total<unsigned>")?;
    assert_eq!(total.info().parameter_sizes, Some(vec![8, 8]));
    let stream = rig.device.stream()?;
    let (numbers, mut out) = (
        stream.upload(&Vec::from_iter(0..64u32))?,
        stream.zeros::<u32>(2)?,
    );
    // SAFETY: it reads a word for each thread, shares one for each warp, and writes two.
    unsafe {
        stream.launch(
            &total,
            Grid::new(1, 64).shared_memory(8),
            (&numbers, &mut out),
        )
    }?;
    let out = stream.download(&out)?;
    // A fake takes a vendor's image, and runs none of it.
    if !rig.is_fake() {
        assert_eq!(out, [3 * 2016, info.max_threads_per_block]);
    }
    Ok(())
}
