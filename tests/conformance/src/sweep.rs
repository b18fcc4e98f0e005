//! Makes each driver call of a case fail in turn.

use crate::worker::Station;
use crate::{Case, Outcome, Stop, skip};
use gpushim_fakes::Fault;

/// Runs `case` once for each of up to `uses` uses of each driver call, which fails with `code`.
///
/// Each run must leave the fake clean, and end either with an error that carries that code or, if
/// the call was a retried one or part of a drop, with the case's own assertions holding.
pub fn run(station: &Station, case: &Case, uses: u64, code: i32) -> Outcome {
    let Some(fake) = station.fake else {
        return skip("it needs a fake driver");
    };
    let before = fake.report();
    station.run(case, true)?;
    let after = fake.report();
    for (call, count) in after.counts_since(&before) {
        let steps = count.min(uses);
        for nth in (0..steps).map(|step| 1 + step * (count - 1) / (steps - 1).max(1)) {
            println!("use {nth} of {call} fails with {code}");
            fake.script([Fault::fail(call, code).nth(nth)]);
            let outcome = station.run(case, true);
            fake.script([]);
            fake.reset();
            match outcome {
                Err(Stop::Error(error)) if error.native_code() == Some(code) => {}
                other => other?,
            }
        }
    }
    Ok(())
}
