//! Sharing tensors with PyTorch, JAX, CuPy and others through DLPack, with no copy.
//!
//! ```
//! let stream = gpushim::Device::best()?.stream()?;
//! let tensor = stream.export(stream.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, &[2, 2])?;
//! assert_eq!(tensor.shape(), [2, 2]);
//! // SAFETY: the tensor's work is on this stream.
//! let buffer = unsafe { stream.import::<f32>(tensor)? };
//! assert_eq!(stream.download(&buffer)?, [1.0, 2.0, 3.0, 4.0]);
//! # Ok::<(), gpushim::Error>(())
//! ```

mod layout;

use crate::order::{Access, Resource};
use crate::{Buffer, Device, Error, ErrorKind, Result, Slice, Stream, process};
use bytemuck::Pod;
use gpushim_abi::Isa;
use layout::{Description, Legacy, Managed, Versioned};
use std::ffi::c_void;
use std::sync::Arc;

/// An element's type, laid out as `DLDataType`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    /// 0 for signed integers, 1 for unsigned, 2 for IEEE floats, 4 for bfloat; DLPack has more.
    pub code: u8,
    /// The bits of one lane.
    pub bits: u8,
    /// 1, except for vector types.
    pub lanes: u16,
}

/// A type that DLPack has a name for.
pub trait Element: Pod {
    /// That name.
    const DATA_TYPE: DataType;
}

macro_rules! elements {
    ($code:literal: $($element:ty),*) => {$(
        impl Element for $element {
            const DATA_TYPE: DataType =
                DataType { code: $code, bits: 8 * size_of::<Self>() as u8, lanes: 1 };
        }
    )*};
}
elements!(0: i8, i16, i32, i64);
elements!(1: u8, u16, u32, u64);
elements!(2: f32, f64);
#[cfg(feature = "half")]
elements!(2: half::f16);
#[cfg(feature = "half")]
elements!(4: half::bf16);

/// A tensor on its way between libraries. Dropping it lets its producer free the memory.
pub struct Tensor {
    address: u64,
    /// DLPack's device type, and the device's number.
    device: [i32; 2],
    data_type: DataType,
    shape: Vec<i64>,
    strides: Vec<i64>,
    read_only: bool,
    owner: Box<dyn Send + Sync>,
}

impl Tensor {
    /// Takes over a `DLManagedTensorVersioned*`, also when it fails.
    ///
    /// # Safety
    /// `raw` is null, or a tensor that nobody else will delete, and whose deleter any thread may call.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: passed on from the caller.
        unsafe { Versioned::take(raw.cast()) }
    }

    /// Takes over a `DLManagedTensor*`, the form from before DLPack 1, also when it fails.
    ///
    /// # Safety
    /// As for [`Tensor::from_raw`].
    pub unsafe fn from_legacy_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: passed on from the caller.
        unsafe { Legacy::take(raw.cast()) }
    }

    /// Gives it away as a `DLManagedTensorVersioned*`, whose deleter the receiver must call.
    pub fn into_raw(self) -> *mut c_void {
        Versioned::give(self).cast()
    }

    /// Gives it away as a `DLManagedTensor*`, whose deleter the receiver must call.
    pub fn into_legacy_raw(self) -> *mut c_void {
        Legacy::give(self).cast()
    }

    /// Its size in each dimension.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// The type of its elements.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// Whether its producer forbids writing it.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Its size in bytes, if it has no gaps and its last dimension varies fastest.
    fn contiguous_bytes(&self) -> Result<usize> {
        let (shape, strides) = (&self.shape, &self.strides);
        let dense = row_major(shape)?;
        let count = shape.first().map_or(1, |outer| outer * dense[0]) as u128;
        // A dimension of one element may have any stride.
        let strays = |axis: usize| shape[axis] > 1 && strides[axis] != dense[axis];
        if count > 0 && (0..shape.len()).any(strays) {
            return Err(Error::invalid(format!(
                "a tensor of shape {shape:?} with strides {strides:?} is not contiguous; \
                 make it so first"
            )));
        }
        let bits = count * u128::from(self.data_type.bits) * u128::from(self.data_type.lanes);
        usize::try_from(bits.div_ceil(8)).map_err(|_| bad_shape(shape))
    }
}

impl std::fmt::Debug for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tensor({:?}, {:?})", self.shape, self.data_type)
    }
}

/// The strides, in elements, of a tensor without gaps.
fn row_major(shape: &[i64]) -> Result<Vec<i64>> {
    let (mut strides, mut inner) = (vec![0; shape.len()], 1_i64);
    for (stride, &size) in std::iter::zip(&mut strides, shape).rev() {
        *stride = inner;
        inner = (inner.checked_mul(size).filter(|_| size >= 0)).ok_or_else(|| bad_shape(shape))?;
    }
    Ok(strides)
}

fn bad_shape(shape: &[i64]) -> Error {
    Error::invalid(format!("no tensor can have the shape {shape:?}"))
}

