//! All that depends on the processor's architecture.

/// The architecture, as targets and devices name it.
pub const ARCH: &str = std::env::consts::ARCH;

/// The architecture that an ELF header's `e_machine` stands for.
pub fn arch_of_machine(machine: u16) -> &'static str {
    match machine {
        libc::EM_X86_64 => "x86_64",
        libc::EM_AARCH64 => "aarch64",
        _ => "another processor",
    }
}

/// The product name. It comes from the processor itself, since reading `/proc/cpuinfo` can take
/// longer than all the rest of start-up.
#[cfg(target_arch = "x86_64")]
pub fn name() -> String {
    let bytes: Vec<u8> = (0x8000_0002..=0x8000_0004)
        .map(std::arch::x86_64::__cpuid)
        .flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx])
        .flat_map(u32::to_le_bytes)
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}

/// The product name.
#[cfg(not(target_arch = "x86_64"))]
pub fn name() -> String {
    format!("{ARCH} processor")
}
