use crate::layout::{LIBRARY, Layout, STUB, assert_lost, paths};
use gpushim_locate::{Lost, Machine, ObstacleKind, Vendor};
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The first driver, and every other file with why it lost.
fn choose(machine: &Machine, vendor: Vendor) -> (PathBuf, Vec<Lost>) {
    let mut search = machine.drivers(vendor);
    let first = search.next().expect("a driver").path;
    search.by_ref().for_each(drop);
    (first, search.miss().lost)
}

fn obstacles(machine: &Machine, vendor: Vendor) -> Vec<ObstacleKind> {
    machine
        .obstacles(vendor, None)
        .iter()
        .map(|obstacle| obstacle.kind)
        .collect()
}

#[test]
fn stubs_are_skipped_wherever_they_lie() {
    let layout = Layout::new();
    let by_folder = layout.library("cuda/lib64/stubs/libcuda.so");
    let by_link = layout.link(
        "linked/libcuda.so.1",
        layout.library("other/stubs/libcuda.so"),
    );
    let by_code = layout.file("copied/libcuda.so.1", &*STUB);
    let real = layout.library("usr/lib64/libcuda.so.1");
    let path = layout.list(&["cuda/lib64/stubs", "linked", "copied"]);
    let (chosen, lost) = choose(
        &layout.machine().with_variable("LD_LIBRARY_PATH", path),
        Vendor::Cuda,
    );
    assert_eq!(chosen, real);
    for stub in [by_folder, by_link, by_code] {
        assert_lost(&lost, &stub, "stub");
    }
}

#[test]
#[ignore = "needs the toolkit's stub and a real driver: .ci/vendor"]
fn the_real_stub_is_told_from_the_real_driver() {
    let vendor =
        PathBuf::from(std::env::var_os("GPUSHIM_TEST_VENDOR").expect("GPUSHIM_TEST_VENDOR"));
    let layout = Layout::new();
    let stub =
        std::fs::read(vendor.join("stub/targets/x86_64-linux/lib/stubs/libcuda.so")).unwrap();
    let stub = layout.file("usr/lib64/libcuda.so.1", stub);
    let compat = vendor.join("compat/cuda-compat");
    let (chosen, lost) = choose(
        &layout.machine().with_variable("LD_LIBRARY_PATH", &compat),
        Vendor::Cuda,
    );
    assert_eq!(chosen, compat.join("libcuda.so.1"));
    assert_lost(&lost, &stub, "stub");
}

#[test]
fn damaged_files_are_skipped_with_their_reason() {
    let patched = |offset: usize, byte| {
        let mut bytes = LIBRARY.clone();
        bytes[offset] = byte;
        bytes
    };
    for (contents, reason) in [
        (Vec::new(), "is empty"),
        (b"INPUT(libcuda.so.1)".to_vec(), "not a shared library"),
        (LIBRARY[..20].to_vec(), "cut short"),
        (LIBRARY[..100].to_vec(), "cut short"),
        (LIBRARY[..LIBRARY.len() / 3].to_vec(), "cut short"),
        (patched(4, 1), "another processor"),
        (patched(18, 21), "another processor"),
    ] {
        let layout = Layout::new();
        let bad = layout.file("first/libcuda.so.1", contents);
        let dangling = layout.link("second/libcuda.so.1", "libcuda.so.535.1");
        let good = layout.library("usr/lib/libcuda.so.1");
        let machine = layout
            .machine()
            .with_variable("LD_LIBRARY_PATH", layout.list(&["first", "second"]));
        let (chosen, lost) = choose(&machine, Vendor::Cuda);
        assert_eq!(chosen, good);
        assert_lost(&lost, &bad, reason);
        assert_lost(&lost, &dangling, "broken link");
    }
}

