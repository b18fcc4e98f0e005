//! Images in the driver, shared by the hash of their content and of where they came from.

use super::{Function, Module, facts};
use crate::order::Access;
use crate::resource::Resource;
use crate::table::{Handle, call};
use crate::{Device, Error, Result};
use dashmap::DashMap;
use gpushim_abi::{self as abi, Space};
use gpushim_bundle::Contents;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_char, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Weak};

/// The default would ask the system for its number of cores, which slows the start.
const SHARDS: usize = 4;

/// One image in the driver. It is found again while any kernel, variable or graph keeps it there.
pub(crate) struct Resident {
    pub resource: Arc<Resource>,
    pub handle: Handle,
    functions: DashMap<String, Arc<Function>>,
    pub(super) parts: Arc<Parts>,
}

/// The images of kernels that were compiled later, by group. They stay as long as the first, since one
/// kernel may hand another the address of a constant.
type Parts = Mutex<HashMap<usize, Module>>;

/// How a device finds a resident again, without keeping it.
pub(crate) struct Trace {
    resource: Weak<dyn Any + Send + Sync>,
    parts: Weak<dyn Any + Send + Sync>,
    handle: Handle,
}

/// What to load: a finished image, or parts for the driver to link.
#[derive(Clone, Copy)]
pub(super) enum Code<'a> {
    Image(&'a [u8]),
    #[cfg_attr(not(feature = "compile"), expect(dead_code))]
    Parts(&'a [&'a [u8]]),
}

/// What is known of some code, besides its bytes.
pub(super) struct Label {
    /// `None` if only the driver can list them.
    pub contents: Option<Contents>,
    /// Two sources can compile to the same bytes, and must not share their variables for that.
    origin: u64,
}

impl Label {
    pub fn new(contents: Option<Contents>, origin: impl Hash) -> Self {
        let origin = BuildHasherDefault::<DefaultHasher>::new().hash_one(origin);
        Self { contents, origin }
    }
}

impl Code<'_> {
    fn parts(&self) -> &[&[u8]] {
        match self {
            Self::Image(image) => std::slice::from_ref(image),
            Self::Parts(parts) => parts,
        }
    }

    fn hash(&self, label: &Label) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&label.origin.to_le_bytes());
        for part in self.parts() {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        hasher.finalize()
    }
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::invalid(format!("the name {name:?} holds a zero byte")))
}

