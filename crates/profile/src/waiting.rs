//! Telling the time in which a thread had nothing to do from that in which it moved data.

use crate::counting::WAITING;
use crate::records::{Subject, What};
use crate::track::Own;
use crate::{clock, timeline};

/// Some microseconds. A shorter wait shows on the timeline only in the total of its call.
const SHORTEST_SHOWN: u64 = 10_000;

/// Times one blocking wait, in laps that were either idle or not. The last lap never is, since it found the result.
///
/// The laps are the thread's, so that a wait within a wait is counted once.
pub struct Stopwatch(());

impl Stopwatch {
    /// Starts the first lap.
    pub fn start() -> Self {
        let stopwatch = Self(());
        stopwatch.lap(false);
        stopwatch
    }

    /// Ends a lap and starts the next.
    pub fn lap(&self, was_idle: bool) {
        Own::with(|own| {
            if was_idle {
                own.begin_idleness()
            } else {
                own.end_idleness()
            }
            own.lap_start = clock::ticks();
        });
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        Own::with(Own::end_idleness);
    }
}

impl Own {
    fn begin_idleness(&mut self) {
        if self.idle.is_none() {
            let counter = self.current.unwrap_or_else(|| self.counter(WAITING, || Subject::Waiting));
            self.track.wait.start(self.idle.insert(counter), self.lap_start);
        }
    }

    fn end_idleness(&mut self) {
        let Some(counter) = self.idle.take() else { return };
        let ticks = self.track.wait.stop(self.lap_start);
        counter.waited.add(ticks);
        if ticks >= SHORTEST_SHOWN && timeline::is_open() {
            timeline::add(self.track, self.lap_start - ticks, 0, What::Wait { ticks });
        }
    }
}

#[test]
fn only_idle_laps_count_and_a_wait_within_a_wait_counts_once() {
    let waited = || Own::with(|own| own.counter(WAITING, || Subject::Waiting).waited.get()).unwrap();
    let lap = |stopwatch: &Stopwatch, was_idle| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        stopwatch.lap(was_idle);
    };
    let (before, outer) = (waited(), Stopwatch::start());
    lap(&outer, false);
    assert_eq!(waited(), before);
    let start = Own::with(|own| own.lap_start).unwrap();
    lap(&outer, true);
    lap(&Stopwatch::start(), true);
    lap(&outer, true);
    drop(outer);
    assert!((1..=clock::ticks() - start).contains(&(waited() - before)));
}
