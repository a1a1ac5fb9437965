//! Putting every host's ticks on the launcher's clock.

use super::Member;
use crate::placement::HOME;
use std::collections::BTreeMap;
use tutti_profile::records::Reading;

/// Over a shorter time, the error of two soundings is more than the drift that they would show.
const SHORTEST_BASELINE: u64 = 1_000_000_000;
/// Clocks that drift can contradict each other for ever.
const MOST_ROUNDS: usize = 16;

/// Nanoseconds a tick.
pub fn rate(first: Reading, last: Reading) -> f64 {
    last.nanoseconds.saturating_sub(first.nanoseconds) as f64 / last.ticks.saturating_sub(first.ticks).max(1) as f64
}

/// One host's clock. Its ranks share it, so that no error can change the order of their events.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    ticks: u64,
    nanoseconds: i64,
    rate: f64,
}

impl Clock {
    /// That of each host which has reported.
    pub fn of_hosts(members: &[Member]) -> BTreeMap<usize, Self> {
        let mut hosts = BTreeMap::<usize, Vec<&Member>>::new();
        members.iter().for_each(|member| hosts.entry(member.host.0).or_default().push(member));
        hosts.into_iter().filter_map(|(host, members)| Some((host, Self::of(host, &members)?))).collect()
    }

    fn of(host: usize, members: &[&Member]) -> Option<Self> {
        let summaries = members.iter().filter_map(|member| Some((member.summary.as_ref()?, member.greeted)));
        let readings = summaries.clone().flat_map(|(summary, _)| summary.span);
        let (start, end) = ends(readings)?;
        let (anchor, rate) = match ends(summaries.clone().flat_map(|(summary, _)| summary.soundings.iter().copied())) {
            _ if host == HOME => (start, rate(start, end)),
            Some((first, last)) => {
                let run = end.nanoseconds.saturating_sub(start.nanoseconds);
                let is_long = last.nanoseconds.saturating_sub(first.nanoseconds) >= SHORTEST_BASELINE.max(run / 2);
                (first, if is_long { rate(first, last) } else { rate(start, end) })
            }
            // The rank that took the soundings has not reported, but another started soon after its greeting.
            None => {
                let (summary, nanoseconds) = summaries.clone().next()?;
                (Reading { nanoseconds, ..summary.span[0] }, rate(start, end))
            }
        };
        Some(Self { ticks: anchor.ticks, nanoseconds: anchor.nanoseconds as i64, rate })
    }

    /// The launcher's nanoseconds.
    pub fn at(&self, ticks: u64) -> i64 {
        self.nanoseconds.saturating_add((ticks.wrapping_sub(self.ticks) as i64 as f64 * self.rate).floor() as i64)
    }
}

fn ends(readings: impl Iterator<Item = Reading> + Clone) -> Option<(Reading, Reading)> {
    readings.clone().min_by_key(|reading| reading.ticks).zip(readings.max_by_key(|reading| reading.ticks))
}

/// Puts clocks forward until no message arrives before it was sent. Each of `messages` has the host and the ticks of
/// both its ends. A sounding is only as good as half its round trip, which is slower than a message.
pub fn respect_causality(clocks: &mut BTreeMap<usize, Clock>, messages: impl Iterator<Item = [(usize, u64); 2]>) {
    let flight = |clocks: &BTreeMap<usize, Clock>, ends: [(usize, u64); 2]| {
        let [sent, received] = ends.map(|(host, ticks)| clocks[&host].at(ticks));
        received.saturating_sub(sent)
    };
    let mut quickest = BTreeMap::new();
    for message @ [(from, _), (to, _)] in messages.filter(|[(from, _), (to, _)]| from != to) {
        let best = quickest.entry((from, to)).or_insert(message);
        if flight(clocks, message) < flight(clocks, *best) {
            *best = message;
        }
    }
    for _ in 0..MOST_ROUNDS {
        for (&(_, to), &message) in &quickest {
            let lead = flight(clocks, message).saturating_sub(1).min(0);
            clocks.entry(to).and_modify(|clock| clock.nanoseconds = clock.nanoseconds.saturating_sub(lead));
        }
    }
}
