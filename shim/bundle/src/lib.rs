//! Kernel sources, the images made from them, and the bundles that hold both.
//!
//! Nothing here compiles or runs a kernel, so any bytes may be given to any function.
//!
//! ```
//! use gpushim_bundle::{Bundle, Image};
//!
//! let ptx = b".version 7.0\n.target sm_75\n.entry _Z5scalePf(.param .u64 x) { ret; }";
//! let file = Bundle::new(vec![Image::new("compute_75".parse()?, ptx)?]).to_bytes();
//!
//! let bundle = Bundle::parse(&file)?;
//! let best = bundle.images_for("sm_90")[0];
//! assert_eq!(best.contents.kernel("scale")?.symbol, "_Z5scalePf");
//! # Ok::<(), gpushim_bundle::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bundle;
mod contents;
mod error;
mod image;
mod includes;
mod inspect;
mod names;
mod reader;
mod source;
mod target;

pub use bundle::Bundle;
pub use contents::{Contents, Global, Kernel, Parameter};
pub use error::Error;
pub use image::Image;
pub use inspect::{Format, Inspection, inspect, is_image};
pub use source::Source;
pub use target::{Cpu, Fit, Gfx, Sm, Target};
