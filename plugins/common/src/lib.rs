//! The one implementation behind gpushim's cuda and hip plugins.
//!
//! A [`Vendor`] lists its symbols, constants and error codes, and supplies the few steps in which
//! the drivers really differ; [`table()`] makes a plugin of it. This crate serves those two plugins
//! only, and its API may change in any release.

mod api;
mod binder;
mod codes;
mod driver;
mod os;
mod start;
mod table;
mod vendor;

pub use api::{Calls, Constants, Device};
pub use binder::{Arguments, Binder, Call, Declaration};
pub use codes::{Code, Codes, Group};
pub use driver::{Driver, Result};
pub use os::with_loaded;
pub use start::Started;
pub use table::table;
pub use vendor::Vendor;
