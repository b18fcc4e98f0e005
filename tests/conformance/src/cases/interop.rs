//! Lending streams and memory to another library, and borrowing its.

use crate::{Case, Gate, Outcome, Rig};
use gpushim_fakes::{Action, Fault};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

pub const CASES: &[Case] = crate::cases![
    another_librarys_work_is_ordered,
    adopted_memory_is_let_go_after_its_work,
    adopted_memory_is_let_go_during_a_capture,
    an_owner_may_wait_for_a_thread_that_starts_a_capture,
    a_tensor_deleted_in_a_callback_outlives_its_consumers_work,
    a_borrowed_stream_stays_its_owners,
    a_borrowed_stream_is_let_go_during_a_capture,
    a_borrowed_stream_is_let_go_while_another_thread_waits_for_it => faulting,
];

fn another_librarys_work_is_ordered(rig: &Rig) -> Outcome {
    let (driver, ours, lent) = (rig.driver()?, rig.device.stream()?, rig.device.stream()?);
    let mut buffer = ours.alloc::<u32>(3)?;
    let address = buffer.address() as usize;
    rig.delay(&ours)?;
    ours.fill(&mut buffer, 1)?;
    let call = driver.vendor.pick("cuMemsetD32Async", "hipMemsetD32Async");
    // SAFETY: the call takes an address, a value, a count and a stream.
    lent.with_raw((&mut buffer,), |raw| unsafe {
        driver.call(call, &[address, 2, 2, raw as usize])
    })?;
    assert_eq!(ours.download(&buffer)?, [2, 2, 1]);
    Ok(())
}

fn adopted_memory_is_let_go_after_its_work(rig: &Rig) -> Outcome {
    let (theirs, ours) = (rig.device.stream()?, rig.device.stream()?);
    let mut foreign = theirs.alloc::<u32>(3)?;
    rig.delay(&theirs)?;
    theirs.fill(&mut foreign, 1)?;
    let foreign = Arc::new(foreign);
    // SAFETY: the owner keeps the memory, and the work on it is queued on that stream.
    let mut adopted = unsafe { theirs.adopt::<u32>(foreign.address(), 3, foreign.clone()) }?;
    ours.fill(adopted.slice_mut(1..)?, 2)?;
    assert_eq!(Arc::strong_count(&foreign), 2);
    drop(adopted);
    rig.device.health()?;
    assert_eq!(Arc::strong_count(&foreign), 1);
    assert_eq!(theirs.download(&*foreign)?, [1, 2, 2]);
    Ok(())
}

/// Its owner may use it as soon as the drop returns, whatever other threads are doing.
fn adopted_memory_is_let_go_during_a_capture(rig: &Rig) -> Outcome {
    let (theirs, ours) = (rig.device.stream()?, rig.device.stream()?);
    let foreign = Arc::new(theirs.zeros::<u32>(2)?);
    // SAFETY: the owner keeps the memory, and the work on it is queued on that stream.
    let mut adopted = unsafe { theirs.adopt::<u32>(foreign.address(), 2, foreign.clone()) }?;
    let capture = rig.device.begin_capture()?;
    rig.delay(&ours)?;
    ours.fill(&mut adopted, 2)?;
    drop(adopted);
    assert_eq!(theirs.download(&*foreign)?, [2, 2]);
    Ok(capture.finish().map(drop)?)
}

/// A Python object's deleter waits for the interpreter's lock, which the capturing thread may hold.
fn an_owner_may_wait_for_a_thread_that_starts_a_capture(rig: &Rig) -> Outcome {
    struct Owner(mpsc::Sender<()>, Arc<Mutex<()>>);
    impl Drop for Owner {
        fn drop(&mut self) {
            _ = self.0.send(());
            drop(self.1.lock());
        }
    }
    let (stream, interpreter) = (rig.device.stream()?, Arc::<Mutex<()>>::default());
    let (foreign, (sender, deleting)) = (stream.zeros::<u32>(1)?, mpsc::channel());
    let owner = Owner(sender, interpreter.clone());
    // SAFETY: the memory outlives the buffer, and the work on it is queued on that stream.
    let adopted = unsafe { stream.adopt::<u32>(foreign.address(), 1, owner) }?;
    std::thread::scope(|scope| {
        let _held = interpreter.lock();
        scope.spawn(|| drop(adopted));
        let deleted = deleting.recv_timeout(Duration::from_secs(5));
        rig.device.capture(|_| Ok(()))?;
        assert_eq!(deleted, Ok(()));
        Ok(())
    })
}

