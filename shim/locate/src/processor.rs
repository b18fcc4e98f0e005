//! What depends on the processor.

/// The names and numbers by which files for one processor are known.
pub(crate) struct Processor {
    /// ELF's `e_machine`; `None` accepts any.
    pub elf_machine: Option<u16>,
    /// Debian's library folder under a prefix.
    pub multiarch_folder: &'static str,
    /// The CUDA toolkit's folder for this processor.
    pub cuda_target: &'static str,
    /// The instruction that makes 34, a stub driver's only answer, a function's result.
    pub return_stub_code: &'static [u8],
}

pub(crate) const THIS: Processor = if cfg!(target_arch = "aarch64") {
    Processor {
        elf_machine: Some(object::elf::EM_AARCH64),
        multiarch_folder: "lib/aarch64-linux-gnu",
        cuda_target: "targets/sbsa-linux",
        return_stub_code: &[0x40, 0x04, 0x80, 0x52],
    }
} else {
    Processor {
        elf_machine: if cfg!(target_arch = "x86_64") {
            Some(object::elf::EM_X86_64)
        } else {
            None
        },
        multiarch_folder: "lib/x86_64-linux-gnu",
        cuda_target: "targets/x86_64-linux",
        return_stub_code: &[0xb8, 0x22, 0, 0, 0],
    }
};
