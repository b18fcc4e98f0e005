//! Why a driver may see no GPU, told from the machine itself.

use crate::{Machine, Vendor, Version};
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

/// A class of [`Obstacle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObstacleKind {
    /// A variable such as `CUDA_VISIBLE_DEVICES` limits what the driver shows.
    Hidden,
    /// The machine has no GPU from this vendor.
    NoHardware,
    /// The kernel driver's device file is missing.
    NoDeviceFile,
    /// The device file is there, and this user may not open it.
    PermissionDenied,
    /// The library and the kernel module are from different releases.
    VersionMismatch,
}

/// Something that keeps a driver from a GPU. It prints as its cause and cure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// Its class.
    pub kind: ObstacleKind,
    /// Its cause and cure.
    pub message: String,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Machine {
    /// What may explain a driver that is missing, does not start, or counts no device.
    /// `library` is the one that was tried, if any. Ask only after a failure.
    pub fn obstacles(&self, vendor: Vendor, library: Option<&Path>) -> Vec<Obstacle> {
        let mut all = self.hiding_variables(vendor);
        all.extend(self.device_file_obstacle(vendor));
        if vendor == Vendor::Cuda {
            all.extend(library.and_then(|library| self.version_mismatch(library)));
        }
        all
    }

    fn hiding_variables(&self, vendor: Vendor) -> Vec<Obstacle> {
        let names: &[&str] = match vendor {
            Vendor::Cuda => &["CUDA_VISIBLE_DEVICES"],
            Vendor::Hip => &[
                "HIP_VISIBLE_DEVICES",
                "ROCR_VISIBLE_DEVICES",
                "CUDA_VISIBLE_DEVICES",
                "GPU_DEVICE_ORDINAL",
            ],
        };
        let hiding = |name: &&str| {
            let value = self.variable(name)?;
            let message =
                format!("{name}={value:?} may hide every device; unset it to see them all");
            Some(Obstacle {
                kind: ObstacleKind::Hidden,
                message,
            })
        };
        names.iter().filter_map(hiding).collect()
    }

    fn device_file_obstacle(&self, vendor: Vendor) -> Option<Obstacle> {
        // WSL reaches every vendor's GPU through one device of its own.
        if self.system("dev/dxg").exists() {
            return None;
        }
        let (maker, pci_vendor, file, module, container) = match vendor {
            Vendor::Cuda => ("NVIDIA", "0x10de", "dev/nvidiactl", "nvidia", "--gpus all"),
            Vendor::Hip => (
                "AMD",
                "0x1002",
                "dev/kfd",
                "amdgpu",
                "--device /dev/kfd --device /dev/dri",
            ),
        };
        let error = std::fs::File::options()
            .read(true)
            .write(true)
            .open(self.system(file))
            .err()?;
        let (kind, message) = match error.kind() {
            ErrorKind::PermissionDenied => (
                ObstacleKind::PermissionDenied,
                format!(
                    "no permission to open /{file}; join the group that owns it (usually `sudo usermod -aG render,video $USER`) and log in again"
                ),
            ),
            ErrorKind::NotFound if self.has_gpu(pci_vendor) == Some(false) => (
                ObstacleKind::NoHardware,
                format!("this machine has no {maker} GPU"),
            ),
            _ => {
                let state = if error.kind() == ErrorKind::NotFound {
                    "is missing".into()
                } else {
                    format!("does not open ({error})")
                };
                let cure = format!(
                    "load the kernel driver (`sudo modprobe {module}`), or start the container with `{container}`"
                );
                (
                    ObstacleKind::NoDeviceFile,
                    format!("/{file} {state}; to use an {maker} GPU, {cure}"),
                )
            }
        };
        Some(Obstacle { kind, message })
    }

    /// Whether the PCI bus has this vendor's GPU; `None` where the bus cannot be seen.
    fn has_gpu(&self, pci_vendor: &str) -> Option<bool> {
        let mut devices = self
            .system("sys/bus/pci/devices")
            .read_dir()
            .ok()?
            .flatten()
            .peekable();
        devices.peek()?;
        Some(devices.any(|device| {
            let read = |name| std::fs::read_to_string(device.path().join(name)).unwrap_or_default();
            // Class 03 is a display controller, and 12 an accelerator.
            read("vendor").trim() == pci_vendor
                && matches!(read("class").get(..4), Some("0x03" | "0x12"))
        }))
    }

    fn version_mismatch(&self, library: &Path) -> Option<Obstacle> {
        let read = |path| std::fs::read_to_string(self.system(path)).ok();
        let banner =
            read("sys/module/nvidia/version").or_else(|| read("proc/driver/nvidia/version"));
        let module = Version::in_banner(&banner?)?;
        let own = Version::of_library(library).filter(|own| own.major() > 1 && *own != module)?;
        let message = format!(
            "the library is version {own} and the kernel module {module}; reboot after a driver update, and in a container use the host's library rather than one from `compat`"
        );
        Some(Obstacle {
            kind: ObstacleKind::VersionMismatch,
            message,
        })
    }
}
