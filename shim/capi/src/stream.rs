//! Streams, events and callbacks.

use crate::device::gpushim_device;
use crate::error::{GPUSHIM_OK, Result, api, gpushim_status, invalid};
use crate::handle::{create, get};
use crate::pointer::answer;
use gpushim::{Capture, Event, Priority, Stream};
use parking_lot::RwLock;
use std::ffi::c_void;

/// A queue of work on a device. Releasing it waits for that work.
pub struct gpushim_stream(pub(crate) Queue);

pub(crate) enum Queue {
    Running(Stream),
    /// `None` once the capture has ended.
    Capturing(RwLock<Option<Capture>>),
}

/// A point in a stream.
pub struct gpushim_event(Event);

/// Runs on another thread, with `GPUSHIM_OK` unless earlier work failed. It may release handles;
/// calls that need a device fail there.
pub type gpushim_callback = Option<unsafe extern "C" fn(data: *mut c_void, status: gpushim_status)>;

pub(crate) fn with_stream<R>(
    handle: *const gpushim_stream,
    work: impl FnOnce(&Stream) -> Result<R>,
) -> Result<R> {
    match &get(handle)?.0 {
        Queue::Running(stream) => work(stream),
        Queue::Capturing(capture) => match &*capture.read_recursive() {
            Some(capture) => work(capture.stream()),
            None => Err(invalid("the stream's capture has ended")),
        },
    }
}

/// Makes a stream. `priority` is 0 for normal, above 0 for urgent and below 0 for the opposite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_stream_create(
    device: *const gpushim_device,
    priority: i32,
    stream: *mut *mut gpushim_stream,
) -> gpushim_status {
    let priority = match priority {
        ..0 => Priority::Low,
        0 => Priority::Normal,
        1.. => Priority::High,
    };
    let make = || Ok(get(device)?.0.stream_with_priority(priority)?);
    // SAFETY: the header's rules for pointers.
    unsafe { create(stream, || make().map(Queue::Running).map(gpushim_stream)) }
}

/// Queues work on another library's `CUstream` or `hipStream_t`; null is the default stream. It must
/// be of this device, not be capturing, and outlive the result and the tensors exported on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_stream_borrow(
    device: *const gpushim_device,
    raw: *mut c_void,
    stream: *mut *mut gpushim_stream,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers, and the caller vouches for the stream.
    unsafe {
        create(stream, || {
            Ok(gpushim_stream(Queue::Running(
                get(device)?.0.borrow_stream(raw),
            )))
        })
    }
}

/// Its `CUstream` or `hipStream_t`. To queue work on buffers, use `gpushim_stream_with_raw`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_stream_raw(
    stream: *const gpushim_stream,
    raw: *mut *mut c_void,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe { answer(raw, || with_stream(stream, |stream| Ok(stream.as_raw()))) }
}

/// Waits for all that is queued.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_stream_synchronize(stream: *const gpushim_stream) -> gpushim_status {
    api(|| with_stream(stream, |stream| Ok(stream.synchronize()?)))
}

/// Whether all that is queued has finished. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_stream_query(
    stream: *const gpushim_stream,
    idle: *mut bool,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe { answer(idle, || with_stream(stream, |stream| Ok(stream.is_idle()?))) }
}

/// Makes later work wait for `event`. Work that shares buffers needs no such call.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_stream_wait(
    stream: *const gpushim_stream,
    event: *const gpushim_event,
) -> gpushim_status {
    api(|| with_stream(stream, |stream| Ok(stream.wait(&get(event)?.0)?)))
}

/// Queues a host function, which runs once and which later work waits for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_stream_callback(
    stream: *const gpushim_stream,
    callback: gpushim_callback,
    data: *mut c_void,
) -> gpushim_status {
    api(|| {
        let callback = callback.ok_or_else(|| invalid("`callback` is null"))?;
        let data = data.expose_provenance();
        let run = move |outcome: gpushim::Result<()>| {
            let status =
                outcome.map_or_else(|error| error.kind() as gpushim_status, |()| GPUSHIM_OK);
            // SAFETY: the caller gave this function and data for another thread to use.
            unsafe { callback(std::ptr::with_exposed_provenance_mut(data), status) }
        };
        with_stream(stream, |stream| Ok(stream.callback(run)?))
    })
}

/// Marks the present end of the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_event_record(
    stream: *const gpushim_stream,
    event: *mut *mut gpushim_event,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe {
        create(event, || {
            with_stream(stream, |stream| Ok(gpushim_event(stream.record()?)))
        })
    }
}

/// Waits until the stream has reached the event.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_event_synchronize(event: *const gpushim_event) -> gpushim_status {
    api(|| Ok(get(event)?.0.synchronize()?))
}

/// Whether the stream has reached the event. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_event_query(
    event: *const gpushim_event,
    reached: *mut bool,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe { answer(reached, || Ok(get(event)?.0.is_reached()?)) }
}

/// Waits for two events of one device, and gives the time between them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_event_elapsed(
    start: *const gpushim_event,
    end: *const gpushim_event,
    milliseconds: *mut f64,
) -> gpushim_status {
    let elapsed = || Ok(get(end)?.0.elapsed_since(&get(start)?.0)?.as_secs_f64() * 1e3);
    // SAFETY: the header's rules for pointers.
    unsafe { answer(milliseconds, elapsed) }
}
