//! Loading images, and choosing one from a bundle.

use super::listing::Listing;
use super::resident::{Code, Label, Resident};
use crate::check::no_checked_code;
use crate::{Bundle, Device, DeviceInfo, Error, ErrorKind, Module, Result};
use gpushim_abi::Isa;
use gpushim_bundle::{Contents, Target};
use std::sync::Arc;

/// A bundle that the build made and [`include_bundle!`](crate::include_bundle) embedded.
#[derive(Clone, Copy)]
pub struct Embedded(&'static [u8]);

/// Embeds the bundle of that name, which this crate's `build.rs` has made.
#[macro_export]
macro_rules! include_bundle {
    ($name:literal) => {{
        const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gpushim"));
        // SAFETY: the crate's own build made these bytes, as it made the rest of the program.
        unsafe { $crate::Embedded::new(BYTES) }
    }};
}

impl Embedded {
    /// Vouches for a bundle that was embedded some other way.
    ///
    /// # Safety
    /// As for [`Device::load_bundle`].
    pub const unsafe fn new(bytes: &'static [u8]) -> Self {
        Self(bytes)
    }

    /// Reads its index, to see what it holds or to [select](crate::Selection) a device for it.
    pub fn bundle(self) -> Result<Bundle<'static>> {
        Ok(Bundle::parse(self.0)?)
    }
}

impl std::fmt::Debug for Embedded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Embedded({} bytes)", self.0.len())
    }
}

impl Device {
    /// Loads the best image of an embedded bundle: for this chip, for a compatible one, PTX, or
    /// at last its source.
    pub fn load(&self, embedded: Embedded) -> Result<Module> {
        // SAFETY: whoever made `embedded` vouched for it.
        unsafe { self.load_bundle(&embedded.bundle()?) }
    }

    /// Like [`Device::load`], for a bundle from anywhere.
    ///
    /// # Safety
    /// Its images come from real compilers. The checksum finds damage, but a driver trusts an
    /// image that was made to mislead it, and a CPU image is code in this process.
    pub unsafe fn load_bundle(&self, bundle: &Bundle<'_>) -> Result<Module> {
        // SAFETY: passed on from the caller.
        unsafe { self.load_bundle_for(bundle, &self.info().arch) }
    }

    /// # Safety
    /// As for [`Device::load_bundle`].
    pub(crate) unsafe fn load_bundle_for(&self, bundle: &Bundle<'_>, arch: &str) -> Result<Module> {
        let mut failure = None;
        for image in bundle.images_for(arch) {
            let is_ptx = matches!(image.target, Target::Compute(_));
            let origin = (&bundle.source_hash, &bundle.source);
            let label = Label::new(Some(image.contents.clone()), origin);
            // SAFETY: passed on from the caller.
            match unsafe { self.load_code(&image.code, is_ptx, label) } {
                Err(error) if !error.is_fatal() && is_about_the_image(&error) => {
                    tracing::info!(target = %image.target, %error, "image passed over");
                    failure.get_or_insert(error);
                }
                outcome => {
                    tracing::debug!(target = %image.target, device = self.id(), "image chosen");
                    return outcome;
                }
            }
        }
        let failure = failure.unwrap_or_else(|| no_image(bundle, self.info()));
        #[cfg(feature = "compile")]
        if let Some(source) = &bundle.source {
            tracing::info!(
                device = self.id(),
                "no image fits; compiling the bundle's source"
            );
            return self
                .compile(source.clone())
                .map_err(|error| error.after(&failure));
        }
        Err(failure)
    }

    /// Loads PTX, a cubin, a fatbin, an AMD code object or offload bundle, a CPU image, or an
    /// image in an outside plugin's own format.
    ///
    /// # Safety
    /// The image comes from a real compiler. Its bounds are checked, but a driver trusts one that
    /// was made to mislead it, and a CPU image is code in this process.
    pub unsafe fn load_image(&self, image: &[u8]) -> Result<Module> {
        if Isa(self.info().isa) == Isa::OWN {
            // SAFETY: passed on from the caller.
            return unsafe { self.load_code(image, false, Label::new(None, ())) };
        }
        let found = gpushim_bundle::inspect(image)?;
        if self.context().is_checked() && !found.targets.iter().any(Target::is_checked) {
            return Err(no_checked_code("the image"));
        }
        let is_ptx = found.format == gpushim_bundle::Format::Ptx;
        let label = Label::new(found.listed.then_some(found.contents), ());
        // SAFETY: passed on from the caller.
        unsafe { self.load_code(image, is_ptx, label) }
    }

    /// # Safety
    /// As for [`Device::load_image`].
    unsafe fn load_code(&self, code: &[u8], is_ptx: bool, label: Label) -> Result<Module> {
        if is_ptx {
            #[cfg(feature = "compile")]
            // SAFETY: passed on from the caller.
            return unsafe { self.load_ptx(code, label) };
        }
        // SAFETY: passed on from the caller.
        unsafe { Module::new(self, Code::Image(code), label) }
    }
}

impl Module {
    /// # Safety
    /// As for [`Device::load_image`].
    pub(super) unsafe fn new(device: &Device, code: Code<'_>, label: Label) -> Result<Self> {
        // SAFETY: passed on from the caller.
        let resident = unsafe { Resident::get(device, code, &label) }?;
        let contents = match label.contents {
            Some(contents) => Some(contents),
            None => crate::error::if_supported(resident.symbols())?.map(Contents::from_symbols),
        };
        Ok(Self {
            resident,
            listing: contents.map(Listing::new).map(Arc::new),
            source: None,
            #[cfg(feature = "compile")]
            backlog: None,
            files: Arc::default(),
        })
    }
}

/// Whether another image of the same bundle might do better.
fn is_about_the_image(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        InvalidImage | IncompatibleImage | Compile | Unsupported | NotFound
    )
}

pub(super) fn no_image(bundle: &Bundle<'_>, device: &DeviceInfo) -> Error {
    let targets: Vec<_> = bundle.images.iter().map(|i| i.target.to_string()).collect();
    let (id, arch, targets) = (&device.id, &device.arch, targets.join(", "));
    if Target::of_device(arch).is_ok_and(|target| target.is_checked()) {
        return no_checked_code(&format!(
            "the bundle, which is for [{targets}] and not {arch},"
        ));
    }
    let message = format!(
        "the bundle has no image for {id} ({arch}), only for [{targets}]; build it with that target"
    );
    Error::new(ErrorKind::IncompatibleImage, message)
}
