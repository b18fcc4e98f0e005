//! What happens before and after each call.

use super::arguments::Arguments;
use super::entry::{Entry, Vendor};
use super::thread::Thread;
use super::x86_64::{self, Incoming};
use super::{Agent, images, kernels, memory, resolve, timing};
use crate::calls::{self, Effect, Role, Source};
use crate::record::{UNKNOWN, kind, outcome};
use crate::session::ticks;
use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

/// A call in progress.
#[repr(C)]
pub struct Frame {
    pub return_address: Cell<usize>,
    pub saved_register: Cell<usize>,
    /// Where the call's arguments are on the stack; 0 while the frame is unused.
    stack: Cell<usize>,
    entry: Cell<Option<&'static Entry>>,
    start: Cell<u64>,
    /// The code that the call is failed with; 0 at all other times.
    injected: Cell<i32>,
    /// The timer that runs around a launch.
    timer: Cell<Option<timing::Started>>,
    /// The memory that the call is about to take or give up.
    memory: Cell<memory::Change>,
    arguments: Arguments,
}

/// A call, for the code that follows its effect.
pub struct Call<'a> {
    pub agent: &'static Agent,
    pub thread: &'a Thread,
    pub entry: &'static Entry,
    pub arguments: &'a Arguments,
}

impl Call<'_> {
    /// The field with this role.
    ///
    /// # Safety
    /// It takes no pointer to reach, or the call has succeeded, or the driver would follow that
    /// pointer too.
    pub unsafe fn field(&self, role: Role) -> Option<u64> {
        // SAFETY: the caller vouches for it.
        unsafe { self.arguments.field(self.entry, role) }
    }

    /// The field with this role, if it takes no pointer to reach.
    pub fn argument(&self, role: Role) -> Option<u64> {
        Some(self.arguments.direct(self.entry.signature.source(role)?))
            .filter(|value| *value != UNKNOWN)
    }

    /// The string with this role.
    ///
    /// # Safety
    /// The driver has read it.
    pub unsafe fn text(&self, role: Role) -> Option<&CStr> {
        let Source::Text(index) = self.entry.signature.source(role)? else {
            return None;
        };
        // SAFETY: the caller vouches for it, if it is not null.
        unsafe {
            Some(CStr::from_ptr(
                (self.arguments.word(index) as *const c_char).as_ref()?,
            ))
        }
    }
}

