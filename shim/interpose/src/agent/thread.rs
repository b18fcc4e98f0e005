//! A thread's state, and the writing end of its ring.

use super::call::Frame;
use super::{Agent, linux};
use crate::record::Header;
use crate::session::{RING_WORDS, Session, Slot};
use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU64, compiler_fence};

/// The launcher is woken each time that this many words have been written.
const BELL_WORDS: u32 = RING_WORDS as u32 / 4;

/// It is valid when zeroed.
pub struct Thread {
    /// The process in which `slot` was taken, which a forked child no longer is.
    process: Cell<u32>,
    slot: Cell<Option<(&'static Slot, &'static [AtomicU64; RING_WORDS])>>,
    /// Set while a record is written, for a signal handler to see.
    writing: Cell<bool>,
    /// An injected error that `hipGetLastError` has yet to give.
    pub last_error: Cell<i32>,
    /// The calls in progress, which nest when a driver calls back.
    pub frames: [Frame; 3],
}

impl Thread {
    /// The thread's slot, which it takes on its first call in a process.
    #[inline]
    pub fn slot(&self, agent: &Agent) -> Option<&'static Slot> {
        let process = agent.process_number();
        if self.process.get() != process {
            self.join(agent, process);
        }
        self.slot.get().map(|(slot, _)| slot)
    }

    #[cold]
    fn join(&self, agent: &Agent, process: u32) {
        const PATIENCE: usize = 50;
        let session = agent.session();
        self.slot.set(None);
        self.process.set(process);
        let take = |slot: &Slot| !slot.taken.load(Relaxed) && !slot.taken.swap(true, Acquire);
        let index = (0..PATIENCE)
            .take_while(|_| session.is_read())
            .find_map(|_| {
                session.slots.iter().position(take).or_else(|| {
                    // The launcher frees the slots of threads that have ended.
                    session.slots_wanted.store(true, Relaxed);
                    linux::wait(&session.bell, ring_bell(session));
                    None
                })
            });
        let Some(index) = index else { return };
        let slot = &session.slots[index];
        let namespace = session.settings.pid_namespace.load(Relaxed);
        let name = linux::thread_name();
        let name = name.split(|byte| *byte == 0).next().unwrap_or(&name);
        slot.same_namespace
            .store(linux::pid_namespace() == Some(namespace), Relaxed);
        slot.pid.store(linux::pid(), Relaxed);
        slot.tid.store(linux::tid(), Relaxed);
        slot.program.store(agent.program.load(Relaxed), Relaxed);
        slot.thread.store(agent.intern(name), Relaxed);
        slot.process.store(process, Release);
        session.slots_used.fetch_max(index as u32 + 1, Release);
        self.slot.set(Some((slot, &session.rings[index])));
    }

    /// Writes a record of `header.words` words, of which `body` gives all but the first.
    ///
    /// It waits while the ring is full, and gives up only if the launcher is gone.
    #[inline(always)]
    pub fn write(&self, agent: &Agent, header: Header, body: impl FnOnce(&mut Words)) {
        let session = agent.session();
        self.slot(agent);
        let Some((slot, ring)) = self.slot.get().filter(|_| !self.writing.replace(true)) else {
            session.lost_calls.fetch_add(1, Relaxed);
            return;
        };
        compiler_fence(SeqCst);
        let start = slot.written.load(Relaxed);
        let end = start.wrapping_add(header.words.into());
        if fits(end, slot.read.load(Acquire)) || wait_for_room(session, slot, end) {
            let mut words = Words { ring, next: start };
            words.push(header.pack());
            body(&mut words);
            slot.written.store(end, Release);
            if start / BELL_WORDS != end / BELL_WORDS {
                ring_bell(session);
            }
        }
        compiler_fence(SeqCst);
        self.writing.set(false);
    }

    /// Writes a record that is not a call.
    pub fn note(&self, agent: &Agent, kind: u8, name: u32, body: &[u64]) {
        let header = Header {
            kind,
            words: 2 + body.len() as u16,
            signature: 0,
            name,
        };
        self.write(agent, header, |words| {
            words.push(crate::session::ticks());
            body.iter().for_each(|word| words.push(*word));
        });
    }
}

/// The rest of a record that is being written.
pub struct Words {
    ring: &'static [AtomicU64; RING_WORDS],
    next: u32,
}

impl Words {
    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.ring[self.next as usize % RING_WORDS].store(word, Relaxed);
        self.next = self.next.wrapping_add(1);
    }
}

#[inline]
fn fits(end: u32, read: u32) -> bool {
    end.wrapping_sub(read) as usize <= RING_WORDS
}

#[cold]
fn wait_for_room(session: &Session, slot: &Slot, end: u32) -> bool {
    while session.is_read() {
        slot.waiting.store(true, SeqCst);
        let read = slot.read.load(SeqCst);
        if fits(end, read) {
            return true;
        }
        ring_bell(session);
        linux::wait(&slot.read, read);
    }
    false
}

#[cold]
fn ring_bell(session: &Session) -> u32 {
    let rung = session.bell.fetch_add(1, Release).wrapping_add(1);
    linux::wake(&session.bell);
    rung
}
