//! Asking about the device from inside a kernel, linking, and code that nvcc built.

use crate::{Case, Outcome, Rig, cases, expect_error, skip};
use gpushim::{Bundle, ErrorKind, Grid, Kernel, Module, Source};
use gpushim_bundle::Target;
use gpushim_compile::Compiler;
use gpushim_locate::{Machine, Tool};
use std::ffi::c_void;

pub const CASES: &[Case] = cases![
    a_kernel_sees_its_device,
    a_kernel_sees_the_second_device,
    a_kernel_from_a_bundle_sees_its_device,
    a_kernel_from_ptx_sees_its_device,
    ptx_newer_than_the_driver_names_both_versions => faulting,
    a_kernel_calls_the_device_runtime,
    a_kernel_from_a_bundle_calls_the_device_runtime,
    sources_link_into_one_module,
    a_kernel_loads_by_its_host_address => alone,
];

fn queries() -> Source {
    Source::new("queries.cu", include_str!("../../kernels/queries.cu"))
}

fn check_queries(rig: &Rig, module: &Module) -> Outcome {
    let (stream, info) = (rig.device.stream()?, rig.device.info());
    let (mut numbers, mut name) = (stream.zeros::<u64>(14)?, stream.zeros::<u8>(64)?);
    let kernel = module.kernel("describe")?;
    // SAFETY: the kernel writes 14 numbers, and a name of under 64 letters.
    unsafe { stream.launch(&kernel, Grid::cover(1, 1), (&mut numbers, &mut name))? };

    let count = rig.device.backend().info().devices.len() as u32;
    let mut expected = vec![count, info.ordinal, info.multiprocessors, info.warp_size];
    expected.push(info.max_threads_per_block);
    expected.extend(info.max_block.into_iter().chain(info.max_grid));
    expected.push(info.max_shared_memory);
    let wide = [info.total_memory, info.integrated.into()];
    let expected: Vec<_> = expected.into_iter().map(u64::from).chain(wide).collect();
    assert_eq!(stream.download(&numbers)?, expected);
    let name = stream.download(&name)?;
    assert_eq!(
        String::from_utf8_lossy(&name).trim_end_matches('\0'),
        info.arch
    );
    Ok(())
}

/// Builds for a named target, and loads the result from a bundle's bytes.
fn through_a_bundle(rig: &Rig, sources: &[Source], target: &str) -> Outcome<Module> {
    let target = Target::of_device(target).map_err(gpushim::Error::from)?;
    let compiled = Compiler::new().link(sources, &target);
    let file = Bundle::new(vec![compiled.map_err(gpushim::Error::from)?.image]).to_bytes();
    let bundle = Bundle::parse(&file).map_err(gpushim::Error::from)?;
    // SAFETY: gpushim's compiler made the image.
    Ok(unsafe { rig.device.load_bundle(&bundle) }?)
}

fn needs_nvidia(rig: &Rig) -> Outcome {
    match rig.device.backend().name() {
        "cuda" if !rig.is_fake() => Ok(()),
        _ => skip("it needs an NVIDIA GPU"),
    }
}

/// Runs one thread of a kernel that writes `N` integers.
fn answers<const N: usize>(rig: &Rig, kernel: &Kernel) -> Outcome<Vec<u32>> {
    let stream = rig.device.stream()?;
    let mut out = stream.zeros::<u32>(N)?;
    // SAFETY: each kernel of this file that comes here takes a pointer to that many integers.
    unsafe { stream.launch(kernel, Grid::cover(1, 1), (&mut out,))? };
    Ok(stream.download(&out)?)
}

fn a_kernel_sees_its_device(rig: &Rig) -> Outcome {
    check_queries(rig, &rig.compile(queries())?)
}

fn a_kernel_sees_the_second_device(rig: &Rig) -> Outcome {
    let second = rig.second()?;
    let modules = (rig.compile(queries())?, second.compile(queries())?);
    check_queries(rig, &modules.0)?;
    check_queries(&second, &modules.1)
}

fn a_kernel_from_a_bundle_sees_its_device(rig: &Rig) -> Outcome {
    if rig.is_fake() {
        return skip("on a fake, every module comes from a bundle");
    }
    check_queries(
        rig,
        &through_a_bundle(rig, &[queries()], &rig.device.info().arch)?,
    )
}

fn a_kernel_from_ptx_sees_its_device(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    check_queries(rig, &through_a_bundle(rig, &[queries()], "compute_75")?)
}

