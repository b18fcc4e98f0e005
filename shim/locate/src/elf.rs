//! Looks at a library without loading it: a bad one can end the process, and a stub stays.

use crate::machine::{file_name, resolved};
use crate::processor::THIS;
use object::elf::{ET_DYN, FileHeader64, PT_LOAD};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{NativeEndian, Object, ObjectSection, ObjectSymbol};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A real driver is tens of megabytes, and the toolkit's stub under a tenth of one.
const LARGEST_STUB: u64 = 512 << 10;
const STUB: &str = "is the toolkit's stub, which is only for linking; keep it off the library path";

/// Says why the file should not be handed to the loader.
pub(crate) fn check_library(path: &Path) -> Result<(), String> {
    let unreadable = |error| format!("cannot be read: {error}");
    let length = path.metadata().map_err(unreadable)?.len();
    if length == 0 {
        return Err(
            "is empty, as a container's leftover mount point is; delete or reinstall it".into(),
        );
    }
    let wanted = if length <= LARGEST_STUB { length } else { 4096 };
    let mut start = Vec::with_capacity(wanted as usize);
    File::open(path)
        .and_then(|file| file.take(wanted).read_to_end(&mut start))
        .map_err(unreadable)?;
    check_headers(&start, length)?;
    let in_stubs = resolved(path)
        .parent()
        .is_some_and(|folder| file_name(folder) == "stubs");
    if in_stubs || answers_only_stub(&start) == Some(true) {
        return Err(STUB.into());
    }
    Ok(())
}

pub(crate) fn is_stub(path: &Path) -> bool {
    check_library(path).is_err_and(|reason| reason == STUB)
}

fn check_headers(start: &[u8], length: u64) -> Result<(), &'static str> {
    const CUT_SHORT: &str = "is cut short; reinstall it";
    const FOREIGN: &str = "is built for another processor; install the build for this one";
    const NO_LIBRARY: &str = "is not a shared library; reinstall it";
    match start.strip_prefix(b"\x7fELF") {
        None => return Err(NO_LIBRARY),
        Some([object::elf::ELFCLASS32, ..]) => return Err(FOREIGN),
        Some(_) => {}
    }
    let header = FileHeader64::<NativeEndian>::parse(start).map_err(|_| CUT_SHORT)?;
    let endian = header.endian().map_err(|_| FOREIGN)?;
    if THIS
        .elf_machine
        .is_some_and(|machine| machine != header.e_machine(endian))
    {
        return Err(FOREIGN);
    }
    if header.e_type(endian) != ET_DYN {
        return Err(NO_LIBRARY);
    }
    // The loader maps segments unchecked, and touching a missing page raises SIGBUS.
    let past_the_end = |offset: u64, size: u64| offset.saturating_add(size) > length;
    let cut = match header.program_headers(endian, start) {
        Ok(segments) => segments.iter().any(|segment| {
            segment.p_type(endian) == PT_LOAD
                && past_the_end(segment.p_offset(endian), segment.p_filesz(endian))
        }),
        // patchelf may move the table to the end of the file.
        Err(_) => {
            let size = u64::from(header.e_phnum(endian)) * u64::from(header.e_phentsize(endian));
            past_the_end(header.e_phoff(endian), size)
        }
    };
    if cut { Err(CUT_SHORT) } else { Ok(()) }
}

/// Whether `cuInit` does no more than return 34. This knows a stub that was copied elsewhere.
fn answers_only_stub(file: &[u8]) -> Option<bool> {
    let elf = ElfFile64::<NativeEndian>::parse(file).ok()?;
    let init = elf
        .dynamic_symbols()
        .find(|symbol| symbol.name() == Ok("cuInit"))?;
    let section = elf.section_by_index(init.section_index()?).ok()?;
    let code = section.data_range(init.address(), init.size()).ok()??;
    let answer = THIS.return_stub_code;
    Some(code.len() <= 24 && code.windows(answer.len()).any(|window| window == answer))
}
