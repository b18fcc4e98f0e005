//! Empties the rings, and turns their records into events in the order of time.
//!
//! A traced program can scribble over the session, so nothing in it is trusted.

use crate::event::{Call, Event, Kind, Origin};
use crate::linux;
use crate::names::Names;
use gpushim_interpose::calls::{self, Signature};
use gpushim_interpose::record::{Header, kind};
use gpushim_interpose::session::{RING_WORDS, SLOTS, Session, Slot, Texts, ticks};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

/// How often the slots of threads that have ended are freed.
const SWEEP: Duration = Duration::from_millis(250);

/// Turns the processor's ticks into nanoseconds since the session began.
pub struct Clock {
    start: u64,
    /// Nanoseconds a tick, times 2^32.
    scale: u64,
}

impl Clock {
    pub fn measure() -> Self {
        // The tightest of a few readings is the one that nothing interrupted.
        let read = || {
            let readings = (0..8).map(|_| (ticks(), Instant::now(), ticks()));
            let best = readings.min_by_key(|(before, _, after)| after.wrapping_sub(*before));
            best.map_or((0, Instant::now()), |(before, instant, _)| {
                (before, instant)
            })
        };
        let (start, began) = read();
        std::thread::sleep(Duration::from_millis(2));
        let (end, ended) = read();
        let scale =
            ((ended - began).as_nanos() << 32) / u128::from(end.saturating_sub(start).max(1));
        Self {
            start,
            scale: (scale as u64).max(1),
        }
    }

    pub fn ticks_per_second(&self) -> u64 {
        (1_000_000_000 << 32) / self.scale
    }

    fn nanoseconds(&self, ticks: u64) -> u64 {
        ((u128::from(ticks.saturating_sub(self.start)) * u128::from(self.scale)) >> 32) as u64
    }
}

pub struct Reader<'a> {
    pub session: &'a Session,
    pub names: Names<'a>,
    /// Some records made no sense, and were skipped.
    pub found_damage: bool,
    /// The processes that outlived the command.
    pub survivors: BTreeSet<u32>,
    clock: Clock,
    signatures: Vec<&'static Signature>,
    origins: Vec<Option<Origin>>,
    swept: Instant,
    /// This round's records, and for each its time, slot and offset.
    words: Vec<u64>,
    order: Vec<(u64, u32, u32)>,
}

impl<'a> Reader<'a> {
    pub fn new(session: &'a Session, clock: Clock) -> Self {
        Self {
            session,
            names: Names::new(&session.texts),
            found_damage: false,
            survivors: BTreeSet::new(),
            clock,
            signatures: calls::signatures().collect(),
            origins: vec![None; SLOTS],
            swept: Instant::now(),
            words: Vec::new(),
            order: Vec::new(),
        }
    }

    pub fn now(&self) -> u64 {
        self.clock.nanoseconds(ticks())
    }

    /// How long to sleep: so briefly while records flow that no thread has to wake the reader.
    pub fn pause(&self) -> Duration {
        match self.words.len() {
            0 => Duration::from_millis(20),
            1..2048 => Duration::from_millis(1),
            _ => Duration::from_micros(200),
        }
    }

    /// Hands on everything that has been written so far.
    pub fn read(&mut self, is_last: bool, mut visit: impl FnMut(&Event, &Names)) {
        let session = self.session;
        let sweeps =
            is_last || session.slots_wanted.swap(false, Relaxed) || self.swept.elapsed() > SWEEP;
        let mut leaving = Vec::new();
        self.words.clear();
        self.order.clear();
        let slots = session.slots.iter().enumerate();
        for (index, slot) in slots.take(session.slots_used.load(Acquire) as usize) {
            let Some(origin) = origin(slot) else { continue };
            if self.origins[index].replace(origin).is_none() {
                visit(
                    &Event {
                        origin,
                        time: self.now(),
                        name: 0,
                        kind: Kind::Joined,
                    },
                    &self.names,
                );
            }
            // It is asked first, so that all that an ended thread wrote is taken below.
            let is_known = slot.same_namespace.load(Relaxed);
            if sweeps && is_known && linux::thread_has_ended(origin.pid, origin.tid) {
                leaving.push((index, origin));
            } else if is_last && is_known {
                self.survivors.insert(origin.pid);
            }
            self.take(index, slot);
        }
        if sweeps {
            self.swept = Instant::now();
        }

        self.order.sort_by_key(|(time, ..)| *time);
        for &(_, index, offset) in &self.order {
            let origin = self.origins[index as usize];
            let decoded = origin
                .and_then(|origin| self.decode(origin, &self.words[offset as usize..], &mut visit));
            self.found_damage |= decoded.is_none();
        }

        for (index, origin) in leaving {
            let slot = &session.slots[index];
            if let name @ 1.. = slot.current_call.swap(0, Relaxed) {
                visit(
                    &Event {
                        origin,
                        time: self.now(),
                        name,
                        kind: Kind::Unfinished,
                    },
                    &self.names,
                );
            }
            self.origins[index] = None;
            slot.process.store(0, Relaxed);
            slot.taken.store(false, Release);
        }
    }

