//! What is wrong with a target, source, image, bundle or name.

use std::path::PathBuf;

/// What is wrong with a target, source, image, bundle or name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text names no target.
    #[error(
        "`{0}` is not a target; targets look like sm_90, sm_90a, compute_75, gfx942, \
         gfx90a:xnack-, cpu or cpu:aarch64"
    )]
    InvalidTarget(String),
    /// The source, or one of its options, cannot be given to a compiler.
    #[error("{0}")]
    InvalidSource(String),
    /// The bytes are no image, or a damaged one.
    #[error("{0}")]
    InvalidImage(String),
    /// The bytes are no bundle, or a damaged one.
    #[error("{0}")]
    InvalidBundle(String),
    /// The bundle has a later format than this release reads.
    #[error(
        "the bundle has format version {0}, and this gpushim reads up to {known}: \
         upgrade gpushim, or build the bundle again with this release",
        known = crate::Bundle::VERSION
    )]
    NewerBundle(u32),
    /// No kernel or variable has the name. The message lists those that there are.
    #[error("{0}")]
    NotFound(String),
    /// Several kernels or variables have the name. The message lists them.
    #[error("{0}")]
    Ambiguous(String),
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
}
