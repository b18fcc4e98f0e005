//! Kernel source, with all that decides what it compiles to.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Kernel source and the options to compile it with. A plain string converts into one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The file name that compiler messages show.
    pub name: String,
    /// The code.
    pub text: String,
    /// Macros, as name and value.
    pub defines: Vec<(String, String)>,
    /// Folders that `#include` searches.
    pub include_dirs: Vec<PathBuf>,
    /// Headers held in memory, as name and text.
    pub headers: Vec<(String, String)>,
    /// Kernels that must be in the image, by their C++ name. Naming a template instantiates it.
    pub kernels: Vec<String>,
    /// Trades accuracy for speed in floating-point math.
    pub fast_math: bool,
    /// Keeps line numbers for profilers and debuggers.
    pub line_info: bool,
}

impl Source {
    /// Source whose compiler messages name the file `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// Asks for a kernel by its C++ name, which instantiates a template.
    #[must_use]
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(name.into());
        self
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        Self::new("kernel.cu", text)
    }
}
