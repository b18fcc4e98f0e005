//! Kernels in styles that work on a GPU, though C++ does not promise it.

use crate::{data, machine};
use gpushim::{Device, Grid, Source};
use gpushim_bundle::Target;
use gpushim_compile::Compiler;
use gpushim_locate::Machine;

const THREADS: u32 = 96;

fn check(machine: Machine) {
    let source = Source::read(data("habits.cu")).unwrap();
    let compiled = Compiler::on(machine).compile(&source, &Target::cpu());
    let device = Device::cpu().unwrap();
    // SAFETY: gpushim's compiler made the image.
    let module = unsafe { device.load_image(&compiled.unwrap().image.code) }.unwrap();
    let stream = device.stream().unwrap();
    let gives = |name: &str, expected: &dyn Fn(u32) -> u32| {
        let mut out = stream.zeros::<u32>(THREADS as usize).unwrap();
        let grid = Grid::new(1, THREADS).shared_memory(4 * THREADS as usize);
        // SAFETY: each kernel keeps to a word for each thread, here and in shared memory.
        unsafe { stream.launch(&module.kernel(name).unwrap(), grid, (&mut out,)) }.unwrap();
        let expected: Vec<_> = (0..THREADS).map(expected).collect();
        assert_eq!(stream.download(&out).unwrap(), expected, "{name}");
    };
    let sum = |threads: std::ops::Range<u32>| threads.map(|t| t * t % 101).sum();

    gives("shuffles_what_one_lane_set", &|t| {
        t / 32 * 32 + u32::from(t % 32 == 0)
    });
    gives("reduces_in_step", &|_| sum(0..64));
    gives("scans_in_step", &|t| sum(t / 32 * 32..t + 1));
    gives("waits_for_a_later_warp", &|_| 7);
    gives("locks", &|_| sum(0..THREADS));
    gives("counts", &|_| THREADS);
}

#[test]
fn they_work_under_the_portable_compiler() {
    check(machine());
}

#[test]
#[ignore = "needs clang++-19"]
fn they_work_under_clang_and_as_lanes() {
    check(machine().with_variable("CXX", "clang++-19"));
    if cfg!(target_arch = "x86_64") {
        check(machine().with_variable("GPUSHIM_CPU_COMPILER", "vector"));
    }
}
