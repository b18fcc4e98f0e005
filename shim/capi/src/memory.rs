//! Buffers and copies.

use crate::error::{Result, api, gpushim_status, invalid};
use crate::handle::{create, get};
use crate::pointer::{answer, array, checked};
use crate::stream::{gpushim_stream, with_stream};
use gpushim::Buffer;
use std::ffi::c_void;
use std::ops::Range;

/// Bytes that a device can use.
pub struct gpushim_buffer(pub(crate) Buffer<u8>);

/// Where a buffer lives: one of `GPUSHIM_MEMORY_*`.
pub type gpushim_memory = u32;
/// The device's own memory, from its pool. It starts with unspecified bytes.
pub const GPUSHIM_MEMORY_DEVICE: gpushim_memory = 0;
/// Page-locked host memory. It starts as zeros.
pub const GPUSHIM_MEMORY_PINNED: gpushim_memory = 1;
/// Memory that moves by itself between the host and the device. It starts as zeros.
pub const GPUSHIM_MEMORY_MANAGED: gpushim_memory = 2;

/// A handle of the call's own, which it may write through.
pub(crate) fn shared(buffer: *const gpushim_buffer) -> Result<Buffer<u8>> {
    Ok(get(buffer)?.0.share())
}

/// No buffer is as long as a range that saturates.
fn range(offset: usize, bytes: usize) -> Range<usize> {
    offset..offset.saturating_add(bytes)
}

/// Allocates a buffer on the stream's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_buffer_create(
    stream: *const gpushim_stream,
    memory: gpushim_memory,
    bytes: usize,
    buffer: *mut *mut gpushim_buffer,
) -> gpushim_status {
    let allocate = |stream: &gpushim::Stream| match memory {
        GPUSHIM_MEMORY_DEVICE => Ok(stream.alloc(bytes)?),
        GPUSHIM_MEMORY_PINNED => Ok(stream.device().pinned(bytes)?),
        GPUSHIM_MEMORY_MANAGED => Ok(stream.device().managed(bytes)?),
        _ => Err(invalid(format!("{memory} is no kind of memory"))),
    };
    // SAFETY: the header's rules for pointers.
    unsafe { create(buffer, || with_stream(stream, allocate).map(gpushim_buffer)) }
}

/// Uses another library's device memory as a buffer, without freeing it. That library's work on it
/// must be finished or queued on this stream. Releasing the buffer waits for its work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_buffer_adopt(
    stream: *const gpushim_stream,
    address: u64,
    bytes: usize,
    buffer: *mut *mut gpushim_buffer,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers, and the caller vouches for the memory.
    unsafe {
        create(buffer, || {
            with_stream(stream, |stream| {
                Ok(gpushim_buffer(stream.adopt(address, bytes, ())?))
            })
        })
    }
}

/// Its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_buffer_size(
    buffer: *const gpushim_buffer,
    bytes: *mut usize,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe { answer(bytes, || Ok(get(buffer)?.0.len())) }
}

/// Where it is, as kernels see it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_buffer_address(
    buffer: *const gpushim_buffer,
    address: *mut u64,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe { answer(address, || Ok(get(buffer)?.0.address())) }
}

/// Waits for all queued uses of a pinned or managed buffer, and gives its bytes. The host may use
/// them until it next queues work on the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_buffer_host(
    buffer: *const gpushim_buffer,
    bytes: *mut *mut c_void,
) -> gpushim_status {
    // SAFETY: the header's rules for pointers.
    unsafe {
        answer(bytes, || {
            Ok(shared(buffer)?.host_mut()?.as_mut_ptr().cast())
        })
    }
}

/// Copies host memory into a buffer, in the stream's order. That memory is the caller's again as
/// soon as this returns, though a small copy may be only queued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_write(
    stream: *const gpushim_stream,
    to: *const gpushim_buffer,
    to_offset: usize,
    from: *const c_void,
    bytes: usize,
) -> gpushim_status {
    api(|| {
        let mut to = shared(to)?;
        let to = to.slice_mut(range(to_offset, bytes))?;
        // SAFETY: the header's rules for pointers.
        let from = unsafe { array(from.cast(), bytes, "from") }?;
        with_stream(stream, |stream| Ok(stream.write(to, from)?))
    })
}

/// Waits for the work that writes a buffer, and copies it into host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_read(
    stream: *const gpushim_stream,
    to: *mut c_void,
    from: *const gpushim_buffer,
    from_offset: usize,
    bytes: usize,
) -> gpushim_status {
    api(|| {
        let from = get(from)?;
        let from = from.0.slice(range(from_offset, bytes))?;
        // SAFETY: the header's rules for pointers. The bytes are only written.
        let to = unsafe { std::slice::from_raw_parts_mut(checked(to.cast(), bytes, "to")?, bytes) };
        with_stream(stream, |stream| Ok(stream.read(to, from)?))
    })
}

/// Queues a copy between buffers of any devices, at least one of them the stream's.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_copy(
    stream: *const gpushim_stream,
    to: *const gpushim_buffer,
    to_offset: usize,
    from: *const gpushim_buffer,
    from_offset: usize,
    bytes: usize,
) -> gpushim_status {
    api(|| {
        let (mut to, from) = (shared(to)?, get(from)?);
        let to = to.slice_mut(range(to_offset, bytes))?;
        let from = from.0.slice(range(from_offset, bytes))?;
        with_stream(stream, |stream| Ok(stream.copy(to, from)?))
    })
}

/// Queues filling `bytes` of a buffer with copies of a value of 1, 2, 4, 8 or 16 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpushim_fill(
    stream: *const gpushim_stream,
    to: *const gpushim_buffer,
    to_offset: usize,
    bytes: usize,
    value: *const c_void,
    value_bytes: usize,
) -> gpushim_status {
    fn fill<const N: usize>(
        stream: &gpushim::Stream,
        to: gpushim::SliceMut<'_, u8>,
        value: &[u8],
    ) -> Result {
        Ok(stream.fill(
            to.cast()?,
            gpushim::bytemuck::pod_read_unaligned::<[u8; N]>(value),
        )?)
    }
    api(|| {
        let fill = match value_bytes {
            1 => fill::<1>,
            2 => fill::<2>,
            4 => fill::<4>,
            8 => fill::<8>,
            16 => fill::<16>,
            _ => {
                return Err(invalid(format!(
                    "a value has 1, 2, 4, 8 or 16 bytes, not {value_bytes}"
                )));
            }
        };
        // SAFETY: the header's rules for pointers.
        let value = unsafe { array(value.cast(), value_bytes, "value") }?;
        let mut to = shared(to)?;
        with_stream(stream, |stream| {
            fill(stream, to.slice_mut(range(to_offset, bytes))?, value)
        })
    })
}
