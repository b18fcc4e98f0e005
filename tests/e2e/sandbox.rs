//! A working folder that is also the root of an empty machine.

use gpushim::Pod;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Few sources serve all tests, through one cache, since compiling is what takes time.
pub const KERNELS: &str = r#"
extern "C" __global__ void twice(const float* in, float* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void add(float amount, float* x) { x[threadIdx.x] += amount; }
__global__ void copy(const void* in, void* out, int n) { for (int i = 0; i < n; i++) ((char*)out)[i] = ((const char*)in)[i]; }
__global__ void append(int* count, int* list) { assert(*count == 0); list[(*count)++] = 7; }
__global__ void greet(int n) { printf("hello %d\n", n); }
__global__ void refuse(float* x) { x[0] = 9; assert(x[1] < 0); }
__global__ void stray(float* x, long long far) { x[0] = 9; x[far] = 9; }
namespace ns { template <class T, int N> __global__ void fill(T* x) { x[threadIdx.x] = N; } }
"#;

/// Enough for a fake driver to load and launch.
pub const PTX: &str =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n";

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: BTreeMap<&'static str, OsString>,
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A machine with no driver, no toolkit and no compiler.
    pub fn bare() -> Self {
        // SAFETY: `umask` has no precondition. Folders that a group can write to are not trusted.
        unsafe { libc::umask(0o022) };
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_path_buf();
        let sandbox = Self {
            folder,
            variables: BTreeMap::new(),
        };
        sandbox
            .with("GPUSHIM_SYSROOT", &root)
            .with("PATH", "")
            .with("GPUSHIM_CACHE_DIR", root.join("cache"))
    }

    /// One with the machine's C++ compiler, and [`KERNELS`] in `k.cu`.
    pub fn with_compiler() -> Self {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("e2e-cache");
        let sandbox = Self::bare()
            .with("PATH", std::env::var_os("PATH").unwrap())
            .with("GPUSHIM_CACHE_DIR", cache);
        sandbox.write("k.cu", KERNELS);
        sandbox.with("CXX", std::env::var_os("CXX").unwrap_or_default())
    }

    pub fn with(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name, value.as_ref().into());
        self
    }

    /// Sets a variable to a list of the sandbox's own folders.
    pub fn with_paths(self, name: &'static str, paths: &[&str]) -> Self {
        let list = std::env::join_paths(paths.iter().map(|path| self.path(path))).unwrap();
        self.with(name, list)
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    /// A path as JSON shows it.
    pub fn shown(&self, path: &str) -> String {
        self.path(path).display().to_string()
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn array<T: Pod>(&self, path: impl AsRef<Path>) -> Vec<T> {
        crate::npy::parse(&self.read(path)).2
    }

    /// The files in the working folder itself, with their contents.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.folder.path())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths
            .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
            .collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_clear()
            .envs(&self.variables);
        command
    }

    /// Runs the command on a line of plain words.
    pub fn gpushim(&self, line: &str) -> Outcome {
        self.gpushim_with(line, [""; 0])
    }

    /// The same, followed by arguments that stay whole.
    pub fn gpushim_with(&self, line: &str, more: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(
            self.command(env!("CARGO_BIN_EXE_gpushim"))
                .args(line.split_whitespace())
                .args(more),
        )
    }

    /// What `info` says, and its entry for one back end.
    #[track_caller]
    pub fn info(&self, backend: &str) -> (Value, Value) {
        let info = self.gpushim("info --json").json();
        let mut backends = info["backends"].as_array().unwrap().iter();
        let entry = backends
            .find(|entry| entry["name"] == backend)
            .unwrap()
            .clone();
        (info, entry)
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }

    /// Checks the exit status, and that the message has all of `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        assert_mentions(&self.stderr, words);
        self
    }
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}
