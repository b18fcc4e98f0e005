//! Names the shared library as it is installed.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libgpushim.so.1");
    // Worker threads and loaded drivers outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
