//! Reads the dynamic loader's cache, so that `ldconfig` need not be installed or run.

use crate::Machine;
use std::path::PathBuf;

impl Machine {
    /// The cached libraries whose file name starts with one of `prefixes`.
    pub(crate) fn cached_libraries(&self, prefixes: &[&str]) -> Vec<PathBuf> {
        // Every format of the cache ends in a table of null-terminated paths.
        let cache = std::fs::read(self.system("etc/ld.so.cache")).unwrap_or_default();
        let paths = cache
            .split(|&byte| byte == 0)
            .filter_map(|text| text.strip_prefix(b"/"));
        paths
            .filter_map(|path| str::from_utf8(path).ok())
            .filter(|path| {
                let name = path.rsplit('/').next().unwrap_or_default();
                prefixes.iter().any(|prefix| name.starts_with(prefix))
            })
            .map(|path| self.system(path))
            .collect()
    }
}
