//! Forks, the end of a process, and those who listen to it.

use super::helpers::Add;
use crate::{Case, Outcome, Rig, expect_error};
use gpushim::{Device, ErrorKind, Source};
use gpushim_fakes::in_child;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::sync::Arc;
use tracing::{Level, Metadata, span};

pub const CASES: &[Case] = crate::cases![
    a_forked_child_is_told_so_and_calls_no_driver => alone,
    drops_at_exit_are_silent => alone,
    drops_after_the_driver_has_shut_down_are_silent => alone,
    calls_are_spans => alone,
];

/// One of everything, with work queued.
fn everything(rig: &Rig) -> Outcome<Box<dyn Send>> {
    let (stream, add) = (rig.device.stream()?, Add::new(rig)?);
    let (mut sum, pinned) = (stream.zeros(4)?, rig.device.pinned(4)?);
    let graph = rig
        .device
        .capture(|recording| add.launch(recording, &mut sum, &pinned))?;
    stream.replay(&graph)?;
    Ok(Box::new((
        stream.record()?,
        stream,
        add,
        sum,
        pinned,
        graph,
    )))
}

fn a_forked_child_is_told_so_and_calls_no_driver(rig: &Rig) -> Outcome {
    let (objects, stream, guard) = (
        everything(rig)?,
        rig.device.stream()?,
        rig.device.activate()?,
    );
    let (buffer, cpu) = (stream.upload(&[1u32])?, Device::cpu()?.stream()?);
    cpu.download(&cpu.zeros::<u32>(1)?)?;
    // A machine that tests its GPU may have no compiler for the CPU.
    let has_clang = match Device::cpu()?.compile(Source::new("empty.cu", "")) {
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        compiled => compiled.map(|_| true)?,
    };
    let child = || -> Outcome {
        for refused in [
            stream.download(&buffer).map(drop),
            rig.device.stream().map(drop),
            cpu.synchronize(),
        ] {
            let error = expect_error(refused, ErrorKind::Forked)?;
            assert!(error.message().contains("fork"), "{error}");
        }
        drop((objects, guard, buffer, stream, cpu));
        let fresh = Rig::new(Device::cpu()?);
        let stream = fresh.device.stream()?;
        let (mut sum, step) = (stream.upload(&[1])?, stream.upload(&[2])?);
        if has_clang {
            Add::new(&fresh)?.launch(&stream, &mut sum, &step)?;
        } else {
            stream.fill(&mut sum, 3)?;
        }
        assert_eq!(stream.download(&sum)?, [3]);
        Ok(())
    };
    assert_eq!(
        in_child(|| child().map(|()| 0).unwrap()),
        0,
        "the child's wait status"
    );
    if let Ok(fake) = rig.fake() {
        assert_eq!(fake.report().calls_after_fork, 0);
    }
    everything(rig).map(drop)
}

/// Keeps the names of all spans, and ends the process at a warning.
#[derive(Default)]
struct Listener(Mutex<Vec<String>>);

impl Listener {
    fn install() -> Arc<Self> {
        let listener = Arc::new(Self::default());
        tracing::subscriber::set_global_default(listener.clone()).expect("the only listener");
        listener
    }
}

impl tracing::Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() || *metadata.level() <= Level::WARN
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        self.0
            .lock()
            .push(format!("{} {}", span.metadata().name(), span.values()));
        span::Id::from_u64(1)
    }

    fn event(&self, event: &tracing::Event<'_>) {
        eprintln!("not silent: {event:?}");
        std::process::abort();
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// The runner checks how the process ends.
fn drops_at_exit_are_silent(rig: &Rig) -> Outcome {
    thread_local!(static LOCAL: RefCell<Option<Box<dyn Send>>> = const { RefCell::new(None) });
    static GLOBAL: Mutex<Option<Box<dyn Send>>> = Mutex::new(None);
    extern "C" fn drop_global() {
        *GLOBAL.lock() = None;
    }
    LOCAL.set(Some(everything(rig)?));
    *GLOBAL.lock() = Some(everything(rig)?);
    Listener::install();
    // SAFETY: the function is sound at any time.
    unsafe { libc::atexit(drop_global) };
    Ok(())
}

fn drops_after_the_driver_has_shut_down_are_silent(rig: &Rig) -> Outcome {
    let (fake, objects, guard) = (rig.fake()?, everything(rig)?, rig.device.activate()?);
    Listener::install();
    fake.shut_down();
    drop((objects, guard));
    expect_error(rig.device.stream(), ErrorKind::ShutDown).map(drop)
}

fn calls_are_spans(rig: &Rig) -> Outcome {
    let listener = Listener::install();
    everything(rig)?;
    let spans = listener.0.lock();
    for call in [
        "stream_create",
        "memory_allocate",
        "module_load",
        "launch",
        "graph_launch",
    ] {
        assert!(
            spans.iter().any(|span| span.contains(call)),
            "{call} in {spans:?}"
        );
    }
    Ok(())
}
