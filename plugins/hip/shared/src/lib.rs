//! The hip plugin as a shared library, for `GPUSHIM_PLUGIN_PATH`.

/// The entry point that the host looks for.
#[unsafe(no_mangle)]
pub extern "C" fn gpushim_plugin() -> *const gpushim_abi::Plugin {
    gpushim_hip::plugin()
}
