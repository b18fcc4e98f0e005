//! Runs the steps of every stream in order, on threads that start when they are first needed.
//!
//! No thread belongs to a stream. Any number join the step at a queue's head and claim its units,
//! and the last to leave moves the queue on. A thread that waits for a stream joins in too, so a
//! short program gets its result without waiting for a worker to start.
//!
//! The locks are the standard library's, which share no state between them: after a `fork`, a
//! new scheduler works whatever the parent's threads were holding.

mod queue;
mod timeline;

pub use queue::{HostCall, Step};
pub use timeline::{Mark, Timeline};

use crate::image::Workspace;
use crate::os;
use crate::settings::Settings;
use gpushim_abi::Error;
use queue::{Queue, Task};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// How long an idle thread looks for more work before it sleeps. In a virtual machine, waking
/// every worker takes about as long.
const LINGER: Duration = Duration::from_micros(200);
/// How often a thread tries the lock before it sleeps. Holders keep it far less than a sleep takes.
const LOCK_ATTEMPTS: usize = 64;
/// How many workers one thread wakes. Each of them wakes as many more while work remains.
const FAN_OUT: usize = 4;
/// A thread that queues more steps than this waits, so that memory stays bounded.
const MAX_QUEUED: usize = 4096;

static CURRENT: AtomicPtr<Scheduler> = AtomicPtr::new(std::ptr::null_mut());

/// The process's worker threads, and the work that waits for them.
#[derive(Default)]
pub struct Scheduler {
    /// The most threads that run work at one time. Callbacks do not count, since they may block.
    width: usize,
    state: Mutex<State>,
    /// Changes when there is something for lingering workers to take.
    offers: AtomicU64,
    wake_worker: Condvar,
    wake_waiters: Condvar,
}

#[derive(Default)]
struct State {
    /// The streams that are not idle, most urgent first.
    queues: Vec<Queue>,
    workspaces: Vec<Workspace>,
    /// Threads that are running work.
    running: usize,
    /// Workers that have been started.
    workers: usize,
    /// Whether the newest of them has yet to look for work.
    starting: bool,
    lingering: usize,
    sleeping: usize,
    /// Workers that were told to wake and have yet to.
    waking: usize,
}

type Locked<'a> = MutexGuard<'a, State>;

impl State {
    fn find(&self, timeline: &Arc<Timeline>) -> Option<usize> {
        (self.queues.iter()).position(|queue| Arc::ptr_eq(&queue.timeline, timeline))
    }
}

impl Scheduler {
    /// This process's scheduler.
    pub fn get() -> Result<&'static Self, Error> {
        extern "C" fn forget() {
            CURRENT.store(std::ptr::null_mut(), Ordering::Relaxed);
        }
        static WATCH_FORKS: Once = Once::new();
        if CURRENT.load(Ordering::Acquire).is_null() {
            // SAFETY: the handler only stores to an atomic.
            WATCH_FORKS.call_once(|| unsafe { os::after_fork(forget) });
            let fresh = Box::into_raw(Box::new(Self {
                width: Settings::get()?.threads,
                ..Self::default()
            }));
            let null = std::ptr::null_mut();
            if (CURRENT.compare_exchange(null, fresh, Ordering::AcqRel, Ordering::Acquire)).is_err()
            {
                // SAFETY: another thread won, so nothing else has seen this one.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
        // SAFETY: it has been set, and a scheduler that was published is never freed.
        Ok(unsafe { &*CURRENT.load(Ordering::Acquire) })
    }

    /// Whether it was made before a `fork`, so that its threads are gone.
    fn is_inherited(&self) -> bool {
        !std::ptr::eq(self, CURRENT.load(Ordering::Relaxed))
    }

    fn lock(&self) -> Locked<'_> {
        for _ in 0..LOCK_ATTEMPTS {
            if let Ok(state) = self.state.try_lock() {
                return state;
            }
            (0..8).for_each(|_| std::hint::spin_loop());
        }
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&'static self, timeline: &Arc<Timeline>, steps: impl IntoIterator<Item = Step>) {
        let mut state = self.lock();
        let index = state.find(timeline).unwrap_or_else(|| {
            let index =
                (state.queues).partition_point(|q| q.timeline.priority >= timeline.priority);
            state.queues.insert(index, Queue::new(Arc::clone(timeline)));
            index
        });
        let queued = state.queues[index].extend(steps);
        self.settle(&mut state);
        self.recruit(&mut state);
        if state.workers == 0 {
            // The system refuses to start a thread, so the work runs now.
            self.wait(state, &timeline.end());
        } else if queued > MAX_QUEUED {
            self.wait(state, &timeline.end().earlier(MAX_QUEUED as u64 / 2));
        }
    }

