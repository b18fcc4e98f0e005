//! The rules that a real driver lets a program break unnoticed.

use crate::{Driver, at};
use gpushim_fakes::Setup;

impl Driver {
    fn stream(&self) -> usize {
        self.get("cuStreamCreate", &[1])
    }

    fn read(&self, stream: usize, address: usize) -> u32 {
        let mut value = 0;
        self.ok(
            "cuMemcpyDtoHAsync_v2",
            &[at(&raw mut value), address, 4, stream],
        );
        self.ok("cuStreamSynchronize", &[stream]);
        value
    }

    #[track_caller]
    fn noticed(&self, what: &str) {
        let violations = self.loaded.report().violations;
        let last = violations.last();
        assert!(
            last.is_some_and(|line| line.contains(what)),
            "{violations:?}"
        );
    }
}

#[test]
fn work_runs_only_when_something_waits_for_it() {
    let cuda = Driver::started(Setup::cuda());
    let (writer, reader) = (cuda.stream(), cuda.stream());
    let (memory, event) = (
        cuda.get("cuMemAlloc_v2", &[4]),
        cuda.get("cuEventCreate", &[0]),
    );
    cuda.ok("cuMemsetD32Async", &[memory, 7, 1, writer]);
    cuda.ok("cuEventRecord", &[event, writer]);
    cuda.ok("cuMemsetD32Async", &[memory, 8, 1, writer]);
    assert_eq!(cuda.read(reader, memory), 0xcdcd_cdcd);
    cuda.ok("cuStreamWaitEvent", &[reader, event, 0]);
    assert_eq!(cuda.read(reader, memory), 7);
    assert_eq!(cuda.call("cuStreamQuery", &[writer]), 600);
}

#[test]
fn memory_that_is_freed_early_leaked_or_overrun() {
    let cuda = Driver::started(Setup::cuda());
    let (stream, memory) = (cuda.stream(), cuda.get("cuMemAlloc_v2", &[4]));
    assert_eq!(cuda.call("cuMemsetD32Async", &[memory, 7, 2, stream]), 1);
    cuda.noticed("runs past its allocation");
    assert_eq!(cuda.loaded.report().alive.len(), 3);
    cuda.ok("cuMemsetD32Async", &[memory, 7, 1, stream]);
    cuda.ok("cuMemFree_v2", &[memory]);
    cuda.noticed("queued work still uses the memory");
    // SAFETY: the fake keeps the start of freed memory mapped.
    assert_eq!(unsafe { *(memory as *const u32) }, 0xdddd_dddd);
    cuda.ok("cuDevicePrimaryCtxRelease_v2", &[0]);
    cuda.noticed("destroyed before its stream");
}

#[test]
fn a_handle_has_an_owner_and_a_thread_a_context() {
    let cuda = Driver::started(Setup::cuda().device_count(2));
    let stream = cuda.stream();
    let elsewhere =
        std::thread::scope(|scope| scope.spawn(|| cuda.call("cuStreamQuery", &[stream])).join());
    assert_eq!(elsewhere.unwrap(), 201);
    cuda.enter(1);
    assert_eq!(cuda.call("cuStreamQuery", &[stream]), 400);
    cuda.noticed("not current");
}

#[test]
fn a_callback_may_not_call_the_driver() {
    extern "C" fn callback(cuda: &Driver) {
        assert_eq!(cuda.call("cuCtxSynchronize", &[]), 800);
    }
    let cuda = Driver::started(Setup::cuda());
    cuda.ok(
        "cuLaunchHostFunc",
        &[0, at(callback as *const ()), at(&cuda)],
    );
    cuda.ok("cuCtxSynchronize", &[]);
    cuda.noticed("callback");
}

#[test]
fn what_spoils_a_capture() {
    let cuda = Driver::started(Setup::cuda());
    let (stream, mut graph) = (cuda.stream(), 0usize);
    let mut capture = |mode, during: &dyn Fn()| {
        cuda.ok("cuStreamBeginCapture_v2", &[stream, mode]);
        during();
        cuda.call("cuStreamEndCapture", &[stream, at(&raw mut graph)])
    };
    let allocate = || _ = cuda.try_get("cuMemAlloc_v2", &[4]);
    assert_eq!(capture(2, &allocate), 0);
    assert_eq!(capture(0, &allocate), 901);
    assert_eq!(
        capture(2, &|| _ = cuda.call("cuStreamQuery", &[stream])),
        901
    );
    assert_eq!(capture(2, &|| _ = cuda.call("cuCtxSynchronize", &[])), 901);
}
