//! Kernels that fault, and drivers that fail.

use crate::{Case, Outcome, Rig, block_on, expect_error};
use gpushim::{ErrorKind, Grid, Stream};
use gpushim_fakes::Fault;
use std::sync::mpsc;
use std::time::{Duration, Instant};

pub const CASES: &[Case] = crate::cases![
    a_trap_ruins_the_device_and_its_cause_is_kept => faulting,
    health_finds_a_trap_that_nobody_waited_for => faulting,
    a_callback_and_a_future_hear_of_a_trap => faulting,
    a_trap_in_a_graph => faulting,
    a_trap_spares_the_other_device => faulting,
    the_first_cause_outlasts_later_ones => faulting,
    an_error_tells_its_whole_story,
];

fn queue_trap(rig: &Rig, stream: &Stream) -> gpushim::Result<gpushim::Kernel> {
    let trap = rig.kernels()?.kernel("trap")?;
    // SAFETY: the kernel touches no memory.
    unsafe { stream.launch(&trap, Grid::new(1, 1), ()) }.map(|()| trap)
}

fn a_trap_ruins_the_device_and_its_cause_is_kept(rig: &Rig) -> Outcome {
    let (device, stream, other) = (&rig.device, rig.device.stream()?, rig.device.stream()?);
    let (mut buffer, pinned, event) = (
        stream.zeros::<u32>(4)?,
        device.pinned::<u32>(4)?,
        stream.record()?,
    );
    let graph = device.capture(|recording| recording.fill(&mut buffer, 1))?;
    let _trap = queue_trap(rig, &stream)?;
    let first = expect_error(stream.synchronize(), ErrorKind::KernelFault)?;
    assert!(first.is_fatal());
    for later in [
        device.health(),
        device.stream().map(drop),
        rig.kernels().map(drop),
        other.synchronize(),
        other.alloc::<u8>(1).map(drop),
        other.download(&buffer).map(drop),
        other.replay(&graph),
        event.synchronize(),
        pinned.host().map(drop),
    ] {
        assert_eq!(
            expect_error(later, ErrorKind::KernelFault)?.to_string(),
            first.to_string()
        );
    }
    Ok(())
}

fn health_finds_a_trap_that_nobody_waited_for(rig: &Rig) -> Outcome {
    let stream = rig.device.stream()?;
    let _trap = match queue_trap(rig, &stream) {
        // A plugin that runs kernels at once reports it at once.
        Err(error) if error.kind() == ErrorKind::KernelFault => None,
        queued => Some(queued?),
    };
    // A fake runs the kernel only when something depends on it. The trap may get in first.
    _ = stream.callback(drop);
    let deadline = Instant::now() + Duration::from_secs(10);
    while rig.device.health().is_ok() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
    expect_error(rig.device.health(), ErrorKind::KernelFault).map(drop)
}

fn a_callback_and_a_future_hear_of_a_trap(rig: &Rig) -> Outcome {
    let (stream, (sender, heard)) = (rig.device.stream()?, mpsc::channel());
    let _loaded_before_the_gate = rig.kernels()?.kernel("trap")?;
    let gate = crate::Gate::close(&stream)?;
    let _trap = queue_trap(rig, &stream)?;
    stream.callback(move |outcome| _ = sender.send(outcome))?;
    let finished = stream.finished();
    drop(gate);
    expect_error(
        heard.recv().expect("the callback runs"),
        ErrorKind::KernelFault,
    )?;
    assert!(expect_error(block_on(finished), ErrorKind::KernelFault)?.is_fatal());
    Ok(())
}

fn a_trap_in_a_graph(rig: &Rig) -> Outcome {
    let stream = rig.device.stream()?;
    let graph = rig
        .device
        .capture(|recording| queue_trap(rig, recording).map(drop))?;
    stream.replay(&graph)?;
    expect_error(stream.synchronize(), ErrorKind::KernelFault).map(drop)
}

fn a_trap_spares_the_other_device(rig: &Rig) -> Outcome {
    let (ours, theirs) = (rig.device.stream()?, rig.second()?.device.stream()?);
    let (lost, mut kept) = (ours.upload(&[1u32])?, theirs.upload(&[2u32])?);
    let _trap = queue_trap(rig, &ours)?;
    expect_error(ours.synchronize(), ErrorKind::KernelFault)?;
    expect_error(theirs.copy(&mut kept, &lost), ErrorKind::KernelFault)?;
    assert_eq!(theirs.download(&kept)?, [2]);
    Ok(())
}

fn the_first_cause_outlasts_later_ones(rig: &Rig) -> Outcome {
    let (fake, vendor, stream) = (rig.fake()?, rig.driver()?.vendor, rig.device.stream()?);
    let call = vendor.pick("cuStreamSynchronize", "hipStreamSynchronize");
    fake.script([Fault::fail(call, 719), Fault::fail(call, 700).nth(1)]);
    for _ in 0..2 {
        let error = expect_error(stream.synchronize(), ErrorKind::KernelFault)?;
        assert_eq!((error.native_code(), error.call()), (Some(700), Some(call)));
    }
    Ok(())
}

fn an_error_tells_its_whole_story(rig: &Rig) -> Outcome {
    let (fake, vendor) = (rig.fake()?, rig.driver()?.vendor);
    let call = vendor.pick("cuMemGetInfo", "hipMemGetInfo");
    fake.script([
        Fault::fail(call, 1).nth(1),
        Fault::fail(call, 123_456).nth(2),
    ]);
    let known = expect_error(rig.device.memory_info(), ErrorKind::InvalidArgument)?;
    let name = vendor.pick("CUDA_ERROR_INVALID_VALUE", "hipErrorInvalidValue");
    assert_eq!(
        (known.backend(), known.call()),
        (Some(vendor.backend()), Some(call))
    );
    assert_eq!(
        (known.native_code(), known.native_name()),
        (Some(1), Some(name))
    );
    assert!(!known.is_fatal() && known.to_string().contains(call));
    let unknown = expect_error(rig.device.memory_info(), ErrorKind::Other)?;
    assert_eq!(unknown.native_code(), Some(123_456));
    Ok(rig.device.health()?)
}
