//! What depends on the operating system: a kernel shares this process's output and, on the CPU,
//! its faults.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const MESSAGE: &str = "\
error: the kernel crashed, as it does when it reaches outside a buffer or divides an integer by \
0; check the arrays' lengths, the scalars, --grid and --shared. No file was changed.\n";
const JSON: &str = "{\"error\": \"the kernel crashed\"}\n";

static JSON_OUTPUT: OnceLock<File> = OnceLock::new();

/// Takes standard output for JSON alone. What kernels and drivers print goes to standard error.
pub fn json_output() -> io::Result<&'static File> {
    if let Some(output) = JSON_OUTPUT.get() {
        return Ok(output);
    }
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors stay open, and nothing has been written to the first.
    unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    Ok(JSON_OUTPUT.get_or_init(|| output.into()))
}

extern "C" fn report(_: c_int) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: these calls are allowed in a signal handler, and get whole strings.
    unsafe {
        // Several workers may fault at once, and one report is enough.
        while REPORTED.swap(true, Relaxed) {
            libc::pause();
        }
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        if let Some(output) = JSON_OUTPUT.get() {
            libc::write(output.as_raw_fd(), JSON.as_ptr().cast(), JSON.len());
        }
        libc::_exit(1)
    }
}

/// From now on, a fault ends the command as any other failure does: with a message and status 1.
pub fn blame_faults_on_the_kernel() {
    // SAFETY: an all-zero action is valid, and the handler has the type that its flags ask for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = report as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        // The C library aborts when it finds its heap overwritten.
        for signal in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGILL,
            libc::SIGABRT,
        ] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
