//! A forked process that does one job, on Linux.
//!
//! Forking, with no `exec`, needs no helper file and keeps the plugins that are linked in, also
//! where gpushim is a shared library in a program that knows nothing of probes.

use std::ffi::{CStr, CString, c_int};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

const FATAL_SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGABRT, "aborted (SIGABRT)"),
    (libc::SIGSEGV, "crashed (SIGSEGV)"),
    (libc::SIGBUS, "crashed (SIGBUS)"),
    (libc::SIGILL, "crashed (SIGILL)"),
    (libc::SIGFPE, "crashed (SIGFPE)"),
    (libc::SIGTRAP, "crashed (SIGTRAP)"),
];

/// When a child is first checked for being stranded. The gaps then double, so that a driver which
/// blocks itself is started only a few times.
const FIRST_LOOK: Duration = Duration::from_millis(200);

/// The child writes to files in memory: unlike pipes they never fill, and need no end.
pub(super) struct Child {
    id: libc::pid_t,
    /// Whether other threads ran at the fork, whose locks the child may have inherited.
    left_threads: bool,
    report: File,
    printed: File,
}

pub(super) struct Outcome {
    /// What the job returned, if it got that far.
    pub report: Vec<u8>,
    /// The end of its standard output and error.
    pub printed: Vec<u8>,
    /// How the process ended, as a verb; `None` if it ran out of time.
    pub ending: Option<String>,
    /// It was killed early, as it waited for a lock that it may have inherited.
    pub stranded: bool,
}

impl Child {
    pub fn spawn(job: impl FnOnce() -> Vec<u8>) -> io::Result<Self> {
        let (mut report, printed) = (memory_file(c"report")?, memory_file(c"printed")?);
        let left_threads = thread_count("self") > 1;
        // SAFETY: the C library leaves its allocator and loader usable in the child. Any other
        // lock that a lost thread held can only block the child, which is then killed.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                detach(&printed);
                // The program's subscriber may have been locked, and its output is not ours.
                let quietly = || tracing::dispatcher::with_default(&tracing::Dispatch::none(), job);
                if let Ok(bytes) = catch_unwind(AssertUnwindSafe(quietly)) {
                    _ = report.write_all(&bytes);
                }
                leave()
            }
            id => Ok(Self {
                id,
                left_threads,
                report,
                printed,
            }),
        }
    }

    /// Waits until `timeout` after `start`, or until the child is stranded, and then kills it.
    pub fn wait(self, start: Instant, timeout: Duration) -> Outcome {
        let (ending, stranded) = loop {
            let left = timeout.saturating_sub(start.elapsed());
            let ending = self.reap(Instant::now(), start.elapsed().max(FIRST_LOOK).min(left));
            if ending.is_some() || start.elapsed() >= timeout {
                break (ending, false);
            }
            if self.is_stranded() {
                break (None, true);
            }
        };
        if ending.is_none() {
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.id, libc::SIGKILL) };
            // One that is stuck inside a kernel driver may never die.
            self.reap(Instant::now(), Duration::from_secs(1));
        }
        Outcome {
            report: tail(self.report, 16 << 20),
            printed: tail(self.printed, 2 << 10),
            ending,
            stranded,
        }
    }

    /// Whether its only thread waits, with no time-out, for a lock that no other process can open.
    fn is_stranded(&self) -> bool {
        let waits_for_ever = || {
            let call = std::fs::read_to_string(format!("/proc/{}/syscall", self.id)).ok()?;
            let [number, _, operation, _, "0x0", ..] = Vec::from_iter(call.split(' '))[..] else {
                return None;
            };
            let operation = u64::from_str_radix(operation.strip_prefix("0x")?, 16).ok()?;
            let private = operation as c_int & libc::FUTEX_PRIVATE_FLAG != 0;
            Some(number.parse() == Ok(libc::SYS_futex) && private)
        };
        self.left_threads && thread_count(self.id) == 1 && waits_for_ever() == Some(true)
    }

    fn reap(&self, start: Instant, timeout: Duration) -> Option<String> {
        let mut status = 0;
        // SAFETY: it writes one integer. It fails if the program reaps all children by itself.
        while unsafe { libc::waitpid(self.id, &mut status, libc::WNOHANG) } == 0 {
            let waited = start.elapsed();
            if waited >= timeout {
                return None;
            }
            std::thread::sleep((waited / 16).min(Duration::from_millis(5)));
        }
        let signal = libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status));
        Some(
            match (
                signal,
                FATAL_SIGNALS.iter().find(|fatal| Some(fatal.0) == signal),
            ) {
                (_, Some((_, verb))) => (*verb).into(),
                (Some(signal), None) => format!("was killed by signal {signal}"),
                (None, None) => "ended the process".into(),
            },
        )
    }
}

/// Keeps what happens in the child from the program's output, crash handlers and exit handlers.
fn detach(printed: &File) {
    extern "C" fn leave_first() {
        leave()
    }
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: each call gets valid arguments, and changes only the child.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::dup2(printed.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(printed.as_raw_fd(), libc::STDERR_FILENO);
        for (signal, _) in FATAL_SIGNALS {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::atexit(leave_first);
    }
}

/// 0 where `/proc` does not tell.
fn thread_count(process: impl std::fmt::Display) -> usize {
    std::fs::read_dir(format!("/proc/{process}/task")).map_or(0, Iterator::count)
}

fn leave() -> ! {
    // SAFETY: `_exit` has no precondition, and runs nothing of the program's.
    unsafe { libc::_exit(0) }
}

fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: the name ends in a zero byte.
    match unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: nothing else owns the new descriptor. Its clone lies above the standard three,
        // which the child redirects, even if the program has closed those.
        descriptor => unsafe { File::from_raw_fd(descriptor) }.try_clone(),
    }
}

fn tail(mut file: File, limit: u64) -> Vec<u8> {
    let length = file.metadata().map_or(0, |file| file.len());
    let mut bytes = Vec::new();
    if file
        .seek(SeekFrom::Start(length.saturating_sub(limit)))
        .is_ok()
    {
        _ = file.take(limit).read_to_end(&mut bytes);
    }
    bytes
}

/// Whether this process holds the library.
pub(super) fn is_loaded(library: &Path) -> bool {
    CString::new(library.as_os_str().as_bytes()).is_ok_and(|path| {
        // SAFETY: with this flag nothing is loaded or run. A driver is never unloaded anyway.
        !unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOLOAD | libc::RTLD_LAZY) }.is_null()
    })
}
