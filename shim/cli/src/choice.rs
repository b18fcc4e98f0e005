//! Choosing the device that `--device` or `GPUSHIM_DEVICE` asks for.

use crate::terminal::Usage;
use anyhow::Result;
use gpushim::{Backend, Bundle, Choice, ErrorKind, PassedOver, Selection};
use gpushim_locate::{Machine, ObstacleKind, Vendor};

/// The back ends that load a vendor's driver.
pub const VENDORS: [(&str, Vendor); 2] = [("cuda", Vendor::Cuda), ("hip", Vendor::Hip)];

pub fn vendor_of(backend: &str) -> Option<Vendor> {
    VENDORS
        .iter()
        .find(|(name, _)| *name == backend)
        .map(|&(_, vendor)| vendor)
}

/// Whether a GPU seems to be there and to go unused. That a machine has none is no news.
pub fn is_news(other: &PassedOver) -> bool {
    vendor_of(&other.name).is_none_or(|vendor| {
        let machine = Machine::current();
        let on_purpose = |kind| match kind {
            ObstacleKind::Hidden => hides_all(),
            kind => kind == ObstacleKind::NoHardware,
        };
        machine.drivers(vendor).next().is_some()
            && !machine
                .obstacles(vendor, None)
                .iter()
                .any(|obstacle| on_purpose(obstacle.kind))
    })
}

/// Whether a variable asks for no GPU at all. A batch system's `CUDA_VISIBLE_DEVICES=0` does not.
fn hides_all() -> bool {
    ["CUDA", "HIP", "ROCR"].iter().any(|prefix| {
        std::env::var(format!("{prefix}_VISIBLE_DEVICES"))
            .is_ok_and(|value| matches!(value.trim(), "" | "-1"))
    })
}

#[derive(clap::Args)]
pub struct DeviceOption {
    /// auto, gpu (fail rather than fall back), cuda, hip:1, cpu, a UUID or a PCI address
    #[arg(long = "device", value_name = "SEL")]
    pub selector: Option<String>,
}

impl DeviceOption {
    fn text(&self) -> String {
        let variable = || std::env::var("GPUSHIM_DEVICE").unwrap_or_default();
        self.selector
            .clone()
            .unwrap_or_else(variable)
            .trim()
            .to_lowercase()
    }

    /// Whether any device will do.
    pub fn is_auto(&self) -> bool {
        matches!(self.text().as_str(), "" | "auto")
    }

    /// Opens the device. Drivers are probed first, unless the user has named the one to use.
    pub fn choose(&self, bundle: Option<&Bundle>) -> Result<Choice> {
        let backend = Backend::named(self.text().split(':').next().unwrap_or_default());
        let selection = Selection::new().probe(backend.is_err());
        let selection = bundle.into_iter().fold(selection, Selection::for_bundle);
        let selection = self
            .selector
            .as_deref()
            .into_iter()
            .fold(selection, Selection::selector);
        selection.choose().map_err(|error| {
            let unknown = backend.is_err_and(|unknown| unknown.message() == error.message());
            let mistyped =
                unknown || error.kind() == ErrorKind::InvalidArgument && error.backend().is_none();
            match self.selector {
                Some(_) if mistyped => Usage(format!("--device: {error}")).into(),
                _ => error.into(),
            }
        })
    }
}
