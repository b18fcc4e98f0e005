//! Machines with particular drivers. Each case installs its own, in a process that has seen none.

use gpushim::{Bundle, Device, ErrorKind, Selection};
use gpushim_bundle::Image;
use gpushim_conformance::cases::{Add, copy_there_and_back};
use gpushim_conformance::{Case, Driver, Outcome, Rig, assert_settles, cases, expect_error};
use gpushim_fakes::{Device as Card, Fake, Fault, Setup};

pub const CASES: &[Case] = cases![
    three_back_ends_in_one_process => alone,
    copies_between_vendors => alone,
    guards_tell_cuda_from_hip => alone,
    asking_for_the_cpu_touches_no_vendor_library => alone,
    a_failing_back_end_blocks_no_other => alone,
    each_start_up_call_fails_in_turn => alone,
    a_driver_that_lacks_newer_calls => alone,
    a_driver_that_exports_a_launch_call_that_it_lacks => alone,
    an_unknown_address_lists_the_known_ones => alone,
    a_driver_that_has_only_cuinit => alone,
    a_card_past_what_legacy_calls_can_count => alone,
    machine_code_is_preferred_to_ptx_that_is_too_new => alone,
    ptx_that_is_too_new_names_both_versions => alone,
    a_discrete_gpu_beats_a_larger_integrated_one => alone,
    no_stray_context_on_device_0 => alone,
    closing_leaves_a_shared_primary_context_as_it_was => alone,
    copies_without_peer_access => alone,
    drops_after_a_real_shutdown => alone,
];

/// Installs a driver, and makes it the one that gpushim will load.
pub fn install(setup: Setup) -> Fake {
    let fake = setup.install();
    // SAFETY: the worker has started no thread yet.
    unsafe { std::env::set_var(fake.variable(), fake.library()) };
    fake
}

fn rig(selector: &str) -> Outcome<Rig> {
    Ok(Rig::new(Device::select(selector)?))
}

fn compute(rig: &Rig) -> Outcome {
    let stream = rig.device.stream()?;
    let (mut sum, step) = (stream.upload(&[1, 2])?, stream.upload(&[10, 20])?);
    Add::new(rig)?.launch(&stream, &mut sum, &step)?;
    assert_eq!(stream.download(&sum)?, [11, 22]);
    Ok(())
}

fn three_back_ends_in_one_process(_: &Rig) -> Outcome {
    let fakes = [Setup::cuda(), Setup::hip(6)].map(install);
    let ids = Vec::from_iter(Device::all().into_iter().map(|device| device.id));
    assert_eq!(ids, ["cuda:0", "hip:0", "cpu:0"]);
    let rigs = [rig("cuda")?, rig("hip")?, rig("cpu")?];
    rigs.iter().chain(&rigs).try_for_each(compute)?;
    drop(rigs);
    fakes.iter().map(Fake::load).for_each(assert_settles);
    Ok(())
}

fn copies_between_vendors(_: &Rig) -> Outcome {
    let fakes = [Setup::cuda(), Setup::hip(6)].map(install);
    let (cuda, hip) = (rig("cuda")?, rig("hip")?);
    copy_there_and_back(&cuda, &hip.device)?;
    // More than the host carries at a time, from memory that only the other vendor has pinned.
    let (length, stream) = ((32 << 20) + 5, hip.device.stream()?);
    let (mut pinned, mut there) = (cuda.device.pinned::<u8>(length)?, stream.alloc(length)?);
    pinned.host_mut()?[length - 6..].copy_from_slice(b"across");
    stream.copy(&mut there, &pinned)?;
    assert_eq!(stream.download(there.slice(length - 7..)?)?, b"\0across");
    drop((pinned, there, stream, cuda, hip));
    fakes.iter().map(Fake::load).for_each(assert_settles);
    Ok(())
}

fn guards_tell_cuda_from_hip(_: &Rig) -> Outcome {
    let fakes = [Setup::cuda(), Setup::hip(7)].map(|setup| install(setup.device_count(2)));
    let current = || fakes.each_ref().map(|fake| fake.load().current_device());
    let _cuda = Device::select("cuda:1")?.activate()?;
    assert_eq!(current(), [Some(1), Some(0)]);
    let hip = Device::select("hip:1")?.activate()?;
    assert_eq!(current(), [Some(1), Some(1)]);
    drop(hip);
    assert_eq!(current(), [Some(1), Some(0)]);
    Ok(())
}

fn asking_for_the_cpu_touches_no_vendor_library(_: &Rig) -> Outcome {
    let fakes = [Setup::cuda(), Setup::hip(6)].map(install);
    // SAFETY: the worker has started no thread yet.
    unsafe { std::env::set_var("GPUSHIM_DEVICE", "cpu") };
    for device in [Device::cpu()?, Device::select("CPU:0")?, Device::best()?] {
        compute(&Rig::new(device))?;
    }
    assert_eq!(fakes.each_ref().map(Fake::loads), [0, 0]);
    // Nor has the worker, before it knew of these two.
    let mapped = std::fs::read_to_string("/proc/self/maps").expect("the process's mappings");
    assert!(!mapped.contains("libcuda.so") && !mapped.contains("libamdhip64"));
    assert_eq!(Device::all().len(), 3);
    assert_eq!(fakes.each_ref().map(Fake::loads), [1, 1]);
    Ok(())
}

