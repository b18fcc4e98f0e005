//! The cpu plugin as a shared library.

/// The entry point that the host looks up.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_plugin() -> *const gpushim_abi::Plugin {
    gpushim_cpu::plugin()
}
