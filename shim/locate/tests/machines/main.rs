//! Discovery on machines that are laid out in a folder.

mod drivers;
mod layout;
mod tools;
mod trust;
