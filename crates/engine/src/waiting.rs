//! Waiting: spin while the core is ours, hand it over when it is not, and sleep in the end.

use crate::vigil::Vigil;
use crate::{Context, Engine};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use tutti_profile::Stopwatch;
use tutti_transport::Sleeper;

/// Polls between offers of the core: some microseconds, which is longer than most answers take.
const SPINS: u32 = 128;
/// Waking takes tens of microseconds, which is little beside a wait as long as this.
const WAKEFUL: Duration = Duration::from_millis(3);
/// Many waiters that take turns on a core keep it from those with work.
const WAKEFUL_IN_CROWD: Duration = Duration::from_micros(500);
const WAKEFUL_IN_BACKGROUND: Duration = Duration::from_micros(10);
const BACKGROUND_PAUSE: Duration = Duration::from_micros(200);
/// A yield this long went to a thread that uses whole time slices. A sleeper gets its core back from that sooner.
const TIME_SLICE: Duration = Duration::from_millis(1);
/// A yield that is back this soon found no other thread that wanted the core.
const IDLE_YIELD: Duration = Duration::from_micros(2);
/// After this many of those in a row, the core counts as the waiter's own.
const IDLE_YIELDS: u32 = 256;
/// It then makes one offer in this many, since entering the kernel slows the program's code that runs next.
const RARE_OFFERS: u32 = 16;
/// The first sleep goes without the heavy fence, and so must end soon by itself.
const NAP: Duration = Duration::from_millis(10);
const LONG_SLEEP: Duration = Duration::from_secs(1);

/// How often a waiter polls before it offers its core.
pub(crate) fn patience(is_crowded: bool) -> u32 {
    if is_crowded { 1 } else { SPINS }
}

/// What the yields of this process have shown about others on its cores.
#[derive(Default)]
pub(crate) struct Rivalry {
    /// The waits that should sleep without yielding first.
    sleeps_left: AtomicU32,
    /// How many that will be after the next long yield.
    penalty: AtomicU32,
    /// The idle yields that it takes before the core counts as this thread's alone.
    doubt: AtomicU32,
    /// The calls of [`Engine::offer_core`] since there last was a penalty.
    offers: AtomicU32,
}

impl Rivalry {
    fn prefers_sleep(&self) -> bool {
        self.sleeps_left.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    fn record(&self, yielded_for: Duration) {
        let doubt = self.doubt.load(Relaxed);
        if yielded_for > IDLE_YIELD || doubt > 0 {
            self.doubt.store(if yielded_for > IDLE_YIELD { IDLE_YIELDS } else { doubt - 1 }, Relaxed);
        }
        let penalty = self.penalty.load(Relaxed);
        if yielded_for > TIME_SLICE {
            self.sleeps_left.store(penalty, Relaxed);
            self.penalty.store((4 * penalty + 1).min(1024), Relaxed);
        } else if penalty > 0 {
            self.penalty.store(penalty - penalty.div_ceil(16), Relaxed);
        }
    }
}

/// One thread's wait. The caller checks its condition between steps, which is also the last look before sleep.
struct Waiter<'a> {
    engine: &'a Engine,
    lane: usize,
    /// Whether it is the background thread, which must leave the core and the lanes to the program.
    is_background: bool,
    /// Steps since anything happened.
    idle_steps: u32,
    idle_since: Option<Instant>,
    /// How often it has been time to offer the core.
    offers: u32,
    /// The announcement of a sleep that the next step takes, and its limit.
    drowsy: Option<(Sleeper<'a>, Duration)>,
    /// The context of the collective that it waits in, if it does.
    collective: Option<Context>,
    vigil: Option<Box<Vigil>>,
    stopwatch: Option<Stopwatch>,
}

impl<'a> Waiter<'a> {
    #[inline(always)]
    fn new(engine: &'a Engine, lane: usize, is_background: bool) -> Self {
        Self {
            engine,
            lane,
            is_background,
            idle_steps: 0,
            idle_since: None,
            offers: 0,
            drowsy: None,
            collective: None,
            vigil: None,
            stopwatch: None,
        }
    }

    #[inline(always)]
    fn step(&mut self) {
        if self.idle_steps >= self.engine.spins() {
            return self.step_slowly();
        }
        self.spin();
    }

    #[inline(always)]
    fn spin(&mut self) {
        if self.idle_steps > 0 {
            std::hint::spin_loop();
        }
        self.poll();
    }

    #[inline(always)]
    fn poll(&mut self) {
        if self.engine.progress(self.lane) {
            (self.idle_steps, self.idle_since) = (0, None);
        } else {
            self.idle_steps += 1;
        }
    }

    /// Every step of a profiled job comes here, so that no other job's steps pay for the stopwatch.
    #[inline(never)]
    fn step_slowly(&mut self) {
        if self.engine.is_profiled() && !self.is_background {
            let was_active = self.engine.take_activity();
            let was_idle = self.idle_steps > 0 && !was_active;
            self.idle_since.take_if(|_| was_active);
            match &self.stopwatch {
                Some(stopwatch) => stopwatch.lap(was_idle),
                None => self.stopwatch = Some(Stopwatch::start()),
            }
        }
        if self.idle_steps < patience(self.engine.is_crowded()) { self.spin() } else { self.rest() }
    }

