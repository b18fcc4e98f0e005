//! Whether a copy's stores should pass the cache by. That spares the cache and costs the memory,
//! and which is scarcer depends on the machine and on what else it runs. So both ways are timed.

use std::time::Duration;

/// One copy in this many goes the slower way, in case that has changed.
const RETRY: u32 = 32;
/// A copy that was interrupted raises its way's cost by no more than this.
const MOST_RISE: f64 = 1.1;

/// For copies in one direction, of about one size.
#[derive(Default)]
pub struct Contest {
    /// Seconds for a byte, with plain and with streaming stores.
    costs: [Option<f64>; 2],
    copies: u32,
}

impl Contest {
    /// Whether the next copy is to stream. A way that is untried counts as the faster.
    pub fn next(&mut self) -> bool {
        self.copies = self.copies.wrapping_add(1);
        // The first copy often pays for new pages, so the third gives its way another try.
        let is_retry = self.copies % RETRY == 3;
        (self.costs[1] < self.costs[0]) != is_retry
    }

    pub fn note(&mut self, streamed: bool, time: Duration, bytes: usize) {
        let (known, now) = (
            &mut self.costs[usize::from(streamed)],
            time.as_secs_f64() / bytes as f64,
        );
        *known = Some(known.map_or(now, |known| now.min(known * MOST_RISE)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 64 copies stream, if the nth takes `micros(n, streams)`.
    fn streamed(contest: &mut Contest, micros: impl Fn(usize, bool) -> u64) -> usize {
        let copy = |&number: &usize| {
            let streams = contest.next();
            contest.note(streams, Duration::from_micros(micros(number, streams)), 1);
            streams
        };
        (0..64).filter(copy).count()
    }

    #[test]
    fn the_faster_way_wins_despite_interruptions_and_changes() {
        let contest = &mut Contest::default();
        let plain_wins = |number, streams| match (number, streams) {
            (0 | 10, _) => 900,
            (_, false) => 100,
            (_, true) => 130,
        };
        assert_eq!(streamed(contest, plain_wins), 2);
        let streaming_wins = |_, streams| if streams { 70 } else { 100 };
        assert_eq!(streamed(contest, streaming_wins), 61);
    }
}