    /// Returns once `mark` is reached, and meanwhile helps with its stream.
    fn wait(&'static self, mut state: Locked<'static>, mark: &Mark) {
        let mut may_linger = true;
        while !mark.is_reached() {
            let Some(index) = state.find(&mark.timeline) else {
                return;
            };
            // Callbacks go to workers if there are any: this thread may hold locks that they need.
            let task = match state.workers {
                0 => self.claim_any(&mut state),
                _ if state.running < self.width => state.queues[index].claim_work(),
                _ => None,
            };
            if let Some(task) = task {
                state = self.perform(state, task);
                self.recruit(&mut state);
                may_linger = true;
            } else if std::mem::take(&mut may_linger) {
                (state, _) = self.linger(state, || mark.is_reached());
            } else {
                state.queues[index].report_at(mark.position);
                state = (self.wake_waiters.wait(state)).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn claim_any(&self, state: &mut State) -> Option<Task> {
        let may_work = state.running < self.width;
        state.queues.iter_mut().find_map(|queue| {
            (queue.claim_call()).or_else(|| may_work.then(|| queue.claim_work())?)
        })
    }

    /// Runs a claimed task with the lock released.
    fn perform(&'static self, mut state: Locked<'static>, task: Task) -> Locked<'static> {
        let timeline = match task {
            Task::Work(timeline, job) => {
                let mut workspace = state.workspaces.pop().unwrap_or_default();
                state.running += 1;
                self.recruit(&mut state);
                drop(state);
                job.run(&timeline.context, self.width, &mut workspace);
                state = self.lock();
                state.running -= 1;
                state.workspaces.push(workspace);
                timeline
            }
            Task::Call(timeline, function) => {
                self.recruit(&mut state);
                drop(state);
                function.run(timeline.context.health().is_ok());
                state = self.lock();
                timeline
            }
        };
        if let Some(index) = state.find(&timeline) {
            state.queues[index].leave();
        }
        self.settle(&mut state);
        state
    }

    /// Passes the steps that need no thread, wakes those who wait, and drops idle queues.
    fn settle(&self, state: &mut State) {
        while state.queues.iter_mut().any(Queue::skip_ahead) {}
        let mut awaited = false;
        state.queues.retain_mut(|queue| {
            awaited |= queue.take_report();
            !queue.is_empty()
        });
        if awaited {
            self.wake_waiters.notify_all();
        }
    }

    /// Sends workers to steps that have room for more threads.
    fn recruit(&'static self, state: &mut State) {
        let work: usize = state.queues.iter().map(Queue::room_for_work).sum();
        let calls = state.queues.iter().filter(|q| q.has_call()).count();
        let wanted = (work.min(self.width - state.running) + calls).min(FAN_OUT);
        if wanted > 0 {
            self.offers.fetch_add(1, Ordering::Relaxed);
        }
        for _ in state.lingering + state.waking..wanted {
            if state.sleeping > 0 {
                state.sleeping -= 1;
                state.waking += 1;
                self.wake_worker.notify_one();
            } else if !state.starting {
                // One at a time: a short launch is over before it has paid for many.
                let builder = std::thread::Builder::new().name("gpushim-cpu".into());
                state.starting = builder.spawn(|| self.work()).is_ok();
                state.workers += usize::from(state.starting);
            }
        }
    }

    /// A worker's life.
    fn work(&'static self) {
        let mut state = self.lock();
        state.starting = false;
        loop {
            let mut offered = true;
            while offered {
                while let Some(task) = self.claim_any(&mut state) {
                    state = self.perform(state, task);
                }
                state.lingering += 1;
                (state, offered) = self.linger(state, || false);
                state.lingering -= 1;
            }
            state.sleeping += 1;
            state = (self
                .wake_worker
                .wait_while(state, |state| state.waking == 0))
            .unwrap_or_else(PoisonError::into_inner);
            state.waking -= 1;
        }
    }

    /// Waits briefly with the lock released, for an offer of work or until `done`. Says whether
    /// either came.
    fn linger(&self, state: Locked<'_>, done: impl Fn() -> bool) -> (Locked<'_>, bool) {
        let seen = self.offers.load(Ordering::Relaxed);
        let roused = || self.offers.load(Ordering::Relaxed) != seen || done();
        drop(state);
        let start = Instant::now();
        while !roused() && start.elapsed() < LINGER {
            std::thread::yield_now();
        }
        (self.lock(), roused())
    }
}
