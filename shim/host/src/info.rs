//! What back ends and devices say about themselves.

use gpushim_abi as abi;
use serde::{Deserialize, Serialize};
use std::ffi::c_char;
use std::path::PathBuf;

/// The state of a back end: what it found, or why it cannot be used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BackendInfo {
    /// Its name in selectors; for a plugin that did not load, the file's name.
    pub name: String,
    /// Why it cannot be used, and the cure; `None` if it can.
    pub reason: Option<String>,
    /// The driver library in use.
    pub library: Option<PathBuf>,
    /// The driver's version, dotted.
    pub driver_version: Option<String>,
    /// The runtime's version, dotted.
    pub runtime_version: Option<String>,
    /// The libraries and devices that were considered and not used.
    pub passed_over: Vec<PassedOver>,
    /// Its devices.
    pub devices: Vec<DeviceInfo>,
}

/// A library, back end or device that was considered and not used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassedOver {
    /// Its path, name or id.
    pub name: String,
    /// Why, and the cure if there is one.
    pub reason: String,
}

impl PassedOver {
    pub(crate) fn new(name: impl Into<String>, reason: impl ToString) -> Self {
        Self {
            name: name.into(),
            reason: reason.to_string(),
        }
    }
}

/// A device's fixed attributes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its selector, such as `cuda:0`.
    pub id: String,
    /// Its number within the back end.
    pub ordinal: u32,
    /// The product name.
    pub name: String,
    /// The architecture: `sm_90`, `gfx942:sramecc+:xnack-`, `x86_64`.
    pub arch: String,
    /// The UUID, in lower case with hyphens.
    pub uuid: Option<String>,
    /// The PCI address, as in `0000:06:00.0`.
    pub pci_address: Option<String>,
    /// Bytes of device memory.
    pub total_memory: u64,
    /// Multiprocessors, compute units or worker threads.
    pub multiprocessors: u32,
    /// The hardware's lanes in a warp. Kernels see 32 unless they ask for this width.
    pub warp_size: u32,
    /// The most threads in a block.
    pub max_threads_per_block: u32,
    /// The largest block in each dimension.
    pub max_block: [u32; 3],
    /// The largest grid in each dimension, in blocks.
    pub max_grid: [u32; 3],
    /// The most bytes of shared memory that a block can get.
    pub max_shared_memory: u32,
    /// It is a GPU, and not the host's processor.
    pub gpu: bool,
    /// It shares the host's memory.
    pub integrated: bool,
    /// [`Device::managed`](crate::Device::managed) works.
    pub managed_memory: bool,
    pub(crate) default_shared_memory: u32,
    pub(crate) isa: u32,
}

impl DeviceInfo {
    pub(crate) fn new(backend: &str, ordinal: u32, raw: &abi::DeviceInfo) -> Self {
        let uuid = format!("{:032x}", u128::from_be_bytes(raw.uuid));
        let uuid = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &uuid[group]);
        Self {
            id: format!("{backend}:{ordinal}"),
            ordinal,
            name: text(&raw.name),
            arch: text(&raw.arch),
            uuid: (raw.uuid != [0; 16]).then(|| uuid.join("-")),
            pci_address: Some(text(&raw.pci_address).to_lowercase()).filter(|a| !a.is_empty()),
            total_memory: raw.total_memory,
            multiprocessors: raw.multiprocessors,
            warp_size: raw.warp_size,
            max_threads_per_block: raw.max_threads_per_block,
            max_block: raw.max_block,
            max_grid: raw.max_grid,
            max_shared_memory: raw.max_shared_memory,
            gpu: raw.gpu,
            integrated: raw.integrated,
            // Without concurrent access, any running kernel makes the host's reads crash.
            managed_memory: raw.managed_memory && raw.concurrent_managed_access,
            default_shared_memory: raw.default_shared_memory,
            isa: raw.isa.0,
        }
    }
}

fn text(field: &[c_char]) -> String {
    let bytes = bytemuck::cast_slice::<_, u8>(field).split(|&byte| byte == 0);
    String::from_utf8_lossy(bytes.into_iter().next().unwrap_or_default()).into()
}
