//! The inside of `gpushim.Module`: source or a bundle, loaded on each device when first used there.

use crate::errors::exception;
use crate::launch::Function;
use crate::memory::Memory;
use crate::place::{Id, Place};
use crate::signature::Parameter;
use crate::{lock, output, shapes, wait};
use gpushim::{Bundle, ErrorKind, Module, Source};
use gpushim_bundle::Target;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

#[pyclass(frozen, module = "gpushim._native")]
pub struct Code {
    origin: Arc<Origin>,
    /// The instances of templates that have been named. Compiled together, they share variables.
    instances: Mutex<Vec<String>>,
    loaded: Mutex<Vec<Arc<Loaded>>>,
    /// By name, since a program may ask for a kernel anew at each launch.
    kernels: Mutex<HashMap<String, Functions>>,
}

/// One kernel, on each device that has run it.
pub type Functions = Arc<Mutex<Vec<Arc<Function>>>>;

enum Origin {
    Source(Source),
    Bundle(Bundle<'static>),
}

pub struct Loaded {
    place: &'static Place,
    origin: Arc<Origin>,
    module: Module,
    /// Whether it is on a GPU, and may call `printf`.
    pub prints: bool,
    /// Its kernels with their types, which a GPU's image lacks for those that are `extern "C"`.
    typed: OnceLock<Vec<gpushim_bundle::Kernel>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    defines: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
    fast_math: bool,
    fmad: bool,
    line_info: bool,
    std: u32,
}

#[pymethods]
impl Code {
    #[staticmethod]
    fn of_source(
        py: Python<'_>,
        text: &[u8],
        path: Option<PathBuf>,
        options: Options,
    ) -> PyResult<Self> {
        let read = || {
            let mut source = match path {
                Some(path) => Source::read_from(&path, text)?,
                None => String::from_utf8_lossy(text).into_owned().into(),
            };
            source.defines = options.defines;
            source.include_dirs.extend(options.include_dirs);
            let source = source.fast_math(options.fast_math).fmad(options.fmad);
            let source = source.line_info(options.line_info).standard(options.std);
            source.validate().map(|()| source)
        };
        let source = read().map_err(|error| exception(py, &error.into()))?;
        Ok(Self::new(Origin::Source(source)))
    }

    #[staticmethod]
    fn of_bundle(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let bundle = Bundle::parse(bytes).map_err(|error| exception(py, &error.into()))?;
        Ok(Self::new(Origin::Bundle(bundle.into_owned())))
    }

    /// The source and its headers, as far as they are known.
    fn texts(&self) -> Vec<String> {
        let loaded = lock(&self.loaded).last().cloned();
        (self.origin).texts(loaded.as_ref().map_or(&[], |loaded| loaded.module.files()))
    }

    fn variable(
        &self,
        py: Python<'_>,
        name: &str,
        device: &str,
        element: (u8, u8),
    ) -> PyResult<Memory> {
        let place = Place::named(py, device)?;
        let buffer = self.on(py, place)?.module.global(name);
        Ok(Memory::new(place, place.check(py, buffer)?, element))
    }
}

impl Code {
    fn new(origin: Origin) -> Self {
        Self {
            origin: Arc::new(origin),
            instances: Mutex::default(),
            loaded: Mutex::default(),
            kernels: Mutex::default(),
        }
    }

    pub fn kernel(&self, name: &str) -> Functions {
        let mut instances = lock(&self.instances);
        if name.contains('<') && !instances.iter().any(|known| known == name) {
            instances.push(name.into());
        }
        lock(&self.kernels).entry(name.into()).or_default().clone()
    }

    pub fn on(&self, py: Python<'_>, place: &'static Place) -> PyResult<Arc<Loaded>> {
        let is_here = |loaded: &&Arc<Loaded>| std::ptr::eq(loaded.place, place);
        if let Some(loaded) = lock(&self.loaded).iter().find(is_here) {
            return Ok(loaded.clone());
        }
        let (origin, instances) = (self.origin.clone(), lock(&self.instances).clone());
        let fresh = wait::in_background(py, move || Loaded::new(place, origin, instances))?;
        let fresh = Arc::new(place.check(py, fresh)?);
        place.keep_loaded(&fresh.module);
        if fresh.prints {
            output::note_that_a_gpu_prints();
        }
        // Another thread may have been quicker.
        let mut loaded = lock(&self.loaded);
        Ok(loaded.iter().find(is_here).cloned().unwrap_or_else(|| {
            loaded.push(fresh.clone());
            fresh
        }))
    }
}

impl Origin {
    fn source(&self) -> Option<&Source> {
        match self {
            Self::Source(source) => Some(source),
            Self::Bundle(bundle) => bundle.source.as_ref(),
        }
    }

