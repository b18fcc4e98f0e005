//! Launches as often as its argument says, on whatever driver the environment names.
//!
//! It prints three numbers as JSON: the median nanoseconds a launch, how many heap allocations all
//! the launches made, and by how many bytes resident memory grew.

use anyhow::{Context, Result};
use gpushim_bench::{Contender, Operands, Shim};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

const BATCH: u32 = 10_000;

struct Counting(AtomicU64);

#[global_allocator]
static HEAP: Counting = Counting(AtomicU64::new(0));

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn resident_bytes() -> Result<i64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "VmRSS:");
    Ok(words.nth(1).context("no VmRSS")?.parse::<i64>()? * 1024)
}

fn main() -> Result<()> {
    let launches: u32 = std::env::args().nth(1).context("how many?")?.parse()?;
    let shim = Shim::new()?;
    let _guard = shim.guard()?;
    let mut operands = Operands::new(&shim)?;
    let mut batch = || -> Result<f64> {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| black_box(&shim).launch(&mut operands))?;
        Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(BATCH))
    };
    // The first use of each of these touches new pages.
    let mut times = vec![batch()?; launches.div_ceil(BATCH) as usize];
    resident_bytes()?;

    let (resident, allocations) = (resident_bytes()?, HEAP.0.load(Relaxed));
    for time in &mut times {
        *time = batch()?;
    }
    let allocations = HEAP.0.load(Relaxed) - allocations;
    let growth = resident_bytes()? - resident;
    times.sort_by(f64::total_cmp);
    println!("[{}, {allocations}, {growth}]", times[times.len() / 2]);
    Ok(())
}
