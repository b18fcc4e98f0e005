//! Kernel sources, the images made from them, and the bundles that hold both.

mod source;

pub use source::Source;
