//! Code for one target.

use crate::{Contents, Error, Target, inspect};
use std::borrow::Cow;
use std::fmt;

/// Code for one target, and what it holds.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image<'a> {
    /// What it was compiled for.
    pub target: Target,
    /// PTX, a cubin, an AMD code object or a CPU image.
    pub code: Cow<'a, [u8]>,
    /// Its kernels and variables.
    pub contents: Contents,
}

impl<'a> Image<'a> {
    /// Checks a compiler's output, and reads its kernels and variables from it.
    pub fn new(target: Target, code: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let code = code.into();
        let contents = inspect(&code)?.contents;
        Ok(Self::from_parts(target, code, contents))
    }

    /// An image whose contents are already known. Nothing is checked.
    pub fn from_parts(target: Target, code: impl Into<Cow<'a, [u8]>>, contents: Contents) -> Self {
        Self {
            target,
            code: code.into(),
            contents,
        }
    }

    /// Names the compiler of each kernel that does not name one itself.
    #[must_use]
    pub fn made_by(mut self, compiler: &str) -> Self {
        for kernel in &mut self.contents.kernels {
            kernel.compiler.get_or_insert_with(|| compiler.into());
        }
        self
    }

    /// The same image, with a copy of its code if it borrowed it.
    pub fn into_owned(self) -> Image<'static> {
        Image::from_parts(self.target, self.code.into_owned(), self.contents)
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("target", &self.target)
            .field("bytes", &self.code.len())
            .field("contents", &self.contents)
            .finish()
    }
}