    /// Counts a sleep or a yield as waiting, whatever the poll after it finds.
    fn note_rest(&self) {
        self.stopwatch.iter().for_each(|stopwatch| stopwatch.lap(true));
    }

    fn rest(&mut self) {
        if let Some((sleeper, limit)) = self.drowsy.take() {
            let was_woken = sleeper.sleep(limit);
            self.note_rest();
            if !was_woken {
                if !self.is_background {
                    Vigil::keep(&mut self.vigil, self.collective);
                }
                return self.announce_sleep(true);
            }
            (self.idle_steps, self.idle_since, self.vigil) = (0, None, None);
            self.poll();
            // The program was quicker, and so is inside MPI. Its senders should not pay for more wake-ups meanwhile.
            if self.is_background && self.idle_steps > 0 && !self.engine.take_activity() {
                std::thread::sleep(BACKGROUND_PAUSE);
            }
            return;
        }
        let (engine, now) = (self.engine, Instant::now());
        if engine.take_activity() {
            self.idle_since = None;
        }
        let wakeful = if self.is_background {
            WAKEFUL_IN_BACKGROUND
        } else if engine.is_crowded() {
            WAKEFUL_IN_CROWD
        } else {
            WAKEFUL
        };
        if now - *self.idle_since.get_or_insert(now) > wakeful || engine.rivalry().prefers_sleep() {
            return self.announce_sleep(false);
        }
        self.offers = self.offers.wrapping_add(1);
        if self.is_background || !engine.has_core_to_itself() || self.offers.is_multiple_of(RARE_OFFERS) {
            std::thread::yield_now();
            engine.rivalry().record(now.elapsed());
        }
        self.note_rest();
        self.idle_steps = 0;
        self.poll();
    }

    fn announce_sleep(&mut self, for_long: bool) {
        let sleeper = Sleeper::announce(self.engine.node());
        let is_busy = self.engine.progress_everything();
        let is_fenced = for_long && !is_busy && sleeper.fence();
        if is_busy || is_fenced && self.engine.progress_everything() {
            (self.idle_steps, self.idle_since, self.vigil) = (0, None, None);
        } else {
            self.drowsy = Some((sleeper, if is_fenced { LONG_SLEEP } else { NAP }));
        }
    }
}

impl Engine {
    /// How often a wait may poll by its short path: the [`patience`], or never in a profiled job, whose waits are timed.
    #[inline(always)]
    pub(crate) fn spins(&self) -> u32 {
        self.spins
    }

    /// Whether nothing has lately wanted the core when it was offered.
    #[inline]
    pub(crate) fn has_core_to_itself(&self) -> bool {
        !self.is_crowded() && self.rivalry().doubt.load(Relaxed) == 0
    }

    /// Yields, for a waiter that expects its answer within a few turns and makes no progress meanwhile. False, with no
    /// yield, if others on this core have been seen to keep it for long, so that the waiting is best left to the engine.
    pub fn offer_core(&self) -> bool {
        /// After a context switch, reading the clock takes a good part of a turn, so after a while few are timed.
        const TIMED: u32 = 16;
        let Rivalry { penalty, offers, .. } = self.rivalry();
        if penalty.load(Relaxed) > 0 {
            offers.store(0, Relaxed);
            return false;
        }
        let offered = offers.load(Relaxed).wrapping_add(1);
        offers.store(offered, Relaxed);
        let began = (offered < TIMED * TIMED || offered.is_multiple_of(TIMED)).then(Instant::now);
        std::thread::yield_now();
        began.inspect(|began| self.rivalry().record(began.elapsed()));
        true
    }

    /// Makes progress, chiefly on `lane`, until `attempt` gives something. Whoever makes that possible must then
    /// wake this process, as messages and [`Engine::wake`] do.
    #[inline(always)]
    pub fn wait_until<T>(&self, lane: usize, attempt: impl FnMut() -> Option<T>) -> T {
        self.wait_within(lane, None, attempt)
    }

    /// The same, in the `collective` that has that context. It serves only to describe a deadlock.
    #[inline(always)]
    pub(crate) fn wait_within<T>(
        &self,
        lane: usize,
        collective: Option<Context>,
        mut attempt: impl FnMut() -> Option<T>,
    ) -> T {
        if let Some(value) = attempt() {
            return value;
        }
        self.keep_waiting(lane, collective, attempt)
    }

    /// The life of the background thread.
    pub(crate) fn progress_in_background(&self) {
        let mut waiter = Waiter::new(self, 0, true);
        loop {
            waiter.step();
        }
    }

    #[inline(never)]
    fn keep_waiting<T>(&self, lane: usize, collective: Option<Context>, mut attempt: impl FnMut() -> Option<T>) -> T {
        let mut waiter = Waiter { collective, ..Waiter::new(self, lane, false) };
        loop {
            waiter.step();
            if let Some(value) = attempt() {
                return value;
            }
        }
    }
}
