//! The conformance suite on the sample plugin, and on a C plugin built for the first release.

use gpushim_conformance::{Mode, Runner, Target, cases, serve_if_worker};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

fn main() -> std::process::ExitCode {
    serve_if_worker(&cases::all());
    let folder = tempfile::tempdir().unwrap();
    let plugins = [
        (
            "sample::",
            gpushim_fakes::built_library("gpushim-sample-plugin"),
        ),
        (
            "c::",
            gpushim_plugin_tests::c_plugin(folder.path(), "libc-plugin.so", &[]),
        ),
    ];
    let mut trials = Vec::new();
    for (prefix, library) in plugins {
        let target = Target {
            plugin: Some(library),
            ..Target::default()
        };
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("conformance-cache");
        let runner = Runner::new(target, Duration::from_secs(600)).env("GPUSHIM_CACHE_DIR", cache);
        let runner = Arc::new(runner);
        trials.extend(
            cases::all()
                .into_iter()
                .map(|case| runner.trial(prefix, case, Mode::Once)),
        );
    }
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
