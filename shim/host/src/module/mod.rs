//! Loaded code: modules, their kernels and their variables.

#[cfg(feature = "compile")]
mod compile;
#[cfg(feature = "compile")]
mod deferred;
mod facts;
mod images;
mod kernel;
mod listing;
mod resident;
mod suits;

pub use images::Embedded;
pub use kernel::{Kernel, KernelInfo, KernelSymbol, Untyped};

pub(crate) use kernel::{Function, Number};
pub(crate) use resident::Trace;
pub(crate) use suits::check_bundle;

use crate::memory::byte_size;
use crate::{Buffer, Device, Error, ErrorKind, Result};
use bytemuck::Pod;
use gpushim_bundle::Source;
use listing::Listing;
use resident::Resident;
use std::path::PathBuf;
use std::sync::Arc;

/// Code that is loaded on a device.
///
/// Loading the same source, bundle or image twice gives the same module, variables included.
/// Different sources never share one, even if they compile to the same code. It is unloaded when
/// its last kernel, variable and graph have gone; that drop waits for its queued kernels.
#[derive(Clone)]
pub struct Module {
    resident: Arc<Resident>,
    /// `None` if neither the image nor the driver lists them.
    listing: Option<Arc<Listing>>,
    /// What it was compiled from, for templates that are asked for later.
    #[cfg_attr(not(feature = "compile"), expect(dead_code))]
    source: Option<Arc<Source>>,
    /// The kernels that are listed, and have no code yet.
    #[cfg(feature = "compile")]
    backlog: Option<Arc<deferred::Backlog>>,
    files: Arc<[PathBuf]>,
}

impl Module {
    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.resident.resource.device
    }

    /// The C++ names of its kernels.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        let kernels = self
            .listing
            .iter()
            .flat_map(|listing| &listing.contents.kernels);
        kernels.map(|kernel| &*kernel.name)
    }

    /// The symbols of its variables, each of which [`global`](Self::global) takes.
    pub fn global_symbols(&self) -> impl Iterator<Item = &str> {
        let globals = self
            .listing
            .iter()
            .flat_map(|listing| &listing.contents.globals);
        globals.map(|global| &*global.symbol)
    }

    /// The files that its source included, if it was compiled from one.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Finds a kernel by its name as written in C++: `saxpy`, `ns::sum<float, 4>`.
    ///
    /// In a module compiled from source, naming a template instantiates it. On the CPU, any kernel
    /// of a large source may be compiled only now.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.device().context().check_callable()?;
        let function = match self.listing.as_ref().map(|listing| listing.kernel(name)) {
            Some(Ok(listed)) => self.function(listed),
            #[cfg(feature = "compile")]
            Some(Err(missing @ gpushim_bundle::Error::NotFound(_))) if name.contains('<') => {
                return self
                    .instantiate(name)
                    .unwrap_or_else(|| Err(missing.into()));
            }
            Some(Err(error)) => Err(error.into()),
            None => self.resident.function(&gpushim_bundle::Kernel::new(name)),
        };
        function.map(Kernel::new)
    }

    fn function(&self, listed: &gpushim_bundle::Kernel) -> Result<Arc<Function>> {
        #[cfg(feature = "compile")]
        if let Some(backlog) = &self.backlog
            && let Some(part) = backlog.part(self, &listed.symbol)?
            && let Some(listing) = &part.listing
        {
            let listed = listing.kernel(&listed.symbol)?;
            return self.resident.function_in(part.resident.handle, listed);
        }
        self.resident.function(listed)
    }

    /// Finds a kernel by the symbol that the build generated, so that launches are type-checked.
    pub fn typed<Parameters>(
        &self,
        symbol: KernelSymbol<Parameters>,
    ) -> Result<Kernel<Parameters>> {
        self.kernel(symbol.name()).map(Kernel::retype)
    }

    /// A `__device__` or `__constant__` variable, as a buffer of `T`.
    ///
    /// Using it is ordered against all the module's kernels, on every stream.
    pub fn global<T: Pod>(&self, name: &str) -> Result<Buffer<T>> {
        let listed = self.listing.as_ref().map(|listing| listing.global(name));
        let symbol = match &listed {
            Some(Ok(global)) => &global.symbol,
            // Some images list their kernels only.
            _ => name,
        };
        let (address, bytes) = match (self.resident.global(symbol), listed) {
            (Err(error), Some(Err(unlisted))) if error.kind() == ErrorKind::NotFound => {
                return Err(unlisted.into());
            }
            (found, _) => found?,
        };
        let size = byte_size::<T>(1)?;
        if size == 0 || !bytes.is_multiple_of(size) {
            let element = std::any::type_name::<T>();
            let message = format!("`{name}` has {bytes} bytes, and so is no array of {element}");
            return Err(Error::invalid(message));
        }
        Ok(Buffer::new(
            self.resident.resource.clone(),
            address,
            bytes / size,
        ))
    }
}

/// Two modules are equal if they share their loaded code and variables.
impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.resident.resource, &other.resident.resource)
    }
}

impl Eq for Module {}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kernels: Vec<_> = self.kernel_names().collect();
        write!(f, "Module({}, {kernels:?})", self.device().id())
    }
}

impl From<gpushim_bundle::Error> for Error {
    fn from(error: gpushim_bundle::Error) -> Self {
        use gpushim_bundle::Error::*;
        let kind = match &error {
            InvalidImage(_) | InvalidBundle(_) => ErrorKind::InvalidImage,
            NewerBundle(_) => ErrorKind::IncompatibleImage,
            NotFound(_) => ErrorKind::NotFound,
            Read { cause, .. } => match cause.kind() {
                std::io::ErrorKind::NotFound => ErrorKind::NotFound,
                std::io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
                _ => ErrorKind::System,
            },
            _ => ErrorKind::InvalidArgument,
        };
        Self::new(kind, error.to_string())
    }
}
