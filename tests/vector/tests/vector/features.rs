//! Kernels written to reach each feature, in `features.cu`.

use anyhow::Result;
use gpushim_cpu::image::{Fault, Shape, Simd};
use gpushim_vector_tests::{Built, Launch};
use std::ffi::c_void;
use std::sync::LazyLock;

static BUILT: LazyLock<Built> =
    LazyLock::new(|| Built::new(include_str!("features.cu"), "vector").unwrap());

legs!(
    each_feature_agrees_with_portable_code,
    vector_code_is_chosen_when_the_kernel_runs,
    a_fault_names_its_thread,
    inactive_lanes_never_load_store_or_divide,
    an_index_that_wraps_leads_to_the_other_end,
    structs_arrive_by_value_and_each_thread_has_its_own
);

fn assert_vectorised(kernel: &str) {
    let (compiler, reason) = BUILT.compiler(kernel).unwrap();
    assert_eq!(compiler, "vector", "{kernel}: {reason}");
}

fn address<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}

/// Runs one block of a vectorised kernel as portable code and with `simd`, and calls `check` after each.
///
/// # Safety
/// As for [`Built::call`].
unsafe fn both_ways(
    simd: Simd,
    kernel: &str,
    threads: u32,
    arguments: &[*const c_void],
    mut check: impl FnMut(),
) {
    assert_vectorised(kernel);
    for simd in [Simd::Baseline, simd] {
        let mut shape = Shape::new([1; 3], [threads, 1, 1], 0);
        shape.simd = simd;
        // SAFETY: the caller's promise.
        unsafe { BUILT.call(kernel, &shape, arguments) }.unwrap();
        check();
    }
}

fn each_feature_agrees_with_portable_code(simd: Simd) -> Result<()> {
    let names = BUILT.contents.kernels.iter().map(|kernel| &kernel.name);
    let names: Vec<_> = names.filter(|name| name.starts_with("same_")).collect();
    assert_eq!(
        names.len(),
        include_str!("features.cu").matches("KERNEL(same_").count()
    );
    for name in names {
        assert_vectorised(name);
        for (block, n) in [
            ([128, 1, 1], 21),
            ([45, 1, 1], 8),
            ([7, 5, 2], 10),
            ([1024, 1, 1], 3),
        ] {
            // SAFETY: these kernels stay within the memory of such a launch.
            unsafe {
                BUILT.agreed_output(
                    name,
                    Launch {
                        grid: [2, 1, 1],
                        block,
                        n,
                    },
                    simd,
                )
            }?;
        }
    }
    Ok(())
}

/// A race shows which code ran: lanes all read the counter before any writes it.
fn vector_code_is_chosen_when_the_kernel_runs(simd: Simd) -> Result<()> {
    let launch = Launch {
        grid: [1; 3],
        block: [64, 1, 1],
        n: 0,
    };
    // SAFETY: the kernel only touches the first word.
    let count = |simd| unsafe { BUILT.run("lockstep", launch, simd) }.unwrap()[0];
    assert_eq!([Simd::Baseline, simd, Simd::Best].map(count), [64, 2, 2]);
    Ok(())
}

fn a_fault_names_its_thread(simd: Simd) -> Result<()> {
    assert_vectorised("faults");
    let fault = |n| {
        let launch = Launch {
            grid: [2, 1, 1],
            block: [20, 3, 1],
            n,
        };
        // SAFETY: each thread writes one word.
        unsafe { BUILT.run("faults", launch, simd) }.unwrap_err()
    };
    let place = "in block (1, 0, 0), thread (17, 1, 0)";
    let (assertion, trap) = (fault(97), fault(1097));
    assert_eq!(assertion.code, Fault::ASSERT);
    assert!(assertion.message.ends_with(place), "{}", assertion.message);
    assert!(
        trap.message
            .ends_with(&format!("the kernel trapped, {place}")),
        "{}",
        trap.message
    );
    Ok(())
}

