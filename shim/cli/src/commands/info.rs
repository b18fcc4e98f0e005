//! `gpushim info`.

use crate::choice::{VENDORS, vendor_of};
use crate::terminal::{CAUTION, Format, GOOD, HEADING, bytes};
use anyhow::Result;
use gpushim::{BackendInfo, DeviceInfo, PassedOver, Selection};
use gpushim_locate::{Machine, Tool, Vendor};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

const EXAMPLES: &str = "\
Examples:
  gpushim info                     paste this into a bug report
  gpushim info --json | jq -r .selected

Each driver is tried in a process of its own, for GPUSHIM_PROBE_TIMEOUT seconds (30 by default).";

/// The variables of others that steer drivers or the search for them.
const SETTINGS: [&str; 16] = [
    "CONDA_PREFIX",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_VISIBLE_DEVICES",
    "CXX",
    "GPU_DEVICE_ORDINAL",
    "HIP_PATH",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "ROCM_HOME",
    "ROCM_PATH",
    "ROCR_VISIBLE_DEVICES",
    "VIRTUAL_ENV",
];

/// Show every back end, device and toolkit, and why one is not usable
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    #[command(flatten)]
    pub format: Format,
}

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    system: String,
    selected: Option<String>,
    /// Why nothing is selected.
    reason: Option<String>,
    devices: Vec<Device>,
    backends: Vec<Backend>,
    toolkits: Vec<Toolkit>,
    compilers: Vec<Compiler>,
    settings: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Device {
    id: String,
    name: String,
    arch: String,
    uuid: Option<String>,
    pci_address: Option<String>,
    total_memory: u64,
    multiprocessors: u32,
    warp_size: u32,
    max_threads_per_block: u32,
    max_shared_memory: u32,
    integrated: bool,
}

#[derive(Serialize)]
struct Backend {
    name: String,
    available: bool,
    reason: Option<String>,
    library: Option<String>,
    driver_version: Option<String>,
    runtime_version: Option<String>,
    passed_over: Vec<Other>,
}

/// A library or device that is not in use.
#[derive(Serialize)]
struct Other {
    name: String,
    reason: String,
}

#[derive(Serialize)]
struct Toolkit {
    backend: &'static str,
    root: String,
    version: Option<String>,
    origin: &'static str,
    tools: Vec<&'static str>,
}

#[derive(Serialize)]
struct Compiler {
    name: &'static str,
    path: Option<String>,
    version: Option<String>,
    reason: Option<String>,
}

impl Info {
    pub fn run(&self) -> Result<Report> {
        let machine = Machine::current();
        let backends = gpushim::probe();
        let selected = Selection::new().probe(true).preview();
        let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        let is_setting = |name: &str| name.starts_with("GPUSHIM_") || SETTINGS.contains(&name);
        Ok(Report {
            version: env!("CARGO_PKG_VERSION"),
            system: format!(
                "{} {} {}",
                std::env::consts::OS,
                kernel.trim(),
                std::env::consts::ARCH
            ),
            reason: selected.as_ref().err().map(ToString::to_string),
            selected: selected.ok().map(|device| device.id),
            devices: backends
                .iter()
                .flat_map(|backend| &backend.devices)
                .map(Device::new)
                .collect(),
            backends: backends
                .into_iter()
                .map(|backend| Backend::new(backend, &machine))
                .collect(),
            toolkits: toolkits(&machine),
            compilers: [Tool::Cxx, Tool::Clang]
                .map(|tool| Compiler::new(tool, &machine))
                .into(),
            settings: variables.filter(|(name, _)| is_setting(name)).collect(),
        })
    }
}

impl Device {
    fn new(info: &DeviceInfo) -> Self {
        let info = info.clone();
        Self {
            id: info.id,
            name: info.name,
            arch: info.arch,
            uuid: info.uuid,
            pci_address: info.pci_address,
            total_memory: info.total_memory,
            multiprocessors: info.multiprocessors,
            warp_size: info.warp_size,
            max_threads_per_block: info.max_threads_per_block,
            max_shared_memory: info.max_shared_memory,
            integrated: info.integrated,
        }
    }
}

impl Backend {
    fn new(info: BackendInfo, machine: &Machine) -> Self {
        let other = |PassedOver { name, reason, .. }| Other { name, reason };
        let mut backend = Self {
            available: info.reason.is_none(),
            reason: info.reason,
            library: info.library.as_deref().map(shown),
            driver_version: info.driver_version,
            runtime_version: info.runtime_version,
            passed_over: info.passed_over.into_iter().map(other).collect(),
            name: info.name,
        };
        if let Some(vendor) = vendor_of(&backend.name) {
            backend.add_unmentioned(machine, vendor);
        }
        backend
    }