    fn texts(&self, files: &[PathBuf]) -> Vec<String> {
        let held = self.source().into_iter().flat_map(|source| {
            let headers = source.headers.iter().map(|(_, text)| text.clone());
            std::iter::once(source.text.clone()).chain(headers)
        });
        let read = files.iter().filter_map(|file| Source::read(file).ok());
        held.chain(read.map(|header| header.text)).collect()
    }

    fn may_print(&self, files: &[PathBuf]) -> bool {
        let has_printf = |bytes: &[u8]| bytes.windows(6).any(|word| word == b"printf");
        match self {
            Self::Source(_) => self.texts(files).iter().any(|text| text.contains("printf")),
            Self::Bundle(bundle) => (bundle.images.iter())
                .any(|image| !matches!(image.target, Target::Cpu(_)) && has_printf(&image.code)),
        }
    }
}

impl Loaded {
    fn new(
        place: &'static Place,
        origin: Arc<Origin>,
        instances: Vec<String>,
    ) -> gpushim::Result<Self> {
        let device = &place.device;
        let module = match &*origin {
            // SAFETY: `gpushim.load` says that a bundle is code, and must be trusted as such.
            Origin::Bundle(bundle) => unsafe { device.load_bundle(bundle) },
            Origin::Source(source) if instances.is_empty() => device.compile(source),
            // One wrong name must not cost the other kernels.
            Origin::Source(source) => device
                .compile(instances.into_iter().fold(source.clone(), Source::kernel))
                .or_else(|_| device.compile(source)),
        }?;
        Ok(Self {
            prints: place.id != Id::CPU && origin.may_print(module.files()),
            typed: OnceLock::new(),
            place,
            origin,
            module,
        })
    }

    /// This may compile.
    pub fn kernel(&self, name: &str) -> gpushim::Result<(gpushim::Kernel, Vec<Parameter>)> {
        let kernel = match self.module.kernel(name) {
            Err(error) if error.kind() == ErrorKind::NotFound && name.contains('<') => {
                self.instance_apart(name).unwrap_or(Err(error))
            }
            found => found,
        }?;
        let info = kernel.info();
        let sizes = info.parameter_sizes.iter().flatten().enumerate();
        let parameters = match &info.parameter_types {
            Some(types) => Vec::from_iter(sizes.map(|(at, &size)| {
                Parameter::new(size, Some(&types[at]), info.parameter_parts[at].as_deref())
            })),
            None => {
                let twin = self.typed().iter().find(|twin| twin.symbol == info.name);
                let typed = twin.and_then(|twin| twin.parameters.as_deref());
                Vec::from_iter(sizes.map(|(at, &size)| {
                    let typed = typed.and_then(|typed| typed.get(at));
                    let part = typed.and_then(|typed| typed.part.as_deref());
                    Parameter::new(
                        size,
                        typed.and_then(|typed| typed.type_name.as_deref()),
                        part,
                    )
                }))
            }
        };
        Ok((kernel, parameters))
    }

    /// A module with variables refuses a late instance, which would get copies of them. That does
    /// no harm to one that uses none.
    fn instance_apart(&self, name: &str) -> Option<gpushim::Result<gpushim::Kernel>> {
        let Origin::Source(source) = &*self.origin else {
            return None;
        };
        let compile = || self.place.device.compile(source.clone().kernel(name));
        match gpushim_compile::uses_variables(source, name, &self.target()?) {
            Ok(false) => Some(compile().and_then(|module| module.kernel(name))),
            Ok(true) => None,
            // The name may be wrong, which the device's own compiler says best.
            Err(_) => compile().err().map(Err),
        }
    }

    /// What the parameters of a kernel are made of, if a compiler tells. This compiles.
    pub fn shapes(&self, name: &str, asked: &str) -> Option<Vec<u32>> {
        shapes::ask(self.origin.source()?, &self.target()?, name, asked)
    }

    fn target(&self) -> Option<Target> {
        Target::of_device(&self.place.device.info().arch).ok()
    }

    fn typed(&self) -> &[gpushim_bundle::Kernel] {
        self.typed.get_or_init(|| {
            let ask = |(source, target)| gpushim_compile::typed_kernels(source, &target).ok();
            (self.origin.source().zip(self.target()).and_then(ask)).unwrap_or_default()
        })
    }
}
