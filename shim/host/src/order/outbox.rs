//! A stream's own copies of small uploads, so that their callers need not wait.

const CAPACITY: usize = 1 << 20;

/// Bytes that queued copies have yet to read. They never move, and are allocated on first use.
#[derive(Default)]
pub(super) struct Outbox {
    bytes: Vec<u8>,
    /// The epoch of the last copy that reads them.
    pub epoch: u64,
}

impl Outbox {
    /// For when that epoch has finished.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Keeps a copy for work of `epoch`, and gives its address; `None` if there is no room.
    pub fn hold(&mut self, bytes: &[u8], epoch: u64) -> Option<u64> {
        if self.bytes.capacity() == 0 {
            self.bytes.try_reserve_exact(CAPACITY).ok()?;
        }
        let start = self.bytes.len();
        if bytes.len() > self.bytes.capacity() - start {
            return None;
        }
        self.bytes.extend_from_slice(bytes);
        self.epoch = epoch;
        Some(self.bytes.as_ptr() as u64 + start as u64)
    }
}
