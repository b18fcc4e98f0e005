//! Little-endian fields, read with their bounds checked.

/// The bytes that are still to be read. Each call gives `None` past their end.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: impl TryInto<usize>) -> Option<&'a [u8]> {
        self.0.split_off(..count.try_into().ok()?)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.bytes(2)?.try_into().ok().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.bytes(4)?.try_into().ok().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.bytes(8)?.try_into().ok().map(u64::from_le_bytes)
    }
}

/// `size` bytes from `offset`, if there are that many.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let mut reader = Reader(bytes);
    reader.bytes(offset)?;
    reader.bytes(size)
}