fn ptx_newer_than_the_driver_names_both_versions(rig: &Rig) -> Outcome {
    let backend = rig.device.backend().info();
    let Some(driver) = backend.driver_version.filter(|_| backend.name == "cuda") else {
        return skip("only CUDA takes PTX");
    };
    let ptx = b".version 9.9\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n";
    // SAFETY: it is sound PTX, but for its version.
    let loaded = unsafe { rig.device.load_image(ptx) };
    let message = expect_error(loaded, ErrorKind::IncompatibleImage)?.to_string();
    assert!(
        message.contains("PTX 9.9") && message.contains(&driver),
        "{message}"
    );
    Ok(())
}

const ASKS_THE_RUNTIME: &str = "
    __global__ void ask(int* out) {
        cudaGetDeviceCount(out);
        cudaGetDevice(out + 1);
        cudaDeviceGetAttribute(out + 2, cudaDevAttrMultiProcessorCount, out[1]);
    }";

fn check_runtime(rig: &Rig, module: &Module) -> Outcome {
    let (info, count) = (rig.device.info(), rig.device.backend().info().devices.len());
    let expected = [count as u32, info.ordinal, info.multiprocessors];
    assert_eq!(answers::<3>(rig, &module.kernel("ask")?)?, expected);
    Ok(())
}

fn a_kernel_calls_the_device_runtime(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    check_runtime(rig, &rig.device.compile(ASKS_THE_RUNTIME)?)
}

fn a_kernel_from_a_bundle_calls_the_device_runtime(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    let sources = [ASKS_THE_RUNTIME.into()];
    check_runtime(rig, &through_a_bundle(rig, &sources, "compute_75")?)?;
    let machine = Machine::current();
    if [Tool::NvJitLink, Tool::Nvlink]
        .iter()
        .all(|&tool| machine.find(tool).is_err())
    {
        return skip("PTX passed, and machine code needs nvJitLink or nvlink");
    }
    check_runtime(
        rig,
        &through_a_bundle(rig, &sources, &rig.device.info().arch)?,
    )
}

fn sources_link_into_one_module(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    let caller = "#include <gpushim/device.h>
        extern __device__ int offset;
        __device__ int lanes();
        template <int N> __global__ void both(int* out) {
            out[0] = lanes() + offset + N;
            out[1] = gpushim::multiprocessors();
        }";
    let callee = "#include <gpushim/device.h>
        __device__ int offset = 100;
        __device__ int lanes() { return gpushim::warp_size(); }";
    let module = (rig.device).link(&[Source::from(caller).kernel("both<5>"), callee.into()])?;
    let expected = [137, rig.device.info().multiprocessors];
    assert_eq!(answers::<2>(rig, &module.kernel("both<5>")?)?, expected);
    Ok(())
}

const FOR_NVCC: &str = r#"
    __global__ void linked(int* out) { out[0] = 6, out[1] = 7; }
    extern "C" const void* host_address() { return (const void*)linked; }"#;

fn a_kernel_loads_by_its_host_address(rig: &Rig) -> Outcome {
    needs_nvidia(rig)?;
    let machine = Machine::current();
    let Ok(nvcc) = machine.find(Tool::Nvcc) else {
        return skip("it needs nvcc");
    };
    let runtime = nvcc.toolkit.as_ref().map(|own| own.find(Tool::Cudart));
    let runtime = runtime
        .expect("nvcc has a toolkit")
        .expect("with a runtime");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("linked.cu"), FOR_NVCC).unwrap();
    let mut command = nvcc.command();
    command.args("-shared -Xcompiler -fPIC -cudart shared linked.cu -o linked.so -arch".split(' '));
    let built = command
        .arg(&rig.device.info().arch)
        .current_dir(&folder)
        .status();
    assert!(built.unwrap().success());

    // SAFETY: the libraries are NVIDIA's and the one above, whose function has this signature.
    // They are never unloaded.
    let kernel = unsafe {
        let load = |path| &*Box::leak(Box::new(libloading::Library::new(path).unwrap()));
        load(runtime.path);
        let library = load(folder.path().join("linked.so"));
        let address = library.get::<extern "C" fn() -> *const c_void>("host_address");
        rig.device.kernel_from_host(address.unwrap()())?
    };
    assert_eq!(answers::<2>(rig, &kernel)?, [6, 7]);
    Ok(())
}