    /// Copies a ring's records out, so that its thread can go on at once.
    fn take(&mut self, index: usize, slot: &Slot) {
        let (read, written) = (slot.read.load(Relaxed), slot.written.load(Acquire));
        if read == written {
            return;
        }
        let count = (written.wrapping_sub(read) as usize).min(RING_WORDS);
        let (wrapped, first) = self.session.rings[index].split_at(read as usize % RING_WORDS);
        let mut offset = self.words.len();
        for part in [first, wrapped] {
            let left = count - (self.words.len() - offset);
            self.words
                .extend(part.iter().take(left).map(|word| word.load(Relaxed)));
        }
        slot.read.store(written, SeqCst);
        if slot.waiting.swap(false, SeqCst) {
            linux::wake(&slot.read);
        }
        // A thread's own records keep their order, though a note is stamped later than its call.
        let mut latest = 0;
        while let Some(&[header, time]) = self.words[offset..].first_chunk() {
            let length = usize::from(Header::unpack(header).words);
            if !(2..=self.words.len() - offset).contains(&length) {
                self.found_damage = true;
                break;
            }
            latest = time.max(latest);
            self.order.push((latest, index as u32, offset as u32));
            offset += length;
        }
    }

    fn decode(
        &self,
        origin: Origin,
        words: &[u64],
        visit: &mut impl FnMut(&Event, &Names),
    ) -> Option<()> {
        let header = Header::unpack(words[0]);
        let image: Vec<u8>;
        let kind = match (header.kind, &words[2..header.words.into()]) {
            (kind::CALL | kind::INJECTED, &[start, outcome, ref values @ ..]) => Kind::Call(Call {
                start: self.clock.nanoseconds(start.min(words[1])),
                code: outcome as i32,
                code_name: (outcome >> 32) as u32,
                injected: header.kind == kind::INJECTED,
                signature: self.signatures.get(usize::from(header.signature))?,
                values,
            }),
            (kind::ALLOCATED, &[key, bytes, total]) => Kind::Allocated { key, bytes, total },
            (kind::FREED | kind::DISCARDED, &[key, bytes, total]) => Kind::Freed {
                key,
                bytes,
                total,
                by_program: header.kind == kind::FREED,
            },
            (kind::RAN, &[start, length, context, stream, tid]) => {
                let start = self.clock.nanoseconds(start);
                Kind::Ran {
                    start,
                    length,
                    context,
                    stream,
                    tid: tid as u32,
                }
            }
            (kind::IMAGE, &[length, ref packed @ ..]) => {
                image = packed.iter().flat_map(|word| word.to_le_bytes()).collect();
                Kind::Image(image.get(..length as usize)?)
            }
            _ => return None,
        };
        let name = Some(header.name).filter(|name| *name <= Texts::CAPACITY)?;
        let time = self.clock.nanoseconds(words[1]);
        visit(
            &Event {
                origin,
                time,
                name,
                kind,
            },
            &self.names,
        );
        Some(())
    }
}

fn origin(slot: &Slot) -> Option<Origin> {
    let process = slot.process.load(Acquire);
    (process != 0).then(|| Origin {
        process,
        pid: slot.pid.load(Relaxed),
        tid: slot.tid.load(Relaxed),
        program: slot.program.load(Relaxed),
        thread: slot.thread.load(Relaxed),
    })
}
