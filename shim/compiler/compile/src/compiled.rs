//! What compiling gives.

use gpushim_bundle::{Image, Kernel};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// An image, and what went into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The code, with its kernels and variables.
    pub image: Image<'static>,
    /// Empty, unless the machine has no linker but the driver's. Then the driver must link the
    /// image's code with these, and the image lists the kernels and variables of them all.
    pub link_with: Vec<Vec<u8>>,
    /// The user's files that the source includes. Where the compiler does not tell which they are,
    /// these are the include folders.
    pub included: Vec<PathBuf>,
    /// The compiler's warnings.
    pub log: String,
    /// What the image lacks, for a [`Chip`](crate::Chip) that allows it.
    #[doc(hidden)]
    pub deferred: Option<Deferred>,
    /// For the cache: a hash of the included files as they were.
    pub(crate) inputs: String,
}

impl Compiled {
    pub(crate) fn new(image: Image<'static>, included: Vec<PathBuf>, log: String) -> Self {
        Self {
            image,
            link_with: Vec::new(),
            included,
            log,
            deferred: None,
            inputs: String::new(),
        }
    }
}

/// Kernels that are compiled once they are asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deferred {
    /// The names of all the source's kernels.
    pub kernels: Vec<Kernel>,
    /// The symbols of those that have no code yet. Those of one group must share an image.
    pub groups: BTreeMap<String, usize>,
    /// Differs where their code would.
    pub digest: String,
    /// What clang made of the source, whose files may change or go in the meantime.
    #[serde(skip)]
    pub(crate) ir: Arc<str>,
}

/// What to give the driver for a piece of PTX.
#[derive(Clone, Debug)]
pub enum Assembled {
    /// Machine code for the chip, to load in place of the PTX.
    Cubin(Vec<u8>),
    /// The PTX itself.
    Driver {
        /// Libraries that the PTX must be linked with; mostly none.
        link_with: Vec<Vec<u8>>,
        /// Why no tool assembled it, and whether the PTX is newer than the driver. This belongs in
        /// the error if the driver fails too.
        why: String,
    },
}
