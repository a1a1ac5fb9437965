//! Counting data and algorithms. A process is its index in the engine's table.

use crate::records::{Envelope, Kind, Subject, Way, What};
use crate::track::{Counter, Own};
use crate::{clock, reporter, timeline};

/// The keys of [`Own::counter`] that are not those of traffic have one of these bits.
const ALGORITHM: u64 = 1 << 62;
pub(crate) const WAITING: u64 = 1 << 63;

impl Own {
    #[inline(always)]
    fn count_traffic(&mut self, kind: Kind, way: Way, process: usize, bytes: usize) -> &'static Counter {
        let key = (process as u64) << 3 | (kind as u64) << 1 | way as u64;
        let counter = self.counter(key, || Subject::Traffic(kind, way, reporter::identify(process)));
        counter.count.add(1);
        counter.bytes.add(bytes as u64);
        counter
    }

    #[inline(always)]
    fn credit_call(&self, bytes: usize) {
        self.current.inspect(|call| call.bytes.add(bytes as u64));
    }
}

/// Counts a message of the program's, also for the call in progress. One with an `envelope` is on the timeline.
#[inline]
pub fn sent(process: usize, envelope: Option<Envelope>, bytes: usize) {
    Own::with(|own| {
        let counter = own.count_traffic(Kind::PointToPoint, Way::Out, process, bytes).index;
        own.credit_call(bytes);
        if let Some(envelope) = envelope.filter(|_| timeline::is_open()) {
            timeline::add(own.track, clock::ticks(), bytes as u64, What::Send { counter, envelope });
        }
    });
}

/// Counts a receive that has just become complete, for the call in progress.
#[inline]
pub fn received(envelope: Envelope, bytes: usize) {
    Own::with(|own| {
        own.credit_call(bytes);
        if timeline::is_open() {
            timeline::add(own.track, clock::ticks_after_loads(), bytes as u64, What::Receive { envelope });
        }
    });
}

/// Counts so many bytes for each of some processes.
#[inline]
pub fn moved(kind: Kind, way: Way, shares: impl Iterator<Item = (usize, usize)>) {
    Own::with(|own| {
        shares
            .filter(|&(_, bytes)| bytes > 0)
            .for_each(|(process, bytes)| _ = own.count_traffic(kind, way, process, bytes));
    });
}

/// Counts a collective, also for the call in progress. `number` stands for its two `names`: its own and its algorithm's.
#[inline]
pub fn chose(number: u32, names: impl FnOnce() -> [&'static str; 2], bytes: usize) {
    Own::with(|own| {
        let counter = own.counter(ALGORITHM | u64::from(number), || {
            let [collective, name] = names().map(str::to_owned);
            Subject::Algorithm { collective, name }
        });
        counter.count.add(1);
        counter.bytes.add(bytes as u64);
        own.credit_call(bytes);
    });
}