fn a_tensor_deleted_in_a_callback_outlives_its_consumers_work(rig: &Rig) -> Outcome {
    // A real driver may run all callbacks on one thread, which the gate would hold up.
    rig.fake()?;
    let (consumer, other) = (rig.device.stream()?, rig.device.stream()?);
    let tensor = consumer.export(consumer.zeros::<u32>(2)?, &[2])?;
    consumer.synchronize()?;
    let in_use = || rig.device.pool().stats().in_use;
    let (before, gate) = (in_use(), Gate::close(&consumer)?);
    other.callback(move |_| drop(tensor))?;
    other.synchronize()?;
    assert_eq!(in_use(), before);
    drop(gate);
    while in_use() == before {
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

fn a_borrowed_stream_stays_its_owners(rig: &Rig) -> Outcome {
    let (owner, reader) = (rig.device.stream()?, rig.device.stream()?);
    // SAFETY: the owner is dropped later.
    let borrowed = unsafe { rig.device.borrow_stream(owner.as_raw()) };
    rig.delay(&owner)?;
    let mut buffer = borrowed.zeros::<u32>(2)?;
    assert_eq!(reader.download(&buffer)?, [0, 0]);
    drop(borrowed);
    owner.fill(&mut buffer, 1)?;
    assert_eq!(reader.download(&buffer)?, [1, 1]);
    Ok(())
}

/// Its owner may destroy it as soon as the borrow has ended, whatever other threads are doing.
fn a_borrowed_stream_is_let_go_during_a_capture(rig: &Rig) -> Outcome {
    let (driver, _guard) = (rig.driver()?, rig.device.activate()?);
    let [create, destroy] = driver.vendor.pick(
        ["cuStreamCreate", "cuStreamDestroy_v2"],
        ["hipStreamCreateWithFlags", "hipStreamDestroy"],
    );
    let capture = rig.device.begin_capture()?;
    // SAFETY: the calls take flags and a stream, which outlives the borrow.
    let buffer = unsafe {
        let raw = driver.get(create, &[1]);
        let buffer = rig.device.borrow_stream(raw as *mut _).zeros::<u32>(2);
        driver.call(destroy, &[raw]);
        buffer?
    };
    capture.finish()?;
    assert_eq!(rig.device.stream()?.download(&buffer)?, [0, 0]);
    Ok(())
}

/// The other thread is held up between finding the stream in a buffer's history and using it.
fn a_borrowed_stream_is_let_go_while_another_thread_waits_for_it(rig: &Rig) -> Outcome {
    let (fake, vendor) = (rig.fake()?, rig.driver()?.vendor);
    let (owner, mut pinned) = (rig.device.stream()?, rig.device.pinned::<u32>(1)?);
    // SAFETY: the owner is dropped later.
    let borrowed = unsafe { rig.device.borrow_stream(owner.as_raw()) };
    borrowed.fill(&mut pinned, 7)?;
    let wait = vendor.pick("cuStreamSynchronize", "hipStreamSynchronize");
    fake.script([Fault::new(wait, Action::Delay(300)).nth(1)]);
    let before = fake.report().count(wait);
    std::thread::scope(|scope| {
        let view = scope.spawn(|| pinned.host().map(|view| view[0]));
        while fake.report().count(wait) == before {
            std::thread::sleep(Duration::from_millis(1));
        }
        drop(borrowed);
        drop(owner);
        assert_eq!(view.join().expect("no panic")?, 7);
        Ok(())
    })
}
