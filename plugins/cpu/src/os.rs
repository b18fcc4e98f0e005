//! All that depends on the operating system: memory, `fork`, and loading code from bytes.

use libloading::Library;
use std::error::Error;
use std::ffi::c_void;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const ALIGNMENT: usize = 256;
const HUGE_PAGE: usize = 2 << 20;

/// Bytes of physical memory.
pub fn total_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let [pages, page_bytes] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    (pages.max(0) * page_bytes.max(0)) as u64
}

/// Bytes that can be allocated without swapping.
pub fn available_memory() -> io::Result<u64> {
    std::fs::read_to_string("/proc/meminfo")?
        .lines()
        .find_map(|line| line.strip_prefix("MemAvailable:")?.strip_suffix("kB"))
        .and_then(|kibibytes| kibibytes.trim().parse::<u64>().ok())
        .map(|kibibytes| kibibytes * 1024)
        .ok_or_else(|| io::Error::other("/proc/meminfo has no MemAvailable"))
}

/// Zeroed memory, aligned to 256. Large blocks take no pages until they are touched.
pub fn allocate(bytes: usize) -> Option<*mut u8> {
    // Linux may promise more than it has, and kill the process later.
    if bytes > HUGE_PAGE && bytes as u64 > total_memory() {
        return None;
    }
    // SAFETY: `calloc` aligns to at least a pointer, so the padding before `address` has room for
    // one, and `bytes` fit after it. The advice covers whole pages inside those bytes.
    unsafe {
        let block = libc::calloc(1, bytes.checked_add(ALIGNMENT)?).cast::<u8>();
        if block.is_null() {
            return None;
        }
        let address = block.add(ALIGNMENT - block.addr() % ALIGNMENT);
        address.cast::<*mut u8>().sub(1).write(block);
        if bytes >= 2 * HUGE_PAGE {
            let skipped = address.align_offset(HUGE_PAGE);
            let length = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            libc::madvise(address.add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
        Some(address)
    }
}

/// Frees what [`allocate`] gave.
///
/// # Safety
/// `address` came from `allocate` and is not used again.
pub unsafe fn free(address: *mut u8) {
    // SAFETY: `allocate` left the block's start just before the address.
    unsafe { libc::free(address.cast::<*mut c_void>().sub(1).read()) }
}

/// Gives back a mapping.
///
/// # Safety
/// The range is a whole mapping that is not used again.
pub unsafe fn unmap(base: *mut c_void, bytes: usize) {
    // SAFETY: the caller vouches for the range.
    unsafe { libc::munmap(base, bytes) };
}

/// Has `handler` run in the child of every later `fork`.
///
/// # Safety
/// `handler` does only what a signal handler may.
pub unsafe fn after_fork(handler: unsafe extern "C" fn()) {
    // SAFETY: the caller vouches for the handler.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The machine of a 64-bit ELF shared object; `None` for anything else, or for one that was cut
/// short, on which the dynamic loader would crash.
pub fn machine_of_library(bytes: &[u8]) -> Option<u16> {
    /// # Safety
    /// Any bytes are a valid `T`.
    unsafe fn read<T>(bytes: &[u8], offset: u64) -> Option<T> {
        let bytes = bytes.get(offset as usize..)?.get(..size_of::<T>())?;
        // SAFETY: there are enough bytes, and the caller vouches for the type.
        Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }
    // SAFETY: ELF headers hold only integers.
    let header: libc::Elf64_Ehdr = unsafe { read(bytes, 0) }?;
    if !header.e_ident.starts_with(b"\x7fELF\x02\x01") || header.e_type != libc::ET_DYN {
        return None;
    }
    for index in 0..u64::from(header.e_phnum) {
        let offset = (header.e_phoff).checked_add(index * u64::from(header.e_phentsize))?;
        // SAFETY: as above.
        let segment: libc::Elf64_Phdr = unsafe { read(bytes, offset) }?;
        if segment.p_offset.checked_add(segment.p_filesz)? > bytes.len() as u64 {
            return None;
        }
    }
    Some(header.e_machine)
}

/// Loads a fresh copy of a shared object. The error lists each way that was tried.
///
/// # Safety
/// The object's initialisers are safe to run.
pub unsafe fn load_library(bytes: &[u8]) -> Result<Library, String> {
    // SAFETY: the caller vouches for the object.
    let mut failures = match unsafe { load_from_memory(bytes) } {
        Ok(library) => return Ok(library),
        Err(error) => format!("from memory: {error}"),
    };
    let runtime_folder = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    let folders = [std::env::temp_dir(), "/dev/shm".into(), "/var/tmp".into()];
    for folder in folders.into_iter().chain(runtime_folder) {
        // SAFETY: as above.
        match unsafe { load_from_folder(bytes, &folder) } {
            Ok(library) => return Ok(library),
            Err(error) => failures += &format!("; from {}: {error}", folder.display()),
        }
    }
    Err(failures)
}

/// Needs no folder that is writable or allows execution.
///
/// # Safety
/// As for [`load_library`].
unsafe fn load_from_memory(bytes: &[u8]) -> io::Result<Library> {
    // Kernels before 6.3 refuse MFD_EXEC; later ones may need it.
    let descriptor = [libc::MFD_CLOEXEC | libc::MFD_EXEC, libc::MFD_CLOEXEC]
        .into_iter()
        // SAFETY: the name is a C string.
        .map(|flags| unsafe { libc::memfd_create(c"gpushim-kernels".as_ptr(), flags) })
        .find(|&descriptor| descriptor >= 0)
        .ok_or_else(io::Error::last_os_error)?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(bytes)?;
    // `dlopen` answers a path that it has seen with the earlier library, and descriptors are
    // reused. So the path spells out the file's inode in steps that lead nowhere.
    let inode = file.metadata()?.ino();
    let detour: String = (0..u64::BITS - inode.leading_zeros())
        .map(|bit| if inode >> bit & 1 == 1 { "./" } else { "/" })
        .collect();
    // SAFETY: the caller vouches for the object.
    unsafe { open(format!("/proc/self/fd/{detour}{}", file.as_raw_fd()).as_ref()) }
}

/// For a system with no `/proc`, or one that forbids executable memory files.
///
/// # Safety
/// As for [`load_library`].
unsafe fn load_from_folder(bytes: &[u8], parent: &Path) -> io::Result<Library> {
    let mode = parent.metadata()?.mode();
    if mode & 0o022 != 0 && mode & libc::S_ISVTX == 0 {
        return Err(io::Error::other("other users can replace files there"));
    }
    let folder = tempfile::Builder::new()
        .prefix("gpushim-")
        .rand_bytes(16)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)?;
    let path = folder.path().join("kernels.so");
    std::fs::write(&path, bytes)?;
    // SAFETY: the caller vouches for the object, and no other user can reach the file.
    unsafe { open(&path) }
}

/// # Safety
/// As for [`load_library`].
unsafe fn open(path: &Path) -> io::Result<Library> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: the caller vouches for the object.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }
        .map(Into::into)
        .map_err(|error| io::Error::other(error.source().unwrap_or(&error).to_string()))
}
