//! Memory of every kind is the host's own.

use gpushim_abi::{Address, Direction, Error, Kind, Space, Status, Stream, guard};
use std::alloc::{Layout, alloc_zeroed, dealloc};

/// The ABI's alignment. A header of this size before each allocation remembers its layout.
const HEADER: usize = 256;
const LARGEST: usize = 1 << 30;

pub unsafe extern "C" fn allocate(_: Space, bytes: usize, address: *mut Address) -> Status {
    guard(|| {
        let no_room = || Error::new(Kind::OUT_OF_MEMORY, format!("no room for {bytes} bytes"));
        let layout = (bytes <= LARGEST).then(|| Layout::from_size_align(HEADER + bytes, HEADER));
        let layout = layout.and_then(Result::ok).ok_or_else(no_room)?;
        // SAFETY: the layout is not empty, the header has room for it, and `address` is valid.
        unsafe {
            let start = std::ptr::NonNull::new(alloc_zeroed(layout)).ok_or_else(no_room)?;
            start.cast().write(layout);
            *address = start.add(HEADER).as_ptr() as Address;
        }
        Ok(())
    })
}

pub unsafe extern "C" fn free(_: Space, address: Address) -> Status {
    // SAFETY: the address came from `allocate`, and nothing uses it any more.
    unsafe {
        let start = (address as *mut u8).sub(HEADER);
        dealloc(start, start.cast::<Layout>().read());
    }
    std::ptr::null()
}

pub unsafe extern "C" fn copy(
    _: Stream,
    _: Direction,
    to: Address,
    from: Address,
    bytes: usize,
) -> Status {
    // SAFETY: both ranges are valid and apart.
    unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
    std::ptr::null()
}

pub unsafe extern "C" fn fill(
    _: Stream,
    to: Address,
    pattern: u32,
    width: u32,
    count: usize,
) -> Status {
    guard(|| {
        let pattern = &pattern.to_le_bytes()[..width as usize];
        // SAFETY: the range is valid, and nothing else uses it.
        let to = unsafe { std::slice::from_raw_parts_mut(to as *mut u8, pattern.len() * count) };
        to.chunks_mut(pattern.len())
            .for_each(|word| word.copy_from_slice(pattern));
        Ok(())
    })
}
