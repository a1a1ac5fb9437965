//! The events of `--trace`. A rank keeps its first ones, up to the launcher's allowance.

use crate::records::{Event, What};
use crate::track::Track;
use crate::{clock, lock};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// About a microsecond. Tests in vain that follow each other more closely are one event.
const BRIEF_PAUSE: u64 = 3000;

static ROOM: AtomicI64 = AtomicI64::new(0);
static FULL_SINCE: OnceLock<u64> = OnceLock::new();

pub(crate) fn open(allowance: i64) {
    ROOM.store(allowance, Relaxed);
}

#[inline(always)]
pub(crate) fn is_open() -> bool {
    ROOM.load(Relaxed) > 0
}

pub(crate) fn full_since() -> Option<u64> {
    FULL_SINCE.get().copied()
}

#[inline(never)]
pub(crate) fn add(track: &Track, start: u64, bytes: u64, what: What) {
    let (mut events, event) = (lock(&track.events), Event { thread: track.index, start, bytes, what });
    if events.last_mut().is_some_and(|last| absorb(last, &event)) {
        return;
    }
    let room = ROOM.fetch_sub(1, Relaxed);
    if room == 1 {
        FULL_SINCE.get_or_init(clock::ticks);
    }
    events.extend((room > 0).then_some(event));
}

/// Makes `next` a part of `last`, if both are turns of one loop of tests.
fn absorb(last: &mut Event, next: &Event) -> bool {
    let (What::Call { counter, count, ticks, waited }, What::Call { counter: again, ticks: more, waited: idle, .. }) =
        (&mut last.what, next.what)
    else {
        return false;
    };
    let follows = next.start.checked_sub(last.start + *ticks).is_some_and(|pause| pause < BRIEF_PAUSE);
    let is_loop = follows && *counter == again && idle == more && (*waited == *ticks || (2..u32::MAX).contains(count));
    if is_loop {
        (*count, *ticks, *waited) = (*count + 1, next.start + more - last.start, *waited + idle);
    }
    is_loop
}

#[test]
fn only_tests_in_vain_in_a_close_loop_become_one_event() {
    let call = |start, counter, count, ticks, waited| Event {
        thread: 0,
        start,
        bytes: 0,
        what: What::Call { counter, count, ticks, waited },
    };
    let mut last = call(0, 7, 1, 50, 50);
    assert!(absorb(&mut last, &call(60, 7, 1, 40, 40)) && absorb(&mut last, &call(110, 7, 1, 40, 40)));
    assert_eq!(last, call(0, 7, 3, 150, 130));
    for other in [call(160, 7, 1, 40, 0), call(160, 8, 1, 40, 40), call(150 + BRIEF_PAUSE, 7, 1, 40, 40)] {
        assert!(!absorb(&mut last, &other));
    }
    assert!(!absorb(&mut call(0, 7, 1, 50, 0), &call(60, 7, 1, 40, 40)));
}