fn inactive_lanes_never_load_store_or_divide(simd: Simd) -> Result<()> {
    const PAGE: usize = 4096;
    let (access, kind) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: this maps two fresh pages, and forbids the second.
    let end = unsafe {
        let end = libc::mmap(std::ptr::null_mut(), 2 * PAGE, access, kind, -1, 0).byte_add(PAGE);
        assert_eq!(libc::mprotect(end, PAGE, libc::PROT_NONE), 0);
        end
    };
    for n in [1, 5, 16, 21, 32, 47] {
        let divisors: Vec<i32> = (0..64).map(|t| if t < n { 1000 } else { 0 }).collect();
        let divisors = divisors.as_ptr();
        for (element, bytes) in [("char", 1), ("int", 4), ("double", 8)] {
            // SAFETY: the first page is ours, and no kernel is running.
            let take_page =
                || unsafe { end.byte_sub(PAGE).cast::<[u8; PAGE]>().replace([0; PAGE]) };
            let check = || {
                let page = take_page();
                let changed = page
                    .chunks(bytes)
                    .filter(|element| element.iter().any(|&byte| byte != 0));
                assert_eq!(changed.count(), n as usize);
            };
            let arguments = [address(&end), address(&n), address(&divisors)];
            // SAFETY: the active threads stay within the first page.
            unsafe {
                both_ways(
                    simd,
                    &format!("at_the_edge<{element}>"),
                    64,
                    &arguments,
                    check,
                )
            };
        }
    }
    Ok(())
}

fn an_index_that_wraps_leads_to_the_other_end(simd: Simd) -> Result<()> {
    const WORDS: usize = 1 << 32;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: these are fresh pages, of which only those at the ends are touched.
    let words = unsafe {
        let start = libc::mmap(std::ptr::null_mut(), 4 * WORDS, access, kind, -1, 0);
        anyhow::ensure!(start != libc::MAP_FAILED, "no room for 16 GiB of addresses");
        std::slice::from_raw_parts_mut(start.cast::<u32>(), WORDS)
    };
    let (first, n, one) = (u32::MAX - 20, 40, 1);
    (0..80).for_each(|step| words[first.wrapping_add(step) as usize] = step);
    let expected: [u32; 16] = std::array::from_fn(|t| {
        let t = t as u32;
        (t..t + n).fold(17 + t / 8 + t % 8, |sum, word| {
            sum.wrapping_mul(3).wrapping_add(word)
        })
    });
    for (index, origin) in [("unsigned", 0), ("int", 1 << 31)] {
        let out = std::cell::Cell::new([0; 16]);
        let (memory, pointer) = (words.as_ptr().wrapping_add(origin as usize), out.as_ptr());
        let start = first - origin;
        let arguments = [
            address(&memory),
            address(&pointer),
            address(&start),
            address(&n),
            address(&one),
        ];
        let check = || assert_eq!(out.take(), expected, "{index}");
        // SAFETY: any index leads into the mapping, and each thread writes one word.
        unsafe { both_ways(simd, &format!("wrapping<{index}>"), 16, &arguments, check) };
    }
    Ok(())
}

fn structs_arrive_by_value_and_each_thread_has_its_own(simd: Simd) -> Result<()> {
    let (small, odd, last) = ([1f32.to_bits(), 2f32.to_bits(), 4], [0u8, 0, 8], -16i16);
    let large: [i32; 12] = std::array::from_fn(|i| 100 * i as i32);
    let out = std::cell::Cell::new([0; 20]);
    let pointer = out.as_ptr();
    let (large_at, flag) = (address(&large), address(&true));
    let arguments = [
        flag,
        address(&small),
        address(&odd),
        large_at,
        large_at,
        address(&last),
        address(&pointer),
    ];
    let expected =
        std::array::from_fn(|t| large[t % 12] + 300 + if t % 12 == 3 { t as i32 } else { 0 });
    // SAFETY: the arguments match the kernel's, and each thread writes one word.
    unsafe {
        both_ways(simd, "parameters", 20, &arguments, || {
            assert_eq!(out.take(), expected)
        })
    };
    Ok(())
}
