//! Timing a call.

use crate::records::{Subject, What};
use crate::track::{Counter, Own};
use crate::{clock, lock, timeline};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Programs make and name communicators without end. A process tells this many names apart.
const MOST_PLACES: usize = 256;
const MOST_SHORT_CUTS: usize = 4096;

static NAMING: AtomicU32 = AtomicU32::new(0);

/// Says that a communicator or a window has a new name.
pub fn rename_places() {
    NAMING.fetch_add(1, Relaxed);
}

/// Says that the call in progress has looked for something and found nothing.
pub fn tested_in_vain() {
    Own::with(|own| own.is_in_vain = true);
}

/// A call in progress, until it is dropped. The time of a call within a call counts only for the inner one.
pub struct Call {
    counter: &'static Counter,
    outer: Option<&'static Counter>,
    start: u64,
    /// What the counter had at the start.
    bytes: u64,
    waited: u64,
    /// Whether looking is all that it is for, so that all of it is waiting if it was [in vain](tested_in_vain).
    pub is_test: bool,
}

impl Call {
    /// Starts a call of `function` on `context`, or on 0. `describe` gives the names of both, and is seldom asked.
    #[inline(always)]
    pub fn begin(
        function: u16,
        context: u64,
        describe: impl FnOnce() -> (&'static str, Option<String>),
    ) -> Option<Self> {
        Own::with(
            #[inline(always)]
            |own| {
                let known = own.calls.get(&(function, context)).filter(|_| own.naming == NAMING.load(Relaxed));
                let counter = known.copied().unwrap_or_else(|| own.remember_call((function, context), describe));
                let (outer, start) = (own.current.replace(counter), clock::ticks());
                outer.inspect(|outer| outer.ticks.add(own.track.call.stop(start)));
                own.track.call.start(counter, start);
                own.is_in_vain = false;
                counter.count.add(1);
                Self { counter, outer, start, bytes: counter.bytes.get(), waited: counter.waited.get(), is_test: false }
            },
        )
    }

    /// Gives the call these bytes, in place of those of the messages that carried them.
    #[inline]
    pub fn set_bytes(&self, bytes: usize) {
        self.counter.bytes.set(self.bytes.wrapping_add(bytes as u64));
    }
}

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        let (counter, now) = (self.counter, clock::ticks());
        Own::with(
            #[inline(always)]
            |own| {
                let ticks = own.track.call.stop(now);
                counter.ticks.add(ticks);
                if std::mem::take(&mut own.is_in_vain) && self.is_test {
                    counter.waited.set(self.waited + ticks);
                }
                own.current = self.outer;
                self.outer.inspect(|outer| own.track.call.start(outer, now));
                if timeline::is_open() {
                    let (ticks, waited) = (now.saturating_sub(self.start), counter.waited.get() - self.waited);
                    let what = What::Call { counter: counter.index, count: 1, ticks, waited };
                    timeline::add(own.track, self.start, counter.bytes.get().wrapping_sub(self.bytes), what);
                }
            },
        );
    }
}

impl Own {
    #[cold]
    fn remember_call(
        &mut self,
        key: (u16, u64),
        describe: impl FnOnce() -> (&'static str, Option<String>),
    ) -> &'static Counter {
        let naming = NAMING.load(Relaxed);
        if std::mem::replace(&mut self.naming, naming) != naming || self.calls.len() >= MOST_SHORT_CUTS {
            self.calls.clear();
        }
        let (name, place) = describe();
        let counter = self.track.counter(Subject::Call { name: name.to_owned(), place: place.map(admit) });
        self.calls.entry(key).or_insert(counter)
    }
}

fn admit(place: String) -> String {
    static PLACES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut places = lock(&PLACES);
    if places.len() < MOST_PLACES {
        places.insert(place.clone());
    }
    if places.contains(&place) { place } else { "(further names)".to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::{Amounts, Thread};

    fn own_counts() -> Thread {
        Own::with(|own| own.track.read(clock::ticks())).unwrap()
    }

    fn amounts_of(thread: &Thread, wanted: &str) -> Vec<Amounts> {
        let is_wanted = |subject: &Subject| matches!(subject, Subject::Call { name, .. } if name == wanted);
        thread.counters.iter().filter(|(subject, _)| is_wanted(subject)).map(|&(_, amounts)| amounts).collect()
    }

    #[test]
    fn an_inner_call_takes_its_time_from_the_outer_and_an_open_one_counts() {
        let before = clock::ticks();
        let outer = Call::begin(1, 0, || ("outer", None));
        let mut inner = Call::begin(2, 0, || ("inner", None)).unwrap();
        inner.is_test = true;
        std::thread::sleep(std::time::Duration::from_millis(2));
        tested_in_vain();
        drop(inner);
        let (open, elapsed) = (own_counts(), clock::ticks() - before);
        let [outer_amounts, inner] = ["outer", "inner"].map(|name| amounts_of(&open, name)[0]);
        assert!(outer_amounts.ticks > 0 && outer_amounts.ticks + inner.ticks <= elapsed);
        assert_eq!((outer_amounts.count, outer_amounts.waited, inner.waited), (1, 0, inner.ticks));
        assert!(open.unfinished.is_some());
        drop(outer);
        assert!(own_counts().unfinished.is_none());
    }

    #[test]
    fn endless_names_take_bounded_memory_and_lose_no_call() {
        for context in 0..3 * MOST_SHORT_CUTS as u64 {
            Call::begin(3, context, || ("named", Some(context.to_string())));
        }
        let amounts = amounts_of(&own_counts(), "named");
        assert_eq!(amounts.len(), MOST_PLACES + 1);
        assert_eq!(amounts.iter().map(|one| one.count).sum::<u64>(), 3 * MOST_SHORT_CUTS as u64);
        assert!(Own::with(|own| own.calls.len()).unwrap() <= MOST_SHORT_CUTS);
    }
}
