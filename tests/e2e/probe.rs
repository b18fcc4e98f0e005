//! The isolated probe as other programs use it. Each test runs again in a process of its own.

use crate::sandbox::{Outcome, Sandbox};
use gpushim::{Backend, Device, Selection};
use gpushim_fakes::{Action, Fault, Loaded, Setup, built_library, in_child};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Barrier;
use std::time::Duration;

const LIBRARY: &str = "GPUSHIM_CUDA_LIBRARY";

/// Runs `body` in a new process, whose only driver is the one that `install` makes.
fn alone<T>(install: impl FnOnce(&Sandbox) -> T, body: impl FnOnce()) {
    if std::env::var_os("E2E_ALONE").is_some() {
        return body();
    }
    let sandbox = Sandbox::bare()
        .with("E2E_ALONE", "1")
        .with_paths(LIBRARY, &["libcuda.so.1"]);
    let _driver = install(&sandbox);
    let mut command = sandbox.command(std::env::current_exe().unwrap());
    let outcome = Outcome::of(command.args(["--exact", std::thread::current().name().unwrap()]));
    assert!(outcome.succeeds().stdout.contains("1 passed"));
}

fn succeeds_in_a_fork(body: impl FnOnce() -> bool) -> bool {
    in_child(|| i32::from(!body())) == 0
}

#[test]
fn a_probe_does_not_spoil_a_later_fork() {
    alone(
        |sandbox| Setup::cuda().install_in(sandbox.path("")),
        || {
            assert_eq!(Selection::new().probe(true).preview().unwrap().id, "cuda:0");
            let mut source_only = gpushim::Bundle::new(Vec::new());
            source_only.source = Some("__global__ void k() {}".into());
            // Whether this compiles depends on the machine, and asking starts no driver.
            _ = Selection::new()
                .probe(true)
                .for_bundle(&source_only)
                .preview();
            assert!(
                !std::fs::read_to_string("/proc/self/maps")
                    .unwrap()
                    .contains("libcuda")
            );
            let use_the_gpu = || {
                Device::select("cuda")
                    .and_then(|device| device.stream())
                    .is_ok()
            };
            assert!(succeeds_in_a_fork(use_the_gpu));
            assert!(use_the_gpu());
            assert!(!succeeds_in_a_fork(use_the_gpu));
            let says_why =
                || Device::select("gpu").is_err_and(|e| e.kind() == gpushim::ErrorKind::Forked);
            assert!(succeeds_in_a_fork(says_why));
        },
    );
}

#[test]
fn a_driver_that_other_code_has_started_is_still_found() {
    alone(
        |sandbox| Setup::cuda().install_in(sandbox.path("")),
        || {
            let driver = Loaded::open(std::env::var_os(LIBRARY).unwrap());
            // SAFETY: this is the signature of `cuInit`.
            let init = unsafe { driver.symbol::<extern "C" fn(u32) -> i32>("cuInit") };
            assert_eq!(init.unwrap()(0), 0);
            assert_eq!(
                Selection::new().probe(true).choose().unwrap().device.id(),
                "cuda:0"
            );
        },
    );
}

#[test]
fn a_lock_that_another_thread_holds_at_the_fork_is_not_blamed_on_the_driver() {
    static HELD: Barrier = Barrier::new(2);
    /// The loader keeps its list locked during this call, as it does for any unwinding thread.
    extern "C" fn linger(_: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        HELD.wait();
        std::thread::sleep(Duration::from_millis(500));
        1
    }
    alone(
        |sandbox| Setup::cuda().install_in(sandbox.path("")),
        || {
            let cuda = Backend::named("cuda").unwrap();
            // SAFETY: the callback uses none of its arguments.
            std::thread::spawn(|| unsafe { libc::dl_iterate_phdr(Some(linger), null_mut()) });
            HELD.wait();
            assert_eq!(cuda.probe().reason, None);
        },
    );
}

#[test]
fn a_driver_that_exits_runs_none_of_the_programs_handlers() {
    let install = |sandbox: &Sandbox| {
        let source = r#"
            #include <stdio.h>
            #include <stdlib.h>
            __attribute__((constructor)) void start() { fputs("no firmware\n", stderr); exit(3); }"#;
        sandbox.write("driver.c", source);
        let mut compiler = std::process::Command::new("cc");
        compiler.current_dir(sandbox.path("")).args([
            "-shared",
            "-fPIC",
            "-o",
            "libcuda.so.1",
            "driver.c",
        ]);
        Outcome::of(&mut compiler).succeeds();
    };
    alone(install, || {
        extern "C" fn leave_a_mark() {
            std::fs::write("mark", "").unwrap();
        }
        // SAFETY: the handler is a plain function. Servers do ignore SIGCHLD.
        unsafe {
            libc::atexit(leave_a_mark);
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        }
        let reason = Backend::named("cuda").unwrap().probe().reason.unwrap();
        crate::sandbox::assert_mentions(reason, &["ended the process", "no firmware"]);
        assert!(!std::fs::exists("mark").unwrap());
    });
}

#[test]
fn it_works_from_the_shared_library_in_a_program_with_threads() {
    let source = r#"
        #include <fcntl.h>
        #include <gpushim.h>
        #include <pthread.h>
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        static void *busy(void *_) { for (;;) { free(malloc(1 << 12)); usleep(100); } }
        static void on_crash(int signal) { creat("mark", 0600); _exit(signal); }
        int main(void) {
            pthread_t thread;
            gpushim_device *device;
            const gpushim_device_info *info;
            signal(SIGSEGV, on_crash);
            pthread_create(&thread, NULL, busy, NULL);
            printf("chose ");
            if (gpushim_device_select("auto", NULL, 0, GPUSHIM_SELECT_PROBE, &device)) return 1;
            if (gpushim_device_describe(device, &info)) return 2;
            puts(info->id);
        }"#;
    let sandbox = Sandbox::bare();
    sandbox.write("host.c", source);
    let library = built_library("gpushim-c");
    let mut compiler = std::process::Command::new("cc");
    compiler
        .current_dir(sandbox.path(""))
        .args(["-pthread", "-o", "host", "host.c"]);
    compiler.arg(concat!(
        "-I",
        env!("CARGO_MANIFEST_DIR"),
        "/../capi/include"
    ));
    Outcome::of(compiler.arg(&library)).succeeds();

    let folder = sandbox.path("usr/lib");
    let _cuda = Setup::cuda()
        .fault(Fault::new("cuInit", Action::Crash))
        .install_in(&folder);
    let _hip = Setup::hip(6).install_in(&folder);
    let mut host = sandbox.command(sandbox.path("host"));
    assert_eq!(
        Outcome::of(host.env("LD_PRELOAD", library))
            .succeeds()
            .stdout,
        "chose hip:0\n"
    );
    assert!(!sandbox.path("mark").exists());
}
