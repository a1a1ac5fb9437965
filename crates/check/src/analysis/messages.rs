//! Pairing each send with the receive that took it.
//!
//! Messages with one envelope do not overtake each other, so the nth of them went to the nth receive, in the order of
//! posting, that got a message with that envelope.

use super::Origin;
use super::findings::{Findings, Party, Who};
use super::replay::Moments;
use crate::Mistake;
use crate::record::{Data, Fate, Id, Index, Transfer, Way};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

type Key = (Who, Id);

/// The messages for one rank of one communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mailbox {
    place: u64,
    side: bool,
    rank: u32,
}

/// None is a wildcard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Envelope {
    mailbox: Mailbox,
    source: Option<u32>,
    tag: Option<i32>,
}

struct Pending {
    origin: Origin,
    transfer: Transfer,
    fate: Option<Fate>,
}

/// The unpaired transfers with one envelope. All sends are of one rank, as are all receives, so they sort by age.
#[derive(Default)]
struct Queue {
    sends: BTreeSet<Key>,
    receives: BTreeSet<Key>,
}

/// The transfers that have not been paired.
#[derive(Default)]
pub(super) struct Messages {
    pending: FxHashMap<Key, Pending>,
    /// A receive with a wildcard is in the queue of its pattern until its fate is known.
    queues: FxHashMap<Envelope, Queue>,
    /// The queues that wait to learn what an older receive with a wildcard got.
    held: FxHashMap<Key, FxHashSet<Envelope>>,
    /// Where a transfer's fate will never be known, so that no later one can be paired.
    lost: FxHashSet<Mailbox>,
    /// The ranks whose records may be out of order.
    pub threaded: FxHashSet<Who>,
}

impl Pending {
    fn envelope(&self) -> Envelope {
        let Transfer { place, peer, tag, way, .. } = self.transfer;
        let (side, rank, source) = match way {
            Way::Receive => (place.side, place.rank, peer),
            _ => (place.peer_side(), peer.unwrap_or_default(), Some(place.rank)),
        };
        let (source, tag) = match self.fate {
            Some(Fate::Received(source, tag, _)) => (Some(source), Some(tag)),
            _ => (source, tag),
        };
        Envelope { mailbox: Mailbox { place: place.id, side, rank }, source, tag }
    }

    fn party(&self) -> Party {
        Party { who: self.origin.who, site: self.transfer.site }
    }

    /// Such as "rank 0 sends 4 MPI_INT to rank 1 with tag 7 on MPI_COMM_WORLD".
    fn describe_send(&self, to: Who, findings: &Findings) -> String {
        let Transfer { data, tag, place, .. } = self.transfer;
        let what = data.map_or_else(|| "an object".to_owned(), |data| findings.describe(data));
        let (tag, name) = (tag.unwrap_or_default(), findings.names.get(place.name));
        format!("{} sends {what} to {to} with tag {tag} on {name}", self.origin.who)
    }
}

impl Queue {
    fn of(&mut self, way: Way) -> &mut BTreeSet<Key> {
        if way == Way::Receive { &mut self.receives } else { &mut self.sends }
    }
}

impl Messages {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn post(&mut self, origin: Origin, transfer: Transfer) {
        self.insert(Pending { origin, transfer, fate: None });
    }

    pub fn describe(&mut self, key: Key, site: Index, data: Data) {
        if let Some(Pending { transfer, .. }) = self.pending.get_mut(&key) {
            (transfer.site, transfer.data) = (site, Some(data));
        }
    }

    fn insert(&mut self, pending: Pending) {
        let (key, envelope) = ((pending.origin.who, pending.transfer.id), pending.envelope());
        if self.lost.contains(&envelope.mailbox) {
            return pending.origin.need.waive();
        }
        self.queues.entry(envelope).or_default().of(pending.transfer.way).insert(key);
        self.pending.insert(key, pending);
    }

    fn remove(&mut self, key: Key) -> Option<Pending> {
        let pending = self.pending.remove(&key)?;
        let queue = self.queues.get_mut(&pending.envelope())?;
        queue.of(pending.transfer.way).remove(&key);
        if queue.sends.is_empty() && queue.receives.is_empty() {
            self.queues.remove(&pending.envelope());
        }
        Some(pending)
    }

