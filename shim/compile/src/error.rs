//! Why source did not become an image.

/// Why source did not become an image.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The compiler found fault with the source.
    #[error("{compiler} rejected the source:\n{log}")]
    Rejected {
        /// The compiler's name.
        compiler: String,
        /// Its messages, with the user's file names and line numbers.
        log: String,
    },
    /// A tool is missing. The message lists what was tried and says what to install.
    #[error("{0}")]
    MissingTool(String),
    /// A file or process could not be used.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
