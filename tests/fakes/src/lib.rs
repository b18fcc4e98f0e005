//! Strict fake `libcuda.so.1` and `libamdhip64.so.N` libraries.
//!
//! A [`Setup`] describes a driver, and installs it as a [`Fake`] in a folder. The library needs no
//! environment and may be copied anywhere while its `Fake` lives. Each has its own state.
//!
//! ```text
//! let fake = Setup::cuda().fault(Fault::fail("cuMemAlloc", 2).nth(3)).install();
//! Command::new(program).env(fake.variable(), fake.library()).status()?;
//! fake.exit_report().assert_clean();
//! ```
//!
//! This is test code: where a fake cannot be made, it panics.

mod driver;
mod facts;
mod front;
mod report;
mod setup;

pub use report::Report;
pub use setup::{Action, Device, Fault, Setup, Vendor};

use driver::control::{self, Command};
use libloading::Library;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// An installed fake driver. Dropping it removes its private files.
#[derive(Debug)]
pub struct Fake {
    vendor: Vendor,
    library: PathBuf,
    /// Holds the model and the reports.
    home: TempDir,
}

/// Where cargo put the shared library of `crate_name`, a dependency of the running program.
pub fn built_library(crate_name: &str) -> PathBuf {
    let file = format!("lib{}.so", crate_name.replace('-', "_"));
    let program = std::env::current_exe().expect("the program has a path");
    (program.ancestors().map(|dir| dir.join("deps").join(&file)))
        .find(|path| path.exists())
        .unwrap_or_else(|| panic!("cargo built no {file} beside {}", program.display()))
}

/// Runs `body` in a forked child, which exits with its result, and gives the child's wait status.
pub fn in_child(body: impl FnOnce() -> i32) -> i32 {
    let body = std::panic::AssertUnwindSafe(body);
    // SAFETY: what a forked child may do is the very thing under test. It never returns from here.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        assert!(child >= 0, "{}", std::io::Error::last_os_error());
        if child == 0 {
            libc::_exit(std::panic::catch_unwind(body).unwrap_or(101));
        }
        libc::waitpid(child, &mut status, 0);
        status
    }
}

impl Setup {
    /// Installs the driver under its soname, alone in a new temporary folder.
    pub fn install(&self) -> Fake {
        let home = tempfile::tempdir().expect("a temporary folder");
        self.install_with(home.path().join("lib").join(self.soname()), home)
    }

    /// Installs the driver under its soname in `folder`, which is made if it is missing.
    pub fn install_in(&self, folder: impl AsRef<Path>) -> Fake {
        self.install_as(folder.as_ref().join(self.soname()))
    }

    /// Installs the driver as the file `library`. Its soname stays the usual one.
    pub fn install_as(&self, library: impl Into<PathBuf>) -> Fake {
        let home = tempfile::tempdir().expect("a temporary folder");
        self.install_with(library.into(), home)
    }

    fn install_with(&self, library: PathBuf, home: TempDir) -> Fake {
        fs::create_dir_all(library.parent().expect("a file's path")).expect("the fake's folder");
        // A copy, not a link: the loader shares one file's state among all who open it.
        let model = home.path().join("model.so");
        fs::copy(built_library(env!("CARGO_PKG_NAME")), &model).expect("a copy of the model");
        front::build(self, home.path(), &model, &library);
        Fake {
            vendor: self.vendor,
            library,
            home,
        }
    }
}

impl Fake {
    /// Whose driver it imitates.
    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    /// The library's path.
    pub fn library(&self) -> &Path {
        &self.library
    }

    /// The folder that holds the library.
    pub fn folder(&self) -> &Path {
        self.library.parent().expect("a file's path")
    }

    /// The variable that tells gpushim which library to use for this vendor.
    pub fn variable(&self) -> &'static str {
        self.vendor.variable()
    }

    /// How many processes have loaded the library.
    pub fn loads(&self) -> usize {
        self.files(control::LOAD_MARK).count()
    }

    /// The report of each process that loaded the library and then exited in the ordinary way.
    pub fn exit_reports(&self) -> Vec<Report> {
        let read = |path| serde_json::from_slice(&fs::read(path).expect("a report"));
        (self.files(control::EXIT_REPORT).map(read))
            .collect::<Result<_, _>>()
            .expect("whole reports")
    }

    /// The sum of [`Fake::exit_reports`], of which there must be one at least.
    #[track_caller]
    pub fn exit_report(&self) -> Report {
        (self.exit_reports().into_iter().reduce(Report::merge))
            .expect("no process loaded the fake and exited")
    }

    /// Loads the library into this process, to call it or steer it.
    pub fn load(&self) -> Loaded {
        Loaded::open(&self.library)
    }

    fn files(&self, extension: &'static str) -> impl Iterator<Item = PathBuf> {
        (fs::read_dir(self.home.path()).expect("the fake's folder"))
            .map(|entry| entry.expect("a folder entry").path())
            .filter(move |path| path.extension().is_some_and(|found| found == extension))
    }
}

/// A fake driver inside this process. Steering it does not count as calling it.
#[derive(Clone, Copy, Debug)]
pub struct Loaded(&'static Library);

impl Loaded {
    /// Loads the fake at `library`, which another process may have installed. It stays loaded.
    pub fn open(library: impl AsRef<Path>) -> Self {
        static OPEN: Mutex<BTreeMap<PathBuf, &Library>> = Mutex::new(BTreeMap::new());
        let load = |path: &PathBuf| {
            // SAFETY: a fake's initialiser only loads its model.
            &*Box::leak(Box::new(
                unsafe { Library::new(path) }.expect("the driver loads"),
            ))
        };
        Self(
            OPEN.lock()
                .entry(library.as_ref().into())
                .or_insert_with_key(load),
        )
    }

    /// False for a real driver, which has only [`Loaded::symbol`] to offer.
    pub fn is_fake(self) -> bool {
        // SAFETY: the pointer is not used.
        unsafe { self.symbol::<*const ()>(control::SYMBOL) }.is_some()
    }

    /// An exported function.
    ///
    /// # Safety
    /// `F` is that function's pointer type.
    pub unsafe fn symbol<F: Copy>(self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.0.get::<F>(name) }.ok().map(|symbol| *symbol)
    }

    /// What has happened so far.
    pub fn report(self) -> Report {
        self.send(&Command::Report)
    }

    /// Replaces the scripted faults. Calls are counted from now.
    pub fn script(self, faults: impl IntoIterator<Item = Fault>) {
        self.send(&Command::Script(faults.into_iter().collect()))
    }

    /// Makes every later call answer that the driver has shut down.
    pub fn shut_down(self) {
        self.send(&Command::ShutDown)
    }

    /// Forgets all violations and every object that is alive, as a new process would.
    pub fn reset(self) {
        self.send(&Command::Reset)
    }

    /// The device whose context is current on the calling thread.
    pub fn current_device(self) -> Option<usize> {
        self.send(&Command::CurrentDevice)
    }

    fn send<T: serde::de::DeserializeOwned>(self, command: &Command) -> T {
        let command = CString::new(serde_json::to_vec(command).expect("JSON")).expect("no zero");
        // SAFETY: every fake exports this function, which answers with a string from `strdup`.
        unsafe {
            let control: control::Control = self.symbol(control::SYMBOL).expect("a fake driver");
            let answer = control(command.as_ptr());
            let value = serde_json::from_slice(CStr::from_ptr(answer).to_bytes());
            libc::free(answer.cast());
            value.expect("the fake's answer")
        }
    }
}
