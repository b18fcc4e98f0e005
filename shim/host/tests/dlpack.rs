//! Tensors from another producer, laid out here word by word as DLPack's header says.

use gpushim::dlpack::Tensor;
use gpushim::{Buffer, Device, ErrorKind, Result};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const CPU: u64 = 1;
const FLOAT32: u64 = 2 | 32 << 8 | 1 << 16;

/// A `DLManagedTensorVersioned` over six floats, of which it skips the first two.
struct Producer {
    data: [f32; 6],
    version: u64,
    device: u64,
    shape: Vec<i64>,
    strides: Option<Vec<i64>>,
    deletions: AtomicUsize,
}

impl Producer {
    fn new(shape: &[i64], strides: Option<&[i64]>) -> Self {
        Self {
            data: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
            version: 1,
            device: CPU,
            shape: shape.into(),
            strides: strides.map(Into::into),
            deletions: AtomicUsize::new(0),
        }
    }

    /// What `work` makes of the imported tensor, which must then have been deleted once.
    fn import<T: gpushim::dlpack::Element, R>(
        &self,
        work: impl FnOnce(&Buffer<T>) -> R,
    ) -> Result<R> {
        /// # Safety
        /// `words` is the array below.
        unsafe extern "C" fn delete(words: *mut u64) {
            // SAFETY: the second word points to the counter.
            unsafe { &*(*words.add(1) as *const AtomicUsize) }.fetch_add(1, SeqCst);
        }
        let mut words: [u64; 10] = [
            self.version,
            &raw const self.deletions as u64,
            delete as *const () as u64,
            0,
            self.data.as_ptr() as u64,
            self.device,
            self.shape.len() as u64 | FLOAT32 << 32,
            self.shape.as_ptr() as u64,
            self.strides.as_ref().map_or(0, |s| s.as_ptr() as u64),
            8,
        ];
        let stream = Device::cpu()?.stream()?;
        // SAFETY: the tensor outlives the buffer, has no work in flight, and is only read.
        let buffer =
            unsafe { Tensor::from_raw(words.as_mut_ptr().cast()).and_then(|t| stream.import(t)) };
        assert_eq!(self.deletions.load(SeqCst), usize::from(buffer.is_err()));
        let outcome = buffer.map(|buffer| work(&buffer));
        assert_eq!(self.deletions.load(SeqCst), 1);
        outcome
    }

    fn floats(&self) -> Result<Vec<f32>> {
        self.import(|buffer| buffer.device().stream()?.download(buffer))?
    }
}

#[test]
fn contiguous_tensors_come_in_without_a_copy() {
    let square = Producer::new(&[2, 2], None);
    assert_eq!(
        square.import::<f32, _>(Buffer::address).unwrap(),
        square.data[2..].as_ptr() as u64
    );
    assert_eq!(
        Producer::new(&[2, 2], Some(&[2, 1])).floats().unwrap(),
        [2.0, 3.0, 4.0, 5.0]
    );
}

#[test]
fn strides_that_are_never_taken_do_not_matter() {
    assert_eq!(
        Producer::new(&[1, 3], Some(&[99, 1])).floats().unwrap(),
        [2.0, 3.0, 4.0]
    );
    assert_eq!(
        Producer::new(&[0, 3], Some(&[7, 7])).floats().unwrap(),
        [0.0_f32; 0]
    );
    assert_eq!(Producer::new(&[], None).floats().unwrap(), [2.0]);
}

#[test]
fn a_tensor_that_does_not_fit_is_refused_and_deleted() {
    let plain = || Producer::new(&[4], None);
    for (producer, words) in [
        (Producer::new(&[2, 2], Some(&[1, 2])), "not contiguous"),
        (Producer::new(&[-1], None), "shape"),
        (Producer::new(&[1 << 40, 1 << 40], None), "shape"),
        (
            Producer {
                device: 2,
                ..plain()
            },
            "not on cpu:0",
        ),
        (
            Producer {
                version: 2,
                ..plain()
            },
            "DLPack 2.0",
        ),
    ] {
        let error = producer.floats().unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = plain().import::<i32, _>(Buffer::len).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}
