//! The libraries' own kernels on one device, and the memory that they work in.

use crate::allocation::{Allocation, Kind, Owner};
use crate::context::Context;
use crate::driver::call;
use crate::error::{Error, Result, explain};
use crate::queue::Queue;
use gpushim::abi::{self, Address};
use gpushim::{Bundle, Kernel, raw};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

static BUNDLE: &[u8] = include_bytes!("../../kernels/libraries.gpushim");

/// Threads in every block.
pub const THREADS: u32 = 256;

/// Nothing is loaded or allocated before it is needed.
pub struct Kernels {
    pub context: Arc<Context>,
    found: BTreeMap<&'static str, Kernel>,
    memory: BTreeMap<usize, Arc<Allocation>>,
}

impl Kernels {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            found: BTreeMap::new(),
            memory: BTreeMap::new(),
        }
    }

    /// Fails for a queue that is not of this device, as after `cudaSetDevice` or a reset.
    pub fn check(&self, queue: &Queue) -> Result {
        if queue.driver != self.context.driver {
            explain("a library's handle is used with another device than it was made on");
            return Err(Error::InvalidResourceHandle);
        }
        Ok(())
    }

    /// Device memory that is the same for each `key`, which always comes with one size.
    pub fn memory(&mut self, key: usize, bytes: usize) -> Result<Address> {
        Ok(match self.memory.entry(key) {
            Entry::Occupied(known) => known.get().address,
            Entry::Vacant(slot) => {
                let made =
                    Allocation::new(&self.context.driver, Kind::Device, bytes, Owner::Program);
                slot.insert(made?).address
            }
        })
    }

    /// # Safety
    /// `to` is the queue's device's, and has room for the values.
    pub unsafe fn upload<T: Send + Sync + 'static>(
        queue: &Queue,
        to: Address,
        values: Vec<T>,
    ) -> Result {
        let (from, bytes) = (values.as_ptr() as Address, size_of_val(&*values));
        // SAFETY: both sides have that size, and the queue keeps the host's.
        let upload = |raw| unsafe {
            call!(
                queue.driver,
                memory_copy(raw, abi::Direction::UPLOAD, to, from, bytes)
            )
        };
        queue.push(upload).and(queue.keep(values, bytes))
    }

    /// # Safety
    /// The queue has passed [`Self::check`], and `argument` is what the kernel takes.
    pub unsafe fn launch<A>(
        &mut self,
        queue: &Queue,
        name: &'static str,
        grid: [u32; 3],
        argument: &A,
    ) -> Result {
        let function = self.function(name)?;
        let (arguments, sizes) = ([std::ptr::from_ref(argument).cast()], [size_of::<A>()]);
        let launch = abi::Launch {
            grid,
            block: [THREADS, 1, 1],
            shared_memory: 0,
            argument_count: 1,
            arguments: arguments.as_ptr(),
            argument_sizes: sizes.as_ptr(),
        };
        // SAFETY: the device is current and has the kernel, and the caller vouches for the rest.
        queue.push(|raw| unsafe { call!(queue.driver, launch(raw, function, &launch)) })
    }

    fn function(&mut self, name: &'static str) -> Result<abi::Function> {
        if let Some(kernel) = self.found.get(name) {
            return Ok(raw::function(kernel));
        }
        let mut module = self.context.libraries.lock();
        let module = match &*module {
            Some(module) => module,
            None => {
                let bundle = Bundle::parse(BUNDLE).map_err(gpushim::Error::from)?;
                // SAFETY: the bundle is this crate's own.
                let loaded = unsafe { raw::load_library(&self.context.driver.device, &bundle) };
                module.insert(loaded?)
            }
        };
        let kernel = module.kernel(name)?;
        Ok(raw::function(self.found.entry(name).or_insert(kernel)))
    }
}

impl Drop for Kernels {
    fn drop(&mut self) {
        // Queued work may still use the memory.
        _ = self.context.synchronize();
    }
}