#[test]
fn a_lone_versioned_file_is_found_in_each_usual_place() {
    for (vendor, path) in [
        (Vendor::Cuda, "usr/lib64/libcuda.so.1"),
        (Vendor::Cuda, "run/opengl-driver/lib/libcuda.so.1"),
        (Vendor::Cuda, "usr/local/nvidia/lib64/libcuda.so.1"),
        (Vendor::Hip, "usr/lib/libamdhip64.so.5"),
        (Vendor::Hip, "opt/rocm/lib/libamdhip64.so.6"),
        (Vendor::Hip, "opt/rocm-7.0.1/lib/libamdhip64.so.7"),
    ] {
        let layout = Layout::new();
        let driver = layout.library(path);
        assert_eq!(
            paths(layout.machine().with_variable("PATH", "").drivers(vendor)),
            [driver]
        );
    }
}

#[test]
fn the_loaders_cache_is_read() {
    let layout = Layout::new();
    let driver = layout.library("odd place/libcuda.so.1");
    layout.file(
        "etc/ld.so.cache",
        b"glibc-ld.so.cache1.1\0\x03\0/lib/libc.so.6\0/odd place/libcuda.so.1\0",
    );
    assert_eq!(paths(layout.machine().drivers(Vendor::Cuda)), [driver]);
}

#[test]
fn wsl_uses_its_own_driver_and_names_the_other() {
    let layout = Layout::new();
    let native = layout.library("usr/lib64/libcuda.so.1");
    let wsl = layout.library("usr/lib/wsl/lib/libcuda.so.1");
    let machine = layout
        .machine()
        .with_variable("LD_LIBRARY_PATH", layout.path("usr/lib64"));
    assert_eq!(choose(&machine, Vendor::Cuda).0, native);
    layout.file("dev/dxg", "");
    let (chosen, lost) = choose(&machine, Vendor::Cuda);
    assert_eq!(chosen, wsl);
    assert_lost(&lost, &native, "passed over");
    assert_eq!(obstacles(&machine, Vendor::Cuda), []);
}

#[test]
fn a_compatibility_driver_comes_last_and_both_versions_are_told() {
    let layout = Layout::new();
    let install = |folder: &str, version: &str| {
        let file = layout.library(&format!("{folder}/libcuda.so.{version}"));
        layout.link(&format!("{folder}/libcuda.so.1"), file)
    };
    let compat = install("usr/local/cuda/compat", "575.57.08");
    let host = install("usr/lib64", "535.104.05");
    layout.file("dev/nvidiactl", "");
    layout.file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat\nGCC version:  gcc version 12.2.0");
    let machine = layout
        .machine()
        .with_variable("LD_LIBRARY_PATH", compat.parent().unwrap());
    assert_eq!(
        paths(machine.drivers(Vendor::Cuda)),
        [host.clone(), compat.clone()]
    );
    assert_eq!(machine.obstacles(Vendor::Cuda, Some(&host)), []);
    let message = machine.obstacles(Vendor::Cuda, Some(&compat))[0].to_string();
    assert!(
        message.contains("575.57.08") && message.contains("535.104.05"),
        "{message}"
    );
}

#[test]
fn rocm_releases_are_ordered_by_number() {
    let layout = Layout::new();
    let [old, new] =
        ["6.9", "6.10"].map(|v| layout.library(&format!("opt/rocm-{v}/lib/libamdhip64.so.6")));
    assert_eq!(
        paths(layout.machine().drivers(Vendor::Hip)),
        [new.clone(), old.clone()]
    );
    let machine = layout
        .machine()
        .with_variable("ROCM_PATH", layout.path("opt/rocm-6.9"));
    assert_eq!(paths(machine.drivers(Vendor::Hip)), [old, new]);
}

#[test]
fn a_named_library_is_the_only_one_tried() {
    let layout = Layout::new();
    layout.library("usr/lib/libcuda.so.1");
    let named = layout.path("mine.so");
    let machine = layout
        .machine()
        .with_variable("GPUSHIM_CUDA_LIBRARY", &named);
    let miss = machine.drivers(Vendor::Cuda).first().unwrap_err();
    assert_lost(&miss.lost, &named, "cannot be read");
    assert!(miss.cure.contains("GPUSHIM_CUDA_LIBRARY"));
    layout.library("mine.so");
    assert_eq!(paths(machine.drivers(Vendor::Cuda)), [named]);
}