fn a_failing_back_end_blocks_no_other(_: &Rig) -> Outcome {
    let hip = Setup::hip(6).device_count(2);
    let _fakes = [Setup::cuda().fault(Fault::fail("cuInit", 803)), hip].map(install);
    let choice = Selection::new().selector("auto").choose()?;
    assert_eq!(choice.device.id(), "hip:0");
    let [lost] = &choice.passed_over[..] else {
        panic!("{choice:?}");
    };
    assert!(
        lost.name == "cuda" && lost.reason.contains("803"),
        "{lost:?}"
    );
    expect_error(Device::select("cuda"), ErrorKind::NoDriver)?;
    compute(&Rig::new(choice.device))
}

/// A driver starts once in a process, so each failure gets a forked one.
fn each_start_up_call_fails_in_turn(_: &Rig) -> Outcome {
    for fake in [Setup::cuda(), Setup::hip(6)].map(install) {
        let (loaded, backend) = (fake.load(), fake.vendor().backend());
        let counts = tempfile::NamedTempFile::new().expect("a file");
        in_child(|| {
            Device::select(backend).unwrap();
            serde_json::to_writer(counts.as_file(), &loaded.report()).unwrap();
        });
        let clean: gpushim_fakes::Report =
            serde_json::from_reader(counts.reopen().unwrap()).unwrap();
        assert!(clean.calls.len() > 5, "{clean:?}");
        for (call, nth) in clean
            .counts()
            .into_iter()
            .flat_map(|(call, count)| (1..=count).map(move |nth| (call, nth)))
        {
            println!("use {nth} of {call} fails");
            in_child(|| {
                loaded.script([Fault::fail(call, 999).nth(nth)]);
                match Device::select(backend) {
                    // The call was for something that gpushim can do without.
                    Ok(device) => drop(device.stream().unwrap().upload(&[1]).unwrap()),
                    Err(error) => assert!(error.to_string().contains("999"), "{error}"),
                }
                assert_eq!(loaded.report().faults_struck, 1);
                loaded.report().assert_clean();
                Device::cpu().unwrap();
            });
        }
    }
    Ok(())
}

fn in_child(body: impl FnOnce()) {
    let status = gpushim_fakes::in_child(|| {
        body();
        0
    });
    assert_eq!(status, 0, "the child's wait status");
}

fn a_driver_that_lacks_newer_calls(_: &Rig) -> Outcome {
    let missing = [
        "cuStreamBeginCapture_v2",
        "cuMemAllocManaged",
        "cuFuncGetParamInfo",
        "cuDeviceGetUuid_v2",
        "cuLaunchKernelEx",
    ];
    let _fake = install(Setup::cuda().without(&missing));
    let rig = rig("cuda")?;
    compute(&rig)?;
    let error = expect_error(rig.device.capture(|_| Ok(())), ErrorKind::Unsupported)?;
    assert!(
        error.to_string().contains("cuStreamBeginCapture"),
        "{error}"
    );
    expect_error(rig.device.managed::<u8>(1), ErrorKind::Unsupported)?;
    compute(&rig)
}

fn a_driver_that_exports_a_launch_call_that_it_lacks(_: &Rig) -> Outcome {
    let _fake = install(Setup::cuda().fault(Fault::fail("cuLaunchKernelEx", 801)));
    let rig = rig("cuda")?;
    compute(&rig)?;
    assert_eq!(rig.fake()?.report().count("cuLaunchKernel"), 1);
    Ok(())
}

fn an_unknown_address_lists_the_known_ones(_: &Rig) -> Outcome {
    let _fake = install(Setup::cuda());
    let error = expect_error(Device::select("ff:00.0"), ErrorKind::NoDevice)?;
    let info = rig("cuda")?.device.info().clone();
    for name in [Some(info.id), info.uuid, info.pci_address] {
        assert!(error.message().contains(&name.unwrap()), "{error}");
    }
    Ok(())
}

fn a_driver_that_has_only_cuinit(_: &Rig) -> Outcome {
    let _fake = install(Setup::cuda().only(&["cuInit"]));
    let error = expect_error(Device::select("cuda"), ErrorKind::NoDriver)?;
    assert!(error.message().contains("cuDriverGetVersion"), "{error}");
    assert_eq!(Device::select("auto")?.id(), "cpu:0");
    Ok(())
}

fn a_card_past_what_legacy_calls_can_count(_: &Rig) -> Outcome {
    let _fake = install(Setup::cuda().devices([Card::new("24 GiB", "sm_86", 24)]));
    let device = Device::select("cuda")?;
    let memory = device.memory_info()?;
    assert_eq!(
        [device.info().total_memory, memory.total, memory.free],
        [24 << 30; 3]
    );
    let _large = device.stream()?.alloc::<u8>(5 << 30)?;
    assert_eq!(device.memory_info()?.free, 19 << 30);
    Ok(())
}