/// Where the trampoline goes, and the frame to come back to, if it is to come back.
#[repr(C)]
pub struct Route(Option<&'static Frame>, usize);

/// Stands in for the driver when a call is failed; [`leave`] sets the result.
extern "C" fn skip() {}

/// Starts the record of a call.
///
/// Most calls are plain, and come from a thread that has called before and is in no other call.
/// They take a path that calls nothing, here and in [`leave`].
///
/// # Safety
/// Only the trampoline calls it, for the stub with this index.
pub unsafe extern "C" fn enter(incoming: *const Incoming, index: u32) -> Route {
    let found = Agent::get().and_then(|agent| Some((agent, agent.entries.get(index as usize)?)));
    // Only a pointer into a library that was unloaded leads here, and it crashes as it would have.
    let Some((agent, entry)) = found else {
        return Route(None, 0);
    };
    let thread = x86_64::thread();
    let [frame, ..] = &thread.frames;
    // SAFETY: the trampoline passes its own stack.
    unsafe {
        let is_usual = entry.is_plain && frame.stack.get() == 0 && thread.has_arrived(agent);
        if !is_usual || agent.entries.may_be_inside((*incoming).return_address) {
            return enter_any(incoming, agent, entry);
        }
        frame.open(thread, entry, incoming);
    }
    frame.start.set(start_time(entry));
    Route(Some(frame), entry.target)
}

/// # Safety
/// `incoming` is what the trampoline passed for this entry.
#[inline(never)]
unsafe extern "C" fn enter_any(
    incoming: *const Incoming,
    agent: &'static Agent,
    entry: &'static Entry,
) -> Route {
    // SAFETY: the caller vouches for it.
    let caller = unsafe { (*incoming).return_address };
    if agent.entries.is_inside(entry.library, caller) || x86_64::is_in_trampoline(caller) {
        return Route(None, entry.target);
    }
    let thread = x86_64::thread();
    thread.arrive(agent);
    let Some(frame) = free_frame(thread, incoming as usize) else {
        agent.session().lost_calls.fetch_add(1, Relaxed);
        return Route(None, entry.target);
    };
    let arguments = &frame.arguments;
    // SAFETY: the arguments are the program's, for this entry.
    unsafe {
        frame.open(thread, entry, incoming);
        prepare(
            &Call {
                agent,
                thread,
                entry,
                arguments,
            },
            frame,
        );
    }
    let target = match frame.injected.get() {
        0 => entry.target,
        _ => skip as *const () as usize,
    };
    frame.start.set(start_time(entry));
    Route(Some(frame), target)
}

#[inline(always)]
fn start_time(entry: &Entry) -> u64 {
    match entry.signature.effect {
        Effect::Glance => UNKNOWN,
        _ => ticks(),
    }
}

/// An exception or `longjmp` out of a call leaves its frame taken. Such a frame lies at or below
/// the stack's present end. Below it, so may a live one on another stack: that is a last resort.
fn free_frame(thread: &'static Thread, stack: usize) -> Option<&'static Frame> {
    let frames = || thread.frames.iter();
    (frames().find(|frame| [0, stack].contains(&frame.stack.get())))
        .or_else(|| frames().find(|frame| frame.stack.get() < stack))
}

impl Frame {
    /// # Safety
    /// `incoming` is what the trampoline passed for this entry.
    #[inline(always)]
    unsafe fn open(&self, thread: &Thread, entry: &'static Entry, incoming: *const Incoming) {
        self.stack.set(incoming as usize);
        compiler_fence(SeqCst);
        self.entry.set(Some(entry));
        thread.set_current_call(entry.name);
        // SAFETY: the caller vouches for it.
        unsafe {
            self.return_address.set((*incoming).return_address);
            if !entry.signature.fields.is_empty() {
                self.arguments.keep(incoming);
            }
        }
    }

    #[inline(always)]
    fn close(&self, thread: &Thread) {
        thread.set_current_call(0);
        compiler_fence(SeqCst);
        self.stack.set(0);
    }
}

/// # Safety
/// The program is about to make this call.
unsafe fn prepare(call: &Call, frame: &Frame) {
    let fault = (call.entry.faults != 0).then(|| fault(call)).flatten();
    if let Some(code) = fault {
        return frame.injected.set(code);
    }
    // SAFETY: the caller vouches for it.
    unsafe {
        match call.entry.signature.effect {
            Effect::Allocate | Effect::AllocateManaged => match memory::before_allocation(call) {
                Some(change) => frame.memory.set(change),
                None => frame.injected.set(call.entry.library.out_of_memory()),
            },
            Effect::Free => frame.memory.set(memory::before_free(call)),
            Effect::Launch | Effect::LaunchGraph => frame.timer.set(timing::start(call)),
            Effect::ReleaseContext | Effect::DestroyContext => {
                let change = memory::before_context_ends(call);
                timing::collect(call, change.context());
                frame.memory.set(change);
            }
            _ => {}
        }
    }
}

/// Counts the call, and gives the code of the fault whose turn it is.
fn fault(call: &Call) -> Option<i32> {
    let session = call.agent.session();
    let faults = session.settings.faults.iter();
    let mut code = None;
    for (index, (fault, calls)) in faults.zip(&call.agent.process.calls).enumerate() {
        if call.entry.faults >> index & 1 == 1
            && calls.fetch_add(1, Relaxed) + 1 == fault.nth.load(Relaxed)
        {
            session.faults_reached.fetch_or(1 << index, Relaxed);
            code = Some(fault.code.load(Relaxed));
        }
    }
    code.filter(|_| call.entry.has_status)
}

/// Records the call, and gives what it returns.
///
/// # Safety
/// Only the trampoline calls it, with the frame from [`enter`] and what the call returned.
pub unsafe extern "C" fn leave(frame: &'static Frame, result: u64) -> u64 {
    let end = ticks();
    // SAFETY: the caller vouches for it.
    unsafe {
        match leave_plain(frame, result, end) {
            Some(()) => result,
            None => leave_any(frame, result, end),
        }
    }
}

/// Does nothing unless the call is plain and has succeeded.
///
/// # Safety
/// As for [`leave`].
#[inline(always)]
unsafe fn leave_plain(frame: &Frame, result: u64, end: u64) -> Option<()> {
    let entry = frame
        .entry
        .get()
        .filter(|entry| entry.is_plain && result as i32 == 0)?;
    let (thread, arguments) = (x86_64::thread(), &frame.arguments);
    let (kernel, fields) = match entry.signature.fields {
        [(Role::Kernel, source), rest @ ..] => (
            Some(Agent::get()?.kernels.known(arguments.direct(*source))?),
            rest,
        ),
        fields => (None, fields),
    };
    let mut record = thread.record_at_once(entry.header(kind::CALL))?;
    record.push(end);
    record.push(frame.start.get());
    record.push(0);
    kernel.into_iter().for_each(|name| record.push(name.into()));
    for &(role, source) in fields {
        // SAFETY: the call has succeeded.
        record.push(entry.normalize(role, unsafe { arguments.read(source) }));
    }
    drop(record);
    frame.close(thread);
    Some(())
}

/// # Safety
/// As for [`leave`].
#[inline(never)]
unsafe extern "C" fn leave_any(frame: &'static Frame, mut result: u64, end: u64) -> u64 {
    let Some((agent, entry)) = Agent::get().zip(frame.entry.get()) else {
        return result;
    };
    let (thread, arguments) = (x86_64::thread(), &frame.arguments);
    let call = Call {
        agent,
        thread,
        entry,
        arguments,
    };
    let injected = frame.injected.take();
    if injected != 0 {
        result = entry.library.failure(injected);
        if entry.library.vendor() == Vendor::Hip {
            thread.last_error.set(injected);
        }
    }
    // SAFETY: the call has returned this, and its arguments are as valid as they were.
    unsafe {
        let mut code = if entry.has_status {
            entry.library.code(result)
        } else {
            0
        };
        if injected == 0 {
            if let Some(error) = last_error(&call) {
                (code, result) = (error, error as u64);
            }
            finish(&call, frame, code == 0);
        }
        record(&call, [end, frame.start.get()], code, injected != 0);
    }
    frame.close(thread);
    result
}

/// HIP never saw an injected error, yet programs ask it for their last one.
fn last_error(call: &Call) -> Option<i32> {
    let error = match call.entry.signature.effect {
        Effect::TakeError => call.thread.last_error.take(),
        Effect::PeekError => call.thread.last_error.get(),
        _ => 0,
    };
    (error != 0).then_some(error)
}

/// # Safety
/// The driver has just returned from this call.
unsafe fn finish(call: &Call, frame: &Frame, succeeded: bool) {
    // SAFETY: each step follows pointers only if the call succeeded.
    unsafe {
        match call.entry.signature.effect {
            Effect::Allocate | Effect::AllocateManaged => {
                memory::after_allocation(call, frame.memory.get(), succeeded);
            }
            Effect::Free => memory::after_free(call, frame.memory.get(), succeeded),
            Effect::Launch | Effect::LaunchGraph => {
                if let Some(timer) = frame.timer.get() {
                    timing::stop(call, timer, succeeded);
                }
            }
            Effect::EndCapture => _ = call.entry.library.driver.captures.fetch_sub(1, Relaxed),
            _ if !succeeded => {}
            Effect::BeginCapture => _ = call.entry.library.driver.captures.fetch_add(1, Relaxed),
            Effect::Retain => memory::retain(call),
            Effect::Map => memory::map(call),
            Effect::Unmap => memory::unmap(call),
            Effect::ReportMemory => memory::report(call),
            Effect::RetainContext => memory::retain_context(call),
            Effect::ReleaseContext | Effect::DestroyContext => {
                memory::after_context_ends(call, frame.memory.get());
            }
            Effect::Wait => timing::collect(call, None),
            // A copy without a stream waits for earlier work.
            Effect::Copy if call.argument(Role::Stream).is_none() => timing::collect(call, None),
            Effect::Load => images::save(call),
            Effect::Unload => {
                call.agent.kernels.distrust();
                timing::collect(call, None);
            }
            Effect::NameKernel => kernels::learn(call),
            Effect::Resolve => _ = resolve::intercept(call.agent, call.entry, call.arguments),
            _ => {}
        }
    }
}

/// # Safety
/// The call has just ended with `code`.
unsafe fn record(call: &Call, [end, start]: [u64; 2], code: i32, injected: bool) {
    const FILE_NOT_FOUND: i32 = 301;
    const NOT_FOUND: i32 = 500;
    let Call {
        agent,
        entry,
        arguments,
        ..
    } = *call;
    let has_failed = injected || calls::is_error(code);
    let error_name = if has_failed {
        entry.library.error_name(agent, code)
    } else {
        0
    };
    let header = entry.header(if injected { kind::INJECTED } else { kind::CALL });
    let Some(mut record) = call.thread.record(agent, header) else {
        return;
    };
    [end, start, outcome(code, error_name)]
        .into_iter()
        .for_each(|word| record.push(word));
    // A pointer is followed only if the answer shows that the driver followed it.
    let read_texts = matches!(code, 0 | FILE_NOT_FOUND | NOT_FOUND) && !injected;
    for &(role, source) in entry.signature.fields {
        // SAFETY: as above.
        record.push(unsafe {
            let value = if code == 0 {
                arguments.read(source)
            } else {
                arguments.direct(source)
            };
            match role {
                Role::Kernel => kernels::name(call, value, code == 0).into(),
                Role::Name | Role::Path if read_texts => {
                    (call.text(role)).map_or(UNKNOWN, |text| agent.intern(text.to_bytes()).into())
                }
                _ => entry.normalize(role, value),
            }
        });
    }
}
