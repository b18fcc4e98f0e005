//! Graphs.

use crate::device::gpushim_device;
use crate::error::{api, gpushim_status, invalid};
use crate::handle::{create, get};
use crate::stream::{Queue, gpushim_stream, with_stream};
use gpushim::Graph;

/// Recorded work. It keeps its buffers and modules alive.
pub struct gpushim_graph(Graph);

/// Makes a stream that records launches, fills and copies between buffers instead of running them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_capture_begin(
    device: *const gpushim_device,
    stream: *mut *mut gpushim_stream,
) -> gpushim_status {
    let begin = || {
        Ok(Queue::Capturing(
            Some(get(device)?.0.begin_capture()?).into(),
        ))
    };
    // SAFETY: the header's rules for pointers.
    unsafe { create(stream, || begin().map(gpushim_stream)) }
}

/// Gives what the stream has recorded. After this the stream can only be released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_capture_end(
    stream: *const gpushim_stream,
    graph: *mut *mut gpushim_graph,
) -> gpushim_status {
    let end = || {
        let capture = match &get(stream)?.0 {
            // That call may be this one's caller, so waiting for it could last for ever.
            Queue::Capturing(capture) => (capture.try_write())
                .ok_or_else(|| invalid("another call is still recording on the stream"))?
                .take(),
            Queue::Running(_) => None,
        };
        let capture = capture.ok_or_else(|| invalid("the stream is not capturing"))?;
        Ok(gpushim_graph(capture.finish()?))
    };
    // SAFETY: the header's rules for pointers.
    unsafe { create(graph, end) }
}

/// Queues a graph's work, ordered like any other use of its buffers.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_graph_replay(
    stream: *const gpushim_stream,
    graph: *const gpushim_graph,
) -> gpushim_status {
    api(|| with_stream(stream, |stream| Ok(stream.replay(&get(graph)?.0)?)))
}