const NEW_PTX: &[u8] =
    b".version 9.9\n.target sm_75\n.address_size 64\n.visible .entry newer() { ret; }";

fn machine_code_is_preferred_to_ptx_that_is_too_new(_: &Rig) -> Outcome {
    let fake = install(Setup::cuda().version(12, 2));
    let rig = rig("cuda")?;
    let ptx = Image::new("compute_75".parse().unwrap(), NEW_PTX).unwrap();
    let mut machine_code = rig.image(cases::source())?;
    machine_code.target = "sm_90".parse().unwrap();
    // SAFETY: both images are sound.
    unsafe {
        rig.device
            .load_bundle(&Bundle::new(vec![ptx, machine_code]))
    }?
    .kernel("add")?;
    assert_eq!(fake.load().report().count("cuModuleLoadDataEx"), 1);
    Ok(())
}

fn ptx_that_is_too_new_names_both_versions(_: &Rig) -> Outcome {
    let _fake = install(Setup::cuda().version(12, 2));
    // SAFETY: the PTX is sound.
    let loaded = unsafe { Device::select("cuda")?.load_image(NEW_PTX) };
    let text = expect_error(loaded, ErrorKind::IncompatibleImage)?.to_string();
    assert!(text.contains("9.9") && text.contains("12.2"), "{text}");
    Ok(())
}

fn a_discrete_gpu_beats_a_larger_integrated_one(_: &Rig) -> Outcome {
    let cards = [
        Card::new("APU", "gfx1103", 64).integrated(),
        Card::new("card", "gfx1100", 16),
    ];
    let _fakes = [
        Setup::hip(6).devices(cards),
        Setup::cuda().devices([Card::h100().integrated()]),
    ]
    .map(install);
    for selector in ["auto", "gpu", "hip"] {
        assert_eq!(Device::select(selector)?.id(), "hip:1");
    }
    Ok(())
}

fn no_stray_context_on_device_0(_: &Rig) -> Outcome {
    for fake in [Setup::cuda(), Setup::hip(6)].map(|setup| install(setup.device_count(2))) {
        let rig = rig(&format!("{}:1", fake.vendor().backend()))?;
        compute(&rig)?;
        let stream = rig.device.stream()?;
        let objects = (
            stream.upload(&vec![0u8; 9 << 20])?,
            rig.device.pinned::<u8>(1)?,
            stream,
            rig,
        );
        std::thread::spawn(move || drop(objects)).join().unwrap();
        assert_eq!(fake.load().report().devices_opened, [1].into());
    }
    Ok(())
}

fn closing_leaves_a_shared_primary_context_as_it_was(_: &Rig) -> Outcome {
    let fake = install(Setup::cuda());
    let rig = rig("cuda")?;
    let driver = Driver::of(&rig.device).unwrap();
    // SAFETY: each call gets what it takes.
    unsafe {
        let theirs = driver.get("cuDevicePrimaryCtxRetain", &[0]);
        driver.set_current(theirs);
        let memory = driver.get("cuMemAlloc_v2", &[4]);
        compute(&rig)?;
        drop(rig);
        assert_eq!(driver.current(), theirs);
        driver.call("cuMemFree_v2", &[memory]);
        driver.call("cuDevicePrimaryCtxRelease_v2", &[0]);
    }
    fake.load().report().assert_clean();
    Ok(())
}

fn copies_without_peer_access(_: &Rig) -> Outcome {
    let card = Card {
        peer_access: false,
        ..Card::h100()
    };
    let _fake = install(
        Setup::cuda()
            .devices([card])
            .device_count(2)
            .without(&["cuMemcpyPeerAsync"]),
    );
    let (first, second) = (rig("cuda:0")?, Device::select("cuda:1")?);
    assert!(!first.device.can_access_peer(&second)?);
    expect_error(
        first.device.enable_peer_access(&second),
        ErrorKind::Unsupported,
    )?;
    copy_there_and_back(&first, &second)
}

/// Exit handlers run last first, so this one finds that the driver's own has run.
fn drops_after_a_real_shutdown(_: &Rig) -> Outcome {
    static KEPT: parking_lot::Mutex<Option<(gpushim::Stream, gpushim::Buffer<u8>)>> =
        parking_lot::Mutex::new(None);
    extern "C" fn drop_kept() {
        let (stream, _buffer) = KEPT.lock().take().expect("the case has run");
        assert_eq!(
            stream.synchronize().unwrap_err().kind(),
            ErrorKind::ShutDown
        );
    }
    // SAFETY: the function is sound at any time.
    unsafe { libc::atexit(drop_kept) };
    let _fake = install(Setup::cuda());
    let stream = Device::select("cuda")?.stream()?;
    let buffer = stream.zeros(4)?;
    *KEPT.lock() = Some((stream, buffer));
    Ok(())
}
