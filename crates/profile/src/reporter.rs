//! Telling the launcher: when MPI ends, when the process does, and now and then in case it is killed outright.

use crate::records::{ALLOWANCE_REQUEST, CLOCK_REQUEST, EVENTS_TOPIC, Peer, Reading, SUMMARY_TOPIC, Summary};
use crate::track::Track;
use crate::{clock, last_words, lock, timeline};
use serde::Serialize;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use tutti_base::{Result, settings};
use tutti_bootstrap::Client;
use tutti_bootstrap::wire::Message;

/// A report follows the one before after this long, or after this part of the run so far if that is longer.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const PART_OF_RUN: u32 = 10;
/// The round trips to the launcher of which the quickest relates its clock to this host's.
const SOUNDING_TRIES: usize = 16;

struct Reporter {
    client: &'static Client,
    identify: fn(usize) -> Peer,
    process: u32,
    start: Reading,
}

static REPORTER: OnceLock<Reporter> = OnceLock::new();
/// Empty unless this rank asks the launcher's clock on behalf of its host. It is held throughout a report, so that
/// none overtakes another.
static SOUNDINGS: Mutex<Vec<Reading>> = Mutex::new(Vec::new());
static IS_ON: AtomicBool = AtomicBool::new(false);

/// Says whether the job is profiled: the settings ask for it, and there is a launcher that can take it.
///
/// Call it before the ranks meet, so that its round trips to the launcher do not make some start later than others.
pub fn prepare(client: &Client) -> Result<bool> {
    let is_wanted = settings::PROFILE.get() && client.hears_of_blockages();
    if is_wanted {
        let allowance = client.ask(Message::new(ALLOWANCE_REQUEST))?.field("events")?;
        let (nodes, rank) = (client.nodes(), client.rank());
        if allowance > 0 && nodes.ranks_on(nodes.node_of(rank)).next() == Some(rank) {
            lock(&SOUNDINGS).extend(sound(client));
        }
        timeline::open(allowance);
    }
    Ok(is_wanted)
}

/// Whether the process is between [`start`] and [`finish`].
#[inline(always)]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Starts a profile that was [prepared](prepare), or takes it up again. `identify` names the process that has an index.
pub fn start(client: &'static Client, identify: fn(usize) -> Peer) -> Result<()> {
    if REPORTER.get().is_none() {
        let listener = last_words::listen(report)?;
        tutti_transport::spawn_quietly("tutti-profile", move || {
            let began = Instant::now();
            loop {
                listener.serve(SHORTEST_PAUSE.max(began.elapsed() / PART_OF_RUN), report);
            }
        })?;
        client.before_abort(report);
        REPORTER.get_or_init(|| Reporter { client, identify, process: std::process::id(), start: clock::read() });
    }
    IS_ON.store(true, Relaxed);
    Ok(())
}

/// Sends the final counts, unless [`start`] follows.
pub fn finish() {
    if let Some(reporter) = REPORTER.get() {
        let (end, mut soundings) = (clock::read(), lock(&SOUNDINGS));
        IS_ON.store(false, Relaxed);
        if !soundings.is_empty() {
            soundings.truncate(1);
            soundings.extend(sound(reporter.client));
        }
        reporter.send(end, &soundings, true);
    }
}

pub(crate) fn identify(process: usize) -> Peer {
    REPORTER.get().map_or_else(Peer::default, |reporter| (reporter.identify)(process))
}

fn sound(client: &Client) -> Option<Reading> {
    clock::compare(SOUNDING_TRIES, || client.ask(Message::new(CLOCK_REQUEST)).ok()?.field("nanoseconds").ok())
}

/// Sends the counts so far. A forked child has a copy of them, and nothing to say.
fn report() {
    if let Some(reporter) = REPORTER.get().filter(|reporter| reporter.process == std::process::id()) {
        let soundings = lock(&SOUNDINGS);
        if is_on() {
            reporter.send(clock::read(), &soundings, false);
        }
    }
}

impl Reporter {
    /// The events are taken first, so that the summary has all their counters.
    fn send(&self, end: Reading, soundings: &[Reading], is_final: bool) {
        let tracks = Track::all();
        let events = Vec::from_iter(tracks.iter().map(|track| std::mem::take(&mut *lock(&track.events))));
        let threads = tracks.iter().map(|track| track.read(end.ticks)).collect();
        events.iter().filter(|events| !events.is_empty()).for_each(|events| self.post(EVENTS_TOPIC, events));
        let (job, full_since) = (identify(self.client.rank()).job, timeline::full_since());
        let (span, soundings) = ([self.start, end], soundings.to_vec());
        self.post(SUMMARY_TOPIC, &Summary { job, span, soundings, is_final, full_since, threads });
    }

    fn post(&self, topic: &str, record: &impl Serialize) {
        // If the launcher is gone, so is the job.
        self.client.send_record(topic, &postcard::to_allocvec(record).expect("every record has a known length"));
    }
}
