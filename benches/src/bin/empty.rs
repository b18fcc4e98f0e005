//! An empty Rust program: the floor for start-up.

fn main() {}
