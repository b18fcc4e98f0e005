//! An open device, and what it keeps for the things that are made on it.

mod blocks;
mod shelves;
mod staging;

pub use shelves::PoolStats;

pub(crate) use blocks::Blocks;
pub(crate) use shelves::{Block, size_class};
pub(crate) use staging::Transfer;

use crate::context::Context;
use crate::order::Outboxes;
use crate::table::call;
use crate::{Backend, DeviceInfo, Error, ErrorKind, Result};
use dashmap::DashMap;
use parking_lot::Mutex;
use staging::Staging;
use std::sync::{Arc, Weak};

/// A GPU, or the CPU. Clones are cheap, and the device stays open while anything made on it lives.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub context: Arc<Context>,
    pub blocks: Blocks,
    pub staging: Staging,
    pub outboxes: Arc<Outboxes>,
    /// Loaded code by its hash, with what keeps it loaded.
    pub modules: DashMap<blake3::Hash, crate::module::Trace>,
    /// The devices whose memory this one's kernels may use.
    peers: Mutex<Vec<Weak<Context>>>,
}

/// How much of a device's memory is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Bytes that the driver could still allocate. What the pool keeps idle is not among them.
    pub free: u64,
    /// Bytes in all.
    pub total: u64,
}

impl Backend {
    /// Opens a device, or shares it if it is open already.
    pub fn open(self, ordinal: u32) -> Result<Device> {
        let info = self.find_device(&self.usable()?.devices, ordinal)?;
        let Some(mut open) = self.open_devices() else {
            return Device::open(self, info);
        };
        let known = (open.get(&ordinal)).and_then(|known| known.upgrade()?.downcast().ok());
        if let Some(device) = known.map(Device)
            && !device.context().is_forked()
        {
            return Ok(device);
        }
        let device = Device::open(self, info)?;
        open.insert(ordinal, Arc::<Shared>::downgrade(&device.0));
        Ok(device)
    }
}

impl Device {
    fn open(backend: Backend, info: &'static DeviceInfo) -> Result<Self> {
        let context = Context::open(backend, info)?;
        Ok(Self(Arc::new(Shared {
            blocks: Blocks::new(&context),
            staging: Staging::new(&context),
            outboxes: Outboxes::new(&context),
            // The default would ask the system for its number of cores, which slows the start.
            modules: DashMap::with_shard_amount(4),
            peers: Mutex::default(),
            context,
        })))
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    /// Runs `attempt`, and once more with the pool emptied if it runs out of memory.
    pub(crate) fn retry_with_memory<R>(&self, attempt: impl Fn() -> Result<R>) -> Result<R> {
        attempt().or_else(|error| self.0.blocks.make_room(error).and_then(|()| attempt()))
    }

    /// Its selector, such as `cuda:0`.
    pub fn id(&self) -> &str {
        &self.info().id
    }

    /// Its name, architecture and limits.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        self.context().info
    }

    /// The back end that drives it.
    pub fn backend(&self) -> Backend {
        self.context().backend
    }

    /// The error that ruined the device, if one has. It does not wait for queued work.
    ///
    /// After a kernel faults, a GPU needs a new process. The CPU works again once everything that
    /// was made on it has been dropped.
    pub fn health(&self) -> Result<()> {
        self.context().check_callable()?;
        // Any call brings news of a fault that nobody has waited for yet.
        _ = self.memory_info();
        self.context().health()
    }

    /// Opens the device anew, for a program that cannot drop all that it made on this one. After a
    /// fault only the CPU recovers that way.
    #[doc(hidden)]
    pub fn reopen(&self) -> Result<Self> {
        if let Some(mut open) = self.backend().open_devices() {
            open.remove(&self.info().ordinal);
        }
        self.backend().open(self.info().ordinal)
    }

    /// How much memory is free.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        let _entered = self.context().enter()?;
        // SAFETY: the context is current.
        unsafe { call!(self.context(), memory_info(&mut free, &mut total)) }?;
        Ok(MemoryInfo { free, total })
    }

    /// Whether [`Device::enable_peer_access`] can work. Copies work between any two devices.
    pub fn can_access_peer(&self, peer: &Device) -> Result<bool> {
        let context = self.context();
        context.check_callable()?;
        let mut can = self == peer;
        if !can && self.backend() == peer.backend() && context.entries().device_can_reach.is_some()
        {
            let (ours, theirs) = (self.info().ordinal, peer.info().ordinal);
            // SAFETY: both are devices of this back end.
            unsafe { call!(context, device_can_reach(ours, theirs, &mut can)) }?;
        }
        Ok(can)
    }

    /// Lets this device's kernels take `peer`'s buffers as arguments, and speeds up copies.
    pub fn enable_peer_access(&self, peer: &Device) -> Result<()> {
        if !self.can_access_peer(peer)? {
            let message = format!("{} cannot reach the memory of {}", self.id(), peer.id());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        peer.context().check_callable()?;
        if self != peer && !self.reaches(peer) {
            let (context, theirs) = (self.context(), peer.context());
            let _entered = context.enter()?;
            // SAFETY: the context is current, and the peer is open on the same back end.
            unsafe { call!(context, context_enable_peer(theirs.handle.raw())) }?;
            self.0.peers.lock().push(Arc::downgrade(theirs));
        }
        Ok(())
    }

    pub(crate) fn reaches(&self, peer: &Device) -> bool {
        let theirs = Arc::as_ptr(peer.context());
        self.0.peers.lock().iter().any(|p| p.as_ptr() == theirs)
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.id()).finish()
    }
}