    pub fn settle(&mut self, key: Key, fate: Fate, findings: &mut Findings) {
        let Some(mut pending) = self.remove(key) else { return };
        pending.fate = Some(fate);
        let envelope = pending.envelope();
        if fate == Fate::Void {
            pending.origin.need.waive();
        } else {
            self.insert(pending);
            if fate == Fate::Unknown || envelope.source.is_none() || envelope.tag.is_none() {
                self.give_up(envelope.mailbox);
            }
        }
        for envelope in self.held.remove(&key).into_iter().flatten().chain([envelope]) {
            while let Some((send, receive)) = self.next_pair(envelope) {
                self.judge(&send, &receive, findings);
            }
        }
    }

    fn give_up(&mut self, mailbox: Mailbox) {
        self.lost.insert(mailbox);
        for (_, queue) in self.queues.extract_if(|envelope, _| envelope.mailbox == mailbox) {
            for key in queue.sends.iter().chain(&queue.receives) {
                self.held.remove(key);
                self.pending.remove(key).inspect(|pending| pending.origin.need.waive());
            }
        }
    }

    /// The oldest send and receive with `envelope`, once nothing can come between them.
    fn next_pair(&mut self, envelope: Envelope) -> Option<(Pending, Pending)> {
        let queue = self.queues.get(&envelope)?;
        let (send, receive) = (*queue.sends.first()?, *queue.receives.first()?);
        self.pending[&send].fate.and(self.pending[&receive].fate)?;
        let patterns = [(None, envelope.tag), (envelope.source, None), (None, None)];
        let oldest = |(source, tag)| self.queues.get(&Envelope { source, tag, ..envelope })?.receives.first().copied();
        if let Some(rival) = patterns.into_iter().filter_map(oldest).find(|&rival| rival < receive) {
            self.held.entry(rival).or_default().insert(envelope);
            return None;
        }
        self.remove(send).zip(self.remove(receive))
    }

    fn judge(&self, send: &Pending, receive: &Pending, findings: &mut Findings) {
        send.origin.need.set(Moments::from_iter([receive.origin.moment]));
        receive.origin.need.set(Moments::from_iter([send.origin.moment]));
        let (Some(sent), Some(room)) = (send.transfer.data, receive.transfer.data) else { return };
        // Threads that race with one envelope may be paired wrongly, which the length then mostly shows.
        let is_racy = self.threaded.contains(&send.origin.who) || self.threaded.contains(&receive.origin.who);
        if is_racy && !matches!(receive.fate, Some(Fate::Received(.., bytes)) if bytes == sent.bytes) {
            return;
        }
        let truncation = (sent.bytes > room.bytes).then(|| (Mistake::Truncation, String::new()));
        let found = findings.compare(sent, room).into_iter().chain(truncation).min_by_key(|found| found.0);
        if let Some((mistake, place)) = found {
            findings.add(mistake, &[send.party(), receive.party()], 1, |findings| {
                let sending = send.describe_send(receive.origin.who, findings);
                format!("{sending}, where the receive is for {}{place}", findings.describe(room))
            });
        }
    }

    /// Pairs what can still be paired, and reports the other messages for ranks that have finalized.
    pub fn conclude(&mut self, has_closed: impl Fn(Who) -> bool, findings: &mut Findings) {
        let unsettled = self.pending.iter().filter(|(_, pending)| pending.fate.is_none()).map(|(&key, _)| key);
        BTreeSet::from_iter(unsettled).into_iter().for_each(|key| self.settle(key, Fate::AsPosted, findings));
        for send in BTreeMap::from_iter(&self.pending).values().filter(|one| one.transfer.way != Way::Receive) {
            let to = send.transfer.peer_in_job.map(|rank| Who { rank: rank as usize, ..send.origin.who });
            if let Some(to) = to.filter(|&to| has_closed(to)) {
                findings.add(Mistake::NeverReceived, &[send.party()], 1, |findings| send.describe_send(to, findings));
            }
        }
    }
}