    /// Adds the libraries that the plugin said nothing of: those after the one that it used, or
    /// all of them if its process died.
    fn add_unmentioned(&mut self, machine: &Machine, vendor: Vendor) {
        let mut search = machine.drivers(vendor);
        let mut usable = 0;
        while let Some(found) = search.next() {
            usable += 1;
            let version = found
                .version
                .map(|version| format!("version {version}; "))
                .unwrap_or_default();
            search.reject(match &self.library {
                Some(library) => format!("{version}not tried, since {library} comes first"),
                None => format!(
                    "{version}number {usable} in line; set {} to try one alone",
                    vendor.library_variable()
                ),
            });
        }
        for lost in search.miss().lost.into_iter().filter(|lost| !lost.absent) {
            let name = shown(&lost.path);
            let known = self
                .passed_over
                .iter()
                .map(|other| &other.name)
                .chain(&self.library)
                .any(|known| *known == name);
            if !known {
                self.passed_over.push(Other {
                    name,
                    reason: lost.reason,
                });
            }
        }
    }
}

fn toolkits(machine: &Machine) -> Vec<Toolkit> {
    let of_vendor = |&(backend, vendor)| {
        machine
            .toolkits(vendor)
            .into_iter()
            .map(move |toolkit| Toolkit {
                backend,
                root: shown(toolkit.root()),
                version: toolkit.version().map(|version| version.to_string()),
                origin: toolkit.origin(),
                tools: toolkit.tools().into_iter().map(Tool::name).collect(),
            })
    };
    VENDORS.iter().flat_map(of_vendor).collect()
}

impl Compiler {
    fn new(tool: Tool, machine: &Machine) -> Self {
        let found = machine.find(tool);
        Self {
            name: tool.name(),
            path: found.as_ref().ok().map(|found| shown(&found.path)),
            version: found
                .as_ref()
                .ok()
                .and_then(|found| Some(found.version.as_ref()?.to_string())),
            reason: found.err().map(|miss| {
                format!(
                    "none that works; {} (`gpushim which {tool}` says more)",
                    miss.cure
                )
            }),
        }
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}

fn indented(text: &str) -> String {
    text.replace('\n', "\n    ")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "gpushim {} on {}", self.version, self.system)?;
        match &self.selected {
            Some(id) => writeln!(f, "selected: {GOOD}{id}{GOOD:#}")?,
            None => writeln!(
                f,
                "selected: none; {}",
                self.reason.as_deref().unwrap_or_default()
            )?,
        }
        section(f, "Devices", &self.devices)?;
        section(f, "Back ends", &self.backends)?;
        section(f, "Toolkits, in the order of search", &self.toolkits)?;
        section(f, "Compilers for the CPU", &self.compilers)?;
        let settings = self
            .settings
            .iter()
            .map(|(name, value)| format!("{name}={value:?}"));
        section(f, "Settings", &settings.collect::<Vec<_>>())
    }
}

fn section(f: &mut fmt::Formatter<'_>, heading: &str, items: &[impl fmt::Display]) -> fmt::Result {
    writeln!(f, "\n{HEADING}{heading}{HEADING:#}")?;
    if items.is_empty() {
        writeln!(f, "  none")?;
    }
    items
        .iter()
        .try_for_each(|item| writeln!(f, "  {}", indented(&item.to_string())))
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            name,
            arch,
            multiprocessors,
            ..
        } = self;
        write!(
            f,
            "{id}: {name}, {arch}, {}, {multiprocessors} multiprocessors",
            bytes(self.total_memory)
        )?;
        if self.integrated && self.pci_address.is_some() {
            write!(f, ", integrated")?;
        }
        self.pci_address
            .iter()
            .chain(&self.uuid)
            .try_for_each(|name| write!(f, ", {name}"))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (style, state) = if self.available {
            (GOOD, "available")
        } else {
            (CAUTION, "not available")
        };
        write!(f, "{}: {style}{state}{style:#}", self.name)?;
        let facts = [
            ("library", &self.library),
            ("driver", &self.driver_version),
            ("runtime", &self.runtime_version),
            ("reason", &self.reason),
        ];
        for (label, fact) in facts {
            fact.iter()
                .try_for_each(|fact| write!(f, "\n{label}: {fact}"))?;
        }
        let told = |other: &&Other| {
            self.reason.as_ref().is_some_and(|reason| {
                reason.contains(&other.name) && reason.contains(&other.reason)
            })
        };
        let mut untold = self.passed_over.iter().filter(|other| !told(other));
        untold.try_for_each(|other| write!(f, "\nother: {}: {}", other.name, other.reason))
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.version.as_deref().unwrap_or("of unknown version");
        write!(
            f,
            "{} {version}: {} ({})\n{}",
            self.backend,
            self.root,
            self.origin,
            self.tools.join(", ")
        )
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = self.path.iter().chain(&self.version).chain(&self.reason);
        write!(
            f,
            "{}: {}",
            self.name,
            facts.map(String::as_str).collect::<Vec<_>>().join(", ")
        )
    }
}