/// A copy that is aligned to 8 and ends in a zero byte, as the ABI promises.
fn aligned(bytes: &[u8]) -> Vec<u64> {
    let mut words = vec![0; bytes.len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    words
}

impl Resident {
    /// Loads the code, or shares it if it is loaded already.
    ///
    /// # Safety
    /// The plugin must be able to load the code without undefined behaviour.
    pub(super) unsafe fn get(device: &Device, code: Code<'_>, label: &Label) -> Result<Arc<Self>> {
        device.context().check_callable()?;
        device.context().health()?;
        let (modules, hash) = (&device.0.modules, code.hash(label));
        if let Some(resident) = modules.get(&hash).and_then(|known| Self::share(&known)) {
            return Ok(resident);
        }
        // Loading may compile for seconds, so it holds no lock, and another thread may win.
        // SAFETY: passed on from the caller.
        let ours = device.retry_with_memory(|| unsafe { Self::load(device, code) })?;
        if facts::may_be_in(label.contents.as_ref()) {
            facts::fill(&ours.resource, |symbol| ours.global(symbol))?;
        }
        // Seldom, so that a load costs the same however many modules there are.
        if modules.len().is_power_of_two() {
            modules.retain(|_, known| known.resource.strong_count() > 0);
        }
        let mut slot = modules.entry(hash).or_insert_with(|| ours.trace());
        let winner = Self::share(&slot).unwrap_or_else(|| ours.clone());
        *slot = winner.trace();
        drop(slot);
        Ok(winner)
    }

    fn new(resource: Arc<Resource>, handle: Handle, parts: Arc<Parts>) -> Arc<Self> {
        Arc::new(Self {
            resource,
            handle,
            functions: DashMap::with_shard_amount(SHARDS),
            parts,
        })
    }

    fn trace(&self) -> Trace {
        Trace {
            resource: Arc::<Resource>::downgrade(&self.resource),
            parts: Arc::<Parts>::downgrade(&self.parts),
            handle: self.handle,
        }
    }

    fn share(known: &Trace) -> Option<Arc<Self>> {
        let resource = known.resource.upgrade()?.downcast().ok()?;
        let parts = known.parts.upgrade()?.downcast().ok()?;
        Some(Self::new(resource, known.handle, parts))
    }

    /// # Safety
    /// As for `get`.
    unsafe fn load(device: &Device, code: Code<'_>) -> Result<Arc<Self>> {
        let copies: Vec<_> = code.parts().iter().map(|part| aligned(part)).collect();
        let inputs: Vec<_> = std::iter::zip(&copies, code.parts())
            .map(|(copy, part)| abi::LinkInput {
                data: copy.as_ptr().cast(),
                length: part.len(),
            })
            .collect();
        let context = device.context();
        let _entered = context.enter()?;
        // SAFETY: the context is current, and the copies outlive the module.
        let handle = Handle::create(|out| unsafe {
            match code {
                Code::Image(_) => {
                    call!(context, module_load(inputs[0].data, inputs[0].length, out))
                }
                Code::Parts(_) => call!(context, module_link(inputs.as_ptr(), inputs.len(), out)),
            }
        })?;
        let parts = Arc::<Parts>::default();
        let kept = (copies, parts.clone());
        let mut resource = Resource::with_cleanup(device, Space::DEVICE, move |context| {
            let _kept = &kept;
            // SAFETY: the context is current, and nothing uses the module any more.
            unsafe { call!(context, module_unload(handle.raw())) }
        });
        resource.reading = Access::Write;
        Ok(Self::new(Arc::new(resource), handle, parts))
    }

    pub(super) fn function(&self, listed: &gpushim_bundle::Kernel) -> Result<Arc<Function>> {
        self.function_in(self.handle, listed)
    }

    /// `image` is its own, or that of one of its parts.
    pub(super) fn function_in(
        &self,
        image: Handle,
        listed: &gpushim_bundle::Kernel,
    ) -> Result<Arc<Function>> {
        if let Some(function) = self.functions.get(&listed.symbol) {
            return Ok(function.clone());
        }
        let (context, symbol) = (self.resource.device.context(), c_name(&listed.symbol)?);
        let _entered = context.enter()?;
        // SAFETY: the context is current, and the module loaded.
        let find =
            |out| unsafe { call!(context, module_function(image.raw(), symbol.as_ptr(), out)) };
        // A driver may load the kernel only now.
        let handle = (self.resource.device).retry_with_memory(|| Handle::create(find))?;
        let function = Function::new(self.resource.clone(), handle, listed)?;
        let slot = self.functions.entry(listed.symbol.clone());
        Ok(slot.or_insert(Arc::new(function)).clone())
    }

    /// A variable's address and size.
    pub(super) fn global(&self, symbol: &str) -> Result<(u64, usize)> {
        let (context, module) = (self.resource.device.context(), self.handle.raw());
        let (symbol, _entered) = (c_name(symbol)?, context.enter()?);
        self.resource.device.retry_with_memory(|| {
            let (symbol, mut address, mut bytes) = (symbol.as_ptr(), 0, 0);
            // SAFETY: the context is current, and the module loaded.
            unsafe {
                call!(
                    context,
                    module_global(module, symbol, &mut address, &mut bytes)
                )
            }?;
            Ok((address, bytes))
        })
    }

    /// Asks the driver for the kernels' symbols.
    pub(super) fn symbols(&self) -> Result<Vec<String>> {
        /// # Safety
        /// `symbols` is a `Vec<String>` that nothing else uses, and `name` a string.
        unsafe extern "C" fn collect(symbols: *mut c_void, name: *const c_char) {
            // SAFETY: as required.
            unsafe { (*symbols.cast::<Vec<String>>()).extend(abi::text(name)) };
        }
        let context = self.resource.device.context();
        let _entered = context.enter()?;
        let mut symbols = Vec::<String>::new();
        let data = (&raw mut symbols).cast();
        // SAFETY: the context is current, and the vector outlives the call.
        unsafe { call!(context, module_kernels(self.handle.raw(), collect, data)) }?;
        Ok(symbols)
    }
}
