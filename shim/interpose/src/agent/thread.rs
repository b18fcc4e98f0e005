//! A thread's state, and the writing end of its ring.

use super::call::Frame;
use super::x86_64::prefetch_for_writing;
use super::{Agent, linux};
use crate::record::Header;
use crate::session::{RING_WORDS, Session, Slot};
use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64, compiler_fence};

/// A thread looks how full its ring is only once in this many words.
const STRIDE: u32 = RING_WORDS as u32 / 8;
/// How far ahead of its writing a thread takes the ring's lines back from the reader's cache.
const PREFETCH_WORDS: usize = 64;

/// It is valid when zeroed.
pub struct Thread {
    /// The process in which `slot` was taken, which a forked child no longer is.
    process: Cell<u32>,
    slot: Cell<Option<(&'static Slot, &'static [AtomicU64; RING_WORDS])>>,
    /// Writing up to here needs no look at the reader.
    limit: Cell<u32>,
    /// Set while a record is written, for a signal handler to see.
    writing: Cell<bool>,
    /// An injected error that `hipGetLastError` has yet to give.
    pub last_error: Cell<i32>,
    /// The calls in progress, which nest when a driver calls back.
    pub frames: [Frame; 3],
}

impl Thread {
    /// Takes a slot, if this is the thread's first call in its process.
    #[inline]
    pub fn arrive(&self, agent: &Agent) {
        let process = agent.process_number();
        if self.process.get() != process {
            self.join(agent, process);
        }
    }

    /// Whether [`arrive`](Self::arrive) is certain to have nothing to do.
    #[inline]
    pub fn has_arrived(&self, agent: &Agent) -> bool {
        agent.known_process_number() == Some(self.process.get())
    }

    #[inline]
    pub fn set_current_call(&self, name: u32) {
        if let Some(slot) = self.slot() {
            slot.current_call.store(name, Relaxed);
        }
    }

    #[inline]
    pub fn slot(&self) -> Option<&'static Slot> {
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
                    ring_bell(session);
                    // Not on the bell: others that wait would ring it, and use up our patience.
                    linux::wait(&AtomicU32::new(0), 0);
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
        self.limit.set(slot.written.load(Relaxed));
        self.slot.set(Some((slot, &session.rings[index])));
    }

    /// Starts a record, if that takes no more than writing it.
    #[inline(always)]
    pub fn record_at_once(&self, header: Header) -> Option<Record<'_>> {
        let (slot, ring) = self.slot.get().filter(|_| !self.writing.get())?;
        self.writing.set(true);
        compiler_fence(SeqCst);
        let next = slot.written.load(Relaxed);
        let mut record = Record {
            thread: self,
            slot,
            ring,
            next,
        };
        (self.limit.get().wrapping_sub(next) >= header.words.into()).then_some(())?;
        record.push(header.pack());
        Some(record)
    }

    /// Starts a record. It waits while the ring is full, and gives up if the launcher is gone.
    #[inline]
    pub fn record(&self, agent: &Agent, header: Header) -> Option<Record<'_>> {
        self.record_at_once(header).or_else(|| {
            let Some(slot) = self.slot().filter(|_| !self.writing.get()) else {
                agent.session().lost_calls.fetch_add(1, Relaxed);
                return None;
            };
            let end = slot.written.load(Relaxed).wrapping_add(header.words.into());
            self.raise_limit(agent.session(), slot, end)
                .then(|| self.record_at_once(header))?
        })
    }

    /// Waits until there is room for `end` and a stride more; `false` if the launcher is gone.
    ///
    /// The launcher comes by itself while records flow. Waking it costs more than many calls do.
    #[cold]
    fn raise_limit(&self, session: &Session, slot: &Slot, end: u32) -> bool {
        let limit = end.wrapping_add(STRIDE);
        let needed = |read: u32| limit.wrapping_sub(read) as usize;
        while session.is_read() {
            let read = slot.read.load(Acquire);
            if needed(read) > RING_WORDS / 2 {
                ring_bell(session);
            }
            if needed(read) <= RING_WORDS {
                self.limit.set(limit);
                return true;
            }
            slot.waiting.store(true, SeqCst);
            linux::wait(&slot.read, read);
        }
        false
    }

    /// Writes a record that is not a call.
    pub fn note(&self, agent: &Agent, kind: u8, name: u32, body: &[u64]) {
        let header = Header {
            kind,
            words: 2 + body.len() as u16,
            signature: 0,
            name,
        };
        if let Some(mut record) = self.record(agent, header) {
            record.push(crate::session::ticks());
            body.iter().for_each(|word| record.push(*word));
        }
    }
}

/// A record that needs the rest of its header's words. The launcher sees it once it is dropped.
pub struct Record<'a> {
    thread: &'a Thread,
    slot: &'static Slot,
    ring: &'static [AtomicU64; RING_WORDS],
    next: u32,
}

impl Record<'_> {
    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.ring[self.next as usize % RING_WORDS].store(word, Relaxed);
        self.next = self.next.wrapping_add(1);
    }
}

impl Drop for Record<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.slot.written.store(self.next, Release);
        // A record is at most two cache lines.
        for ahead in [PREFETCH_WORDS, PREFETCH_WORDS + 8] {
            prefetch_for_writing(&self.ring[(self.next as usize + ahead) % RING_WORDS]);
        }
        compiler_fence(SeqCst);
        self.thread.writing.set(false);
    }
}

#[cold]
fn ring_bell(session: &Session) {
    session.bell.fetch_add(1, Release);
    linux::wake(&session.bell);
}
