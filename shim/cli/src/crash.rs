//! On the CPU, a kernel that strays outside its buffers faults in this very process.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const MESSAGE: &str = "\
error: the kernel crashed, as it does when it reaches outside a buffer or divides an integer by \
0; check the arrays' lengths, the scalars, --grid and --shared. No file was changed.\n";
const JSON: &str = "{\"error\": \"the kernel crashed\"}\n";

static WITH_JSON: AtomicBool = AtomicBool::new(false);

extern "C" fn report(_: c_int) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: these calls are allowed in a signal handler, and get whole strings.
    unsafe {
        // Several workers may fault at once, and one report is enough.
        while REPORTED.swap(true, Relaxed) {
            libc::pause();
        }
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        if WITH_JSON.load(Relaxed) {
            libc::write(libc::STDOUT_FILENO, JSON.as_ptr().cast(), JSON.len());
        }
        libc::_exit(1)
    }
}

/// From now on, a fault ends the command as any other failure does: with a message and status 1.
pub fn blame_the_kernel(json: bool) {
    WITH_JSON.store(json, Relaxed);
    // SAFETY: an all-zero action is valid, and the handler has the type that its flags ask for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = report as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
