//! All that depends on the processor: the stubs, the trampoline, thread storage, system calls.

use super::call::{Frame, enter, leave};
use super::thread::Thread;
use crate::calls::MAX_ARGUMENTS;
use core::arch::{asm, global_asm, naked_asm};
use core::mem::offset_of;

/// How many entry points can be redirected in one process.
pub const STUBS: usize = 4096;
const STUB_BYTES: usize = 16;

/// The stack as the trampoline hands it to [`enter`].
#[repr(C)]
pub struct Incoming {
    registers: [u64; 6],
    /// `rax`, `r10`, the vector arguments and padding.
    saved: [u64; 19],
    pub return_address: usize,
}

impl Incoming {
    /// The first arguments, counted in words over the registers and then the stack.
    ///
    /// # Safety
    /// `this` is what the trampoline passed.
    #[inline(always)]
    pub unsafe fn arguments(this: *const Self) -> [u64; MAX_ARGUMENTS] {
        // SAFETY: stack arguments follow the return address. If the call has fewer, these are the
        // last words of its callers' frames. Single reads are served from the recent stores.
        core::array::from_fn(|index| unsafe {
            match index.checked_sub(6) {
                None => (&raw const (*this).registers[index]).read_volatile(),
                Some(index) => this.add(1).cast::<u64>().add(index).read_volatile(),
            }
        })
    }
}

/// The address that programs call in place of entry `index`.
pub fn stub(index: usize) -> usize {
    stubs as *const () as usize + index * STUB_BYTES
}

/// The entry whose stub is at `address`.
pub fn stub_index(address: usize) -> Option<usize> {
    let index = address.checked_sub(stub(0))? / STUB_BYTES;
    (index < STUBS).then_some(index)
}

/// Whether a call that returns to `address` is the tail call of one that is being recorded.
pub fn is_in_trampoline(address: usize) -> bool {
    address == &raw const gpushim_trampoline_return as usize
}

unsafe extern "C" {
    safe static gpushim_trampoline_return: u8;
}

/// # Safety
/// Never called: only its stubs are, each as the function that it stands for.
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".set gpushim_stub_index, 0",
        ".rept {count}",
        "endbr64",
        ".byte 0x41, 0xbb", // mov r11d, the index
        ".long gpushim_stub_index",
        ".byte 0xe9", // jmp, in its long form
        ".long {trampoline} - . - 4",
        "int3",
        ".set gpushim_stub_index, gpushim_stub_index + 1",
        ".endr",
        count = const STUBS,
        trampoline = sym trampoline,
    )
}

/// Calls entry `r11` with the registers and the stack exactly as the program left them.
///
/// The return address moves to the call's [`Frame`] and the new `call` takes its place, so
/// arguments of any number and type stay where they are. `rbx` points to the frame meanwhile, and
/// the unwind rules say so: exceptions, cancellation and debuggers get through.
///
/// # Safety
/// Only stubs jump here.
#[unsafe(naked)]
unsafe extern "C" fn trampoline() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 200",
        ".cfi_def_cfa_offset 208",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx; mov [rsp + 24], rcx",
        "mov [rsp + 32], r8; mov [rsp + 40], r9; mov [rsp + 48], rax; mov [rsp + 56], r10",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups [rsp + 64 + 16 * \\n], xmm\\n",
        ".endr",
        "mov rdi, rsp",
        "mov esi, r11d",
        "call {enter}",
        "mov r11, rdx",
        "test rax, rax",
        "jz 2f",
        "mov [rax + {saved}], rbx",
        "mov rbx, rax",
        "2:", // Only moves from here to the next jump, which needs the flags.
        "mov rdi, [rsp]; mov rsi, [rsp + 8]; mov rdx, [rsp + 16]; mov rcx, [rsp + 24]",
        "mov r8, [rsp + 32]; mov r9, [rsp + 40]; mov rax, [rsp + 48]; mov r10, [rsp + 56]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups xmm\\n, [rsp + 64 + 16 * \\n]",
        ".endr",
        "lea rsp, [rsp + 200]",
        ".cfi_def_cfa_offset 8",
        "jnz 3f",
        "jmp r11",
        "3:",
        "add rsp, 8",
        // Unwinders tell frames apart by their CFA, so this one claims 8 bytes that it lacks.
        ".cfi_val_offset rsp, -8",
        ".cfi_escape 0x10, 16, 2, 0x73, {return_address}", // rip is at rbx + ...
        ".cfi_escape 0x10, 3, 2, 0x73, {saved}", // and so is rbx
        "call r11",
        ".globl gpushim_trampoline_return",
        ".hidden gpushim_trampoline_return",
        "gpushim_trampoline_return:",
        "sub rsp, 64",
        ".cfi_def_cfa_offset 72",
        "mov [rsp], rdx; movups [rsp + 16], xmm0; movups [rsp + 32], xmm1",
        "mov rdi, rbx",
        "mov rsi, rax",
        "mov rax, [rbx + {return_address}]",
        "mov [rsp + 56], rax",
        "mov rbx, [rbx + {saved}]",
        ".cfi_def_cfa_offset 64",
        ".cfi_restore rsp; .cfi_restore rbx; .cfi_offset rip, -8",
        "call {leave}",
        "mov rdx, [rsp]; movups xmm0, [rsp + 16]; movups xmm1, [rsp + 32]",
        "add rsp, 56",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        enter = sym enter,
        leave = sym leave,
        return_address = const offset_of!(Frame, return_address),
        saved = const offset_of!(Frame, saved_register),
    )
}

