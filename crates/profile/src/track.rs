//! Each thread's counters. Only that thread writes them, so it needs no lock and no atomic read-modify-write.

use crate::lock;
use crate::records::{self, Amounts, Event, Subject};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// A number that one thread adds to and another reads.
#[derive(Default)]
pub(crate) struct Total(AtomicU64);

impl Total {
    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }
}

/// [`Amounts`] as they grow.
#[derive(Default)]
pub(crate) struct Counter {
    pub index: u32,
    pub count: Total,
    pub bytes: Total,
    pub ticks: Total,
    pub waited: Total,
}

/// Time that runs for a counter and has not been added to it yet, so that a rank which hangs can be seen to.
#[derive(Default)]
pub(crate) struct Running {
    counter: AtomicU32,
    /// 0 while nothing runs.
    since: Total,
}

impl Running {
    #[inline(always)]
    pub fn start(&self, counter: &Counter, now: u64) {
        self.counter.store(counter.index, Relaxed);
        self.since.set(now);
    }

    /// Gives the time that it has run.
    #[inline(always)]
    pub fn stop(&self, now: u64) -> u64 {
        let since = self.since.get();
        self.since.set(0);
        now.saturating_sub(since)
    }

    fn get(&self) -> Option<(u32, u64)> {
        Some((self.counter.load(Relaxed), self.since.get())).filter(|&(_, since)| since != 0)
    }
}

/// What the reporter reads of a thread. It outlives the thread, and passes to a later one.
#[derive(Default)]
pub(crate) struct Track {
    pub index: u32,
    is_taken: AtomicBool,
    counters: Mutex<FxHashMap<Subject, &'static Counter>>,
    pub call: Running,
    pub wait: Running,
    pub events: Mutex<Vec<Event>>,
}

static TRACKS: Mutex<Vec<&'static Track>> = Mutex::new(Vec::new());

impl Track {
    pub fn all() -> Vec<&'static Self> {
        lock(&TRACKS).clone()
    }

    fn take() -> &'static Self {
        let mut tracks = lock(&TRACKS);
        tracks.iter().copied().find(|track| !track.is_taken.swap(true, Relaxed)).unwrap_or_else(|| {
            let track =
                Box::leak(Box::new(Self { index: tracks.len() as u32, is_taken: true.into(), ..Self::default() }));
            tracks.push(track);
            track
        })
    }

    pub fn counter(&self, subject: Subject) -> &'static Counter {
        let mut counters = lock(&self.counters);
        let index = counters.len() as u32;
        counters.entry(subject).or_insert_with(|| Box::leak(Box::new(Counter { index, ..Counter::default() })))
    }

    /// Its counts, with what is running counted up to `now`.
    pub fn read(&self, now: u64) -> records::Thread {
        let known = lock(&self.counters);
        let mut counters = vec![(Subject::Waiting, Amounts::default()); known.len()];
        for (subject, Counter { index, count, bytes, ticks, waited }) in known.iter() {
            let [count, bytes, ticks, waited] = [count, bytes, ticks, waited].map(Total::get);
            counters[*index as usize] = (subject.clone(), Amounts { count, bytes, ticks, waited });
        }
        let (call, wait) = (self.call.get(), self.wait.get());
        if let Some((index, since)) = call {
            counters[index as usize].1.ticks += now.saturating_sub(since);
        }
        if let Some((index, since)) = wait {
            counters[index as usize].1.waited += now.saturating_sub(since);
        }
        records::Thread { counters, unfinished: call.or(wait) }
    }
}

/// What only the thread itself uses.
pub(crate) struct Own {
    pub track: &'static Track,
    /// The innermost call in progress, and whether it has tested in vain.
    pub current: Option<&'static Counter>,
    pub is_in_vain: bool,
    /// The start of the stopwatch's lap, and while the laps are idle the counter that they go to.
    pub lap_start: u64,
    pub idle: Option<&'static Counter>,
    /// Short cuts to the counters of calls, and the naming of places for which they hold.
    pub calls: FxHashMap<(u16, u64), &'static Counter>,
    pub naming: u32,
    others: FxHashMap<u64, &'static Counter>,
}

thread_local! {
    /// It has no destructor, since programs call MPI from `atexit` and from other destructors.
    static OWN: ManuallyDrop<RefCell<Option<Own>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static FAREWELL: Farewell = const { Farewell };
}

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        // A thread that exits within a call keeps its track, which shows that.
        let own = OWN.with(|own| own.try_borrow_mut().ok()?.take_if(|own| own.current.is_none()));
        let _handing_over = lock(&TRACKS);
        own.inspect(|own| own.track.is_taken.store(false, Relaxed));
    }
}

impl Own {
    /// Runs `work` on the calling thread's, unless a signal handler has interrupted other such work.
    #[inline(always)]
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        OWN.with(
            #[inline(always)]
            |own| Some(work(own.try_borrow_mut().ok()?.get_or_insert_with(Self::new))),
        )
    }

    #[cold]
    fn new() -> Self {
        _ = FAREWELL.try_with(|_| ());
        let (calls, others) = Default::default();
        Self {
            track: Track::take(),
            current: None,
            is_in_vain: false,
            lap_start: 0,
            idle: None,
            calls,
            naming: 0,
            others,
        }
    }

    /// The counter of a subject that always has this `key`.
    #[inline(always)]
    pub fn counter(&mut self, key: u64, subject: impl FnOnce() -> Subject) -> &'static Counter {
        self.others.get(&key).copied().unwrap_or_else(|| self.remember(key, subject()))
    }

    #[cold]
    fn remember(&mut self, key: u64, subject: Subject) -> &'static Counter {
        self.others.entry(key).or_insert(self.track.counter(subject))
    }
}
