//! Builds the plugin that is written in C.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles `plugin.c` against the first release's headers into `folder/file`, with `defines`.
pub fn c_plugin(folder: &Path, file: &str, defines: &[&str]) -> PathBuf {
    let (here, library) = (Path::new(env!("CARGO_MANIFEST_DIR")), folder.join(file));
    let mut cc = Command::new("cc");
    cc.args(["-std=c11", "-Wall", "-Werror", "-shared", "-fPIC", "-I"]);
    cc.args([here.join("abi-1"), here.join("plugin.c")]);
    cc.args(defines.iter().map(|define| format!("-D{define}")));
    let status = cc.arg("-ldl").arg("-o").arg(&library).status();
    assert!(status.expect("a C compiler").success());
    library
}