/// DLPack's name for the device.
fn place(device: &Device) -> Result<[i32; 2]> {
    let (info, ordinal) = (device.info(), device.info().ordinal as i32);
    match Isa(info.isa) {
        Isa::CPU => Ok([1, 0]),
        Isa::NVIDIA => Ok([2, ordinal]),
        Isa::AMD => Ok([10, ordinal]),
        _ => Err(Error::new(
            ErrorKind::Unsupported,
            format!("DLPack has no name for {}", info.id),
        )),
    }
}

/// Keeps an exported buffer until the consumer's work on it has finished.
struct Exported(Option<(Stream, Arc<Resource>)>);

fn count_as_written(stream: &Stream, resource: &Arc<Resource>) -> Result<()> {
    let written = [resource.used(Access::Write)];
    stream.timeline.submit(written.into_iter(), |_| Ok(()))
}

impl Drop for Exported {
    fn drop(&mut self) {
        let Some((stream, resource)) = self.0.take() else {
            return;
        };
        process::outside_callback(move || {
            // If this fails, the stream's own drop still waits for the consumer.
            _ = count_as_written(&stream, &resource);
            drop(stream);
            drop(resource);
        });
    }
}

impl Stream {
    /// Makes a buffer a row-major tensor, ready for work that is queued on this stream.
    ///
    /// Call it on the consumer's stream (see [`Device::borrow_stream`]). A consumer on the CPU,
    /// which has no stream, needs [`Stream::synchronize`] first. Deleting the tensor waits for
    /// this stream. To keep using the buffer, also after a failure, pass [`Buffer::share`].
    pub fn export<T: Element>(&self, buffer: Buffer<T>, shape: &[i64]) -> Result<Tensor> {
        self.export_as(buffer, T::DATA_TYPE, shape)
    }

    /// Like [`Stream::export`], for a type that is known only at run time.
    pub fn export_as<T: Pod>(
        &self,
        buffer: Buffer<T>,
        data_type: DataType,
        shape: &[i64],
    ) -> Result<Tensor> {
        self.timeline.refuse_in_capture("export a tensor")?;
        self.check_own(&buffer.resource)?;
        let (address, bytes) = (buffer.address(), Slice::from(&buffer).bytes());
        count_as_written(self, &buffer.resource)?;
        let stream = Stream {
            timeline: self.timeline.clone(),
            device: self.device.clone(),
        };
        let tensor = Tensor {
            address,
            device: place(&self.device)?,
            data_type,
            shape: shape.into(),
            strides: row_major(shape)?,
            read_only: false,
            owner: Box::new(Exported(Some((stream, buffer.resource)))),
        };
        match tensor.contiguous_bytes()? {
            needed if needed == bytes => Ok(tensor),
            needed => Err(Error::invalid(format!(
                "a tensor of shape {shape:?} has {needed} bytes, and the buffer {bytes}"
            ))),
        }
    }

    /// Uses a contiguous tensor of this device as a flat buffer.
    ///
    /// # Safety
    /// The producer's work on it is finished or queued on this stream, now and whenever the buffer
    /// is used. A [read-only](Tensor::is_read_only) tensor is never written.
    pub unsafe fn import<T: Element>(&self, tensor: Tensor) -> Result<Buffer<T>> {
        if tensor.data_type != T::DATA_TYPE {
            let (theirs, ours) = (tensor.data_type, std::any::type_name::<T>());
            return Err(Error::invalid(format!(
                "the tensor holds {theirs:?}, not {ours}"
            )));
        }
        // SAFETY: passed on from the caller.
        unsafe { self.import_as(tensor) }
    }

    /// Like [`Stream::import`], whatever the tensor's type.
    ///
    /// # Safety
    /// As for [`Stream::import`].
    pub unsafe fn import_bytes(&self, tensor: Tensor) -> Result<Buffer<u8>> {
        // SAFETY: passed on from the caller.
        unsafe { self.import_as(tensor) }
    }

    /// # Safety
    /// As for [`Stream::import`].
    unsafe fn import_as<T: Element>(&self, tensor: Tensor) -> Result<Buffer<T>> {
        if tensor.device != place(&self.device)? {
            let ([kind, number], ours) = (tensor.device, self.device.id());
            return Err(Error::invalid(format!(
                "the tensor is on device {number} of DLPack's type {kind}, not on {ours}"
            )));
        }
        let len = tensor.contiguous_bytes()? / size_of::<T>();
        // SAFETY: the tensor has that many elements on this device, and the caller orders its work.
        unsafe { self.adopt(tensor.address, len, tensor.owner) }
    }
}

impl Description {
    fn of(tensor: &mut Tensor) -> Self {
        Self {
            data: tensor.address as *mut c_void,
            device: tensor.device,
            dimensions: tensor.shape.len() as i32,
            data_type: tensor.data_type,
            shape: tensor.shape.as_mut_ptr(),
            strides: tensor.strides.as_mut_ptr(),
            byte_offset: 0,
        }
    }
}