// Initial-exec storage: the general model would call the loader, and the loader `malloc`.
global_asm!(
    ".pushsection .tbss.gpushim_thread, \"awT\", @nobits",
    ".globl gpushim_thread",
    ".hidden gpushim_thread",
    ".balign 16",
    "gpushim_thread: .zero {size}",
    ".popsection",
    size = const size_of::<Thread>(),
);

/// The calling thread's state. It is not `Sync`, so the reference stays on the thread.
#[inline(always)]
pub fn thread() -> &'static Thread {
    let thread: *const Thread;
    // SAFETY: the storage is as large as a `Thread`, which is valid when zeroed.
    unsafe {
        asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + gpushim_thread@GOTTPOFF]",
            out(reg) thread,
            options(pure, readonly, nostack),
        );
        &*thread
    }
}

#[inline(always)]
pub fn prefetch_for_writing<T>(place: &T) {
    // SAFETY: it is only a hint.
    unsafe { asm!("prefetchw [{}]", in(reg) place, options(readonly, nostack, preserves_flags)) };
}

pub mod number {
    pub const OPEN: usize = 2;
    pub const CLOSE: usize = 3;
    pub const STAT: usize = 4;
    pub const MMAP: usize = 9;
    pub const MPROTECT: usize = 10;
    pub const PREAD: usize = 17;
    pub const MADVISE: usize = 28;
    pub const SHMAT: usize = 30;
    pub const SHMCTL: usize = 31;
    pub const GETPID: usize = 39;
    pub const EXECVE: usize = 59;
    pub const READLINK: usize = 89;
    pub const PRCTL: usize = 157;
    pub const GETTID: usize = 186;
    pub const FUTEX: usize = 202;
}

/// A system call's result; `None` if it failed.
///
/// # Safety
/// Whatever that call requires.
pub unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> Option<usize> {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: isize;
    // SAFETY: the caller vouches for the call; the kernel clobbers only `rcx` and `r11`.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    usize::try_from(result).ok()
}

// What compiled code expects of a C library. Unlike glibc's, these leave vector registers alone.
#[cfg(shared_object)]
global_asm!(
    ".irp name, memcpy, memset, memcmp, bcmp, strlen, rust_eh_personality",
    ".globl \\name; .hidden \\name",
    ".endr",
    "memcpy: mov rax, rdi; mov rcx, rdx; rep movsb; ret",
    "memset: mov r8, rdi; mov eax, esi; mov rcx, rdx; rep stosb; mov rax, r8; ret",
    "memcmp: bcmp: xor eax, eax",
    "2: test rdx, rdx; jz 3f; movzx eax, byte ptr [rdi]; movzx ecx, byte ptr [rsi]",
    "inc rdi; inc rsi; dec rdx; sub eax, ecx; jz 2b",
    "3: ret",
    "strlen: mov rax, -1",
    "2: inc rax; cmp byte ptr [rdi + rax], 0; jne 2b; ret",
    "rust_eh_personality: mov eax, 8; ret", // Go on unwinding.
);

#[cfg(shared_object)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it traps.
    unsafe { asm!("ud2", options(noreturn)) }
}