#[test]
fn a_loaded_copy_is_adopted_unless_it_is_a_stub() {
    let layout = Layout::new();
    layout.library("opt/rocm/lib/libamdhip64.so.7");
    let real = layout.library("usr/lib/libcuda.so.1");
    let private = layout.library("torch/lib/libamdhip64-1a2b3c4d.so.6");
    let machine = (layout.machine().with_loaded(&private))
        .with_loaded(layout.library("torch/lib/libcudart.so.12"))
        .with_loaded(layout.file("lib/libcuda.so.1", &*STUB));
    assert_eq!(paths(machine.drivers(Vendor::Hip)), [private]);
    assert_eq!(paths(machine.drivers(Vendor::Cuda)), [real]);
}

#[test]
fn a_copy_in_this_process_is_known_by_its_soname() {
    let layout = Layout::new();
    let path = layout.library("renamed.so");
    let name = CString::new(path.as_os_str().as_bytes()).unwrap();
    // SAFETY: the library holds one plain function and no initialiser.
    assert!(!unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) }.is_null());
    let machine = Machine::current().with_variable("GPUSHIM_CUDA_LIBRARY", "");
    assert_eq!(paths(machine.drivers(Vendor::Cuda)), [path]);
}

#[test]
fn a_miss_lists_what_the_caller_rejected() {
    let layout = Layout::new();
    let driver = layout.library("usr/lib/libcuda.so.1");
    let mut search = layout.machine().drivers(Vendor::Cuda);
    while search.next().is_some() {
        search.reject("lacks cuDeviceGet");
    }
    let text = search.miss().to_string();
    assert!(
        text.contains(&format!(
            "{} (standard folder): lacks cuDeviceGet",
            driver.display()
        )),
        "{text}"
    );
    assert!(text.contains("install NVIDIA's driver"), "{text}");
}

#[test]
fn a_missing_device_file_is_told_from_a_missing_gpu() {
    let layout = Layout::new();
    let add_device = |address: &str, vendor, class| {
        let folder = Path::new("sys/bus/pci/devices").join(address);
        layout.file(folder.join("vendor").to_str().unwrap(), vendor);
        layout.file(folder.join("class").to_str().unwrap(), class);
    };
    let machine = layout.machine();
    add_device("0000:00:01.0", "0x1002\n", "0x040300\n");
    assert_eq!(obstacles(&machine, Vendor::Hip), [ObstacleKind::NoHardware]);
    add_device("0000:03:00.0", "0x1002\n", "0x030000\n");
    assert_eq!(
        obstacles(&machine, Vendor::Hip),
        [ObstacleKind::NoDeviceFile]
    );
    assert_eq!(
        obstacles(&machine, Vendor::Cuda),
        [ObstacleKind::NoHardware]
    );
    layout.file("dev/kfd", "");
    assert_eq!(obstacles(&machine, Vendor::Hip), []);

    layout.chmod("dev/kfd", 0o000);
    let as_a_plain_user = std::thread::spawn(move || {
        // SAFETY: this changes the rights of this thread alone, and only if it is root's.
        unsafe { libc::syscall(libc::SYS_setfsuid, 65534) };
        machine.obstacles(Vendor::Hip, None)
    });
    let denied = &as_a_plain_user.join().unwrap()[0];
    assert_eq!(denied.kind, ObstacleKind::PermissionDenied);
    assert!(denied.message.contains("usermod"));
}

#[test]
fn variables_that_hide_devices_are_named() {
    for (vendor, name) in [
        (Vendor::Cuda, "CUDA_VISIBLE_DEVICES"),
        (Vendor::Hip, "HIP_VISIBLE_DEVICES"),
        (Vendor::Hip, "ROCR_VISIBLE_DEVICES"),
    ] {
        let hidden = &Layout::new()
            .machine()
            .with_variable(name, "")
            .obstacles(vendor, None)[0];
        assert_eq!(hidden.kind, ObstacleKind::Hidden);
        assert!(hidden.message.starts_with(&format!("{name}=\"\"")));
    }
}
