//! The program's requests, from their making to their end.

use super::arguments::Arguments;
use super::operations::{Flight, Operation, Upshot};
use super::{Checker, checker};
use crate::kinds;
use crate::observation::{Function, Proceed};
use crate::prelude::*;
use std::collections::{BTreeMap, HashMap};
use tutti_check::Mistake;
use tutti_check::record::{Ending, Fate, Index, Leftover};
use tutti_engine::Engine;

/// Requests are looked at after at least this many operations.
const SWEEP_INTERVAL: usize = 256;
/// Beyond this many, requests that were over at once are not followed, to leave the engine's slots to those that need them.
const MOST_FOLLOWED: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Plain(Request),
    Lasting(Word),
}

struct Entry {
    /// Where it was made.
    site: Index,
    /// None while it is inactive.
    flight: Option<Flight>,
    /// What each start does, if it is persistent.
    repeated: Option<Operation>,
    was_cancelled: bool,
}

/// A call that may end a request takes its entry out first, since another thread may be given the same handle at once.
#[derive(Default)]
pub(super) struct Ledger {
    entries: HashMap<Key, Entry>,
    since_sweep: usize,
}

impl Key {
    fn of(handle: RequestHandle) -> Option<Self> {
        match handle {
            RequestHandle::Null => None,
            RequestHandle::Plain(request) => Some(Self::Plain(request)),
            RequestHandle::Lasting(lasting) => Some(Self::Lasting(lasting.handle())),
        }
    }

    fn at(slot: RequestSlot) -> Option<Self> {
        Self::of(slot.get().ok()?)
    }

    /// How its operation went, if the engine has finished it.
    fn peek(self) -> Option<Upshot> {
        let active = match self {
            Self::Plain(request) => request,
            Self::Lasting(handle) => Lasting::find(handle)?.active()?,
        };
        Some(Upshot::Over(Engine::get()?.peek(active)?.status))
    }
}

impl Ledger {
    fn take(&mut self, slot: RequestSlot) -> Option<(Key, Entry)> {
        self.entries.remove_entry(&Key::at(slot)?)
    }

    pub fn leftovers(&self) -> impl Iterator<Item = Leftover> {
        let mut counts = BTreeMap::new();
        self.entries.values().for_each(|entry| *counts.entry((entry.site, entry.flight.is_some())).or_default() += 1);
        counts.into_iter().map(|((site, is_active), count)| {
            let (mistake, noun) =
                if is_active { (Mistake::NeverCompleted, "request") } else { (Mistake::Leak, "persistent request") };
            Leftover { mistake, site, noun: noun.to_owned(), count }
        })
    }
}

impl Checker {
    /// Notes the request that a call has made. A persistent one comes with what is `repeated`.
    pub(super) fn note_request(
        &mut self,
        arguments: Arguments,
        site: Index,
        flight: Flight,
        repeated: Option<Operation>,
    ) {
        let made = || Key::at(*arguments.slots().first()?).filter(|&key| key != Key::Plain(Request::COMPLETE));
        // All operations that are over at once share one handle. This one needs its own.
        if let Some(engine) = Engine::get().filter(|_| made().is_none() && self.requests.entries.len() < MOST_FOLLOWED)
            && let Ok(request) = engine.spawn(engine.world_context(), async { Ok(()) })
        {
            arguments.replace_request(request);
        }
        let (key, mut flight) = (made(), Some(flight));
        if let Some(over) = flight.take_if(|_| key.is_none() || repeated.is_some()) {
            self.finish(over, Upshot::All(Fate::AsPosted), Ending::Unseen, arguments);
        }
        self.requests.entries.extend(key.map(|key| (key, Entry { site, flight, repeated, was_cancelled: false })));
    }

    /// Now and then, tells of transfers that are over, so that a late wait does not hold up the launcher's pairing.
    pub(super) fn sweep_requests(&mut self) {
        self.requests.since_sweep += 1;
        if self.requests.since_sweep < SWEEP_INTERVAL.max(self.requests.entries.capacity()) {
            return;
        }
        let mut entries = std::mem::take(&mut self.requests).entries;
        for (key, entry) in &mut entries {
            if let Some(flight) = entry.flight.as_mut().filter(|flight| !flight.is_settled())
                && let Some(upshot) = key.peek()
            {
                self.settle(flight, upshot);
            }
        }
        self.requests.entries = entries;
    }
}

pub(super) fn start(arguments: Arguments, proceed: Proceed) -> Result<()> {
    let slots = arguments.slots();
    {
        let mut checker = checker();
        let site = checker.journal.site(arguments.name);
        for &slot in &slots {
            let Some((key, mut entry)) = checker.requests.take(slot) else { continue };
            if let Some(operation) = entry.repeated.clone().filter(|_| entry.flight.is_none()) {
                (entry.flight, entry.was_cancelled) = (Some(checker.begin(operation, site, true)), false);
            }
            checker.requests.entries.insert(key, entry);
        }
        checker.journal.flush_news();
    }
    arguments.run(proceed, 0).0.inspect_err(|_| {
        let mut checker = checker();
        for key in slots.iter().filter(|&&slot| !is_active(slot)).filter_map(|&slot| Key::at(slot)) {
            if let Some(flight) = checker.requests.entries.get_mut(&key).and_then(|entry| entry.flight.take()) {
                checker.finish(flight, Upshot::All(Fate::Void), Ending::Unseen, arguments);
            }
        }
    })
}

fn is_active(slot: RequestSlot) -> bool {
    slot.get().is_ok_and(|request| request.active().is_some())
}

/// Runs a wait or a test.
pub(super) fn complete(arguments: Arguments, proceed: Proceed) -> Result<()> {
    let slots = arguments.slots();
    let is_forced = match arguments.function {
        Function::Wait | Function::Waitall => true,
        Function::Waitany | Function::Waitsome => slots.iter().filter(|&&slot| is_active(slot)).count() == 1,
        _ => false,
    };
    let taken = {
        let mut checker = checker();
        Vec::from_iter(
            slots.iter().enumerate().filter_map(|(index, &slot)| Some((index, checker.requests.take(slot)?))),
        )
    };
    let (result, statuses) = arguments.run(proceed, slots.len());
    // The statuses of `some` follow the order of the requests, as do those of `all`, which has one for each.
    let has_one_each = arguments.find(&["statuses"]).is_some() && arguments.find(&["indices_out"]).is_none();
    let indices =
        || arguments.results("indices_out", usize::try_from(*arguments.results("optional_out", 1)?.first()?).ok()?);
    let (mut checker, mut ending) = (checker(), None);
    for (index, (key, mut entry)) in taken {
        if let Some(flight) = entry.flight.take_if(|_| !is_active(slots[index])) {
            let position = indices().map_or(if has_one_each { index } else { 0 }, |indices| {
                indices.partition_point(|&other| (other as usize) < index)
            });
            let awaited =
                || if is_forced { Ending::Awaited(checker.journal.site(arguments.name)) } else { Ending::Chosen };
            let ending = *ending.get_or_insert_with(awaited);
            checker.finish(flight, Upshot::of(statuses.get(position)), ending, arguments);
        }
        if entry.flight.is_some() || entry.repeated.is_some() {
            checker.requests.entries.insert(key, entry);
        }
    }
    result
}

/// A program that has seen an operation complete may reuse its buffers, though it must still end the request.
pub(super) fn note_look(arguments: Arguments) {
    let by_value = arguments.of_kind("request").and_then(|request| Key::of(kinds::request(request).ok()?));
    let mut checker = checker();
    for key in arguments.slots().into_iter().filter_map(Key::at).chain(by_value) {
        let flight = checker.requests.entries.get_mut(&key).and_then(|entry| entry.flight.as_mut());
        if let Some((flight, upshot)) = flight.and_then(|flight| Some((flight, key.peek()?))) {
            let flight = std::mem::take(flight);
            checker.finish(flight, upshot, Ending::Chosen, arguments);
        }
    }
}

pub(super) fn note_cancel(arguments: Arguments) {
    for key in arguments.slots().into_iter().filter_map(Key::at) {
        checker().requests.entries.entry(key).and_modify(|entry| entry.was_cancelled = true);
    }
}

pub(super) fn free(arguments: Arguments, proceed: Proceed) -> Result<()> {
    let taken = arguments.slots().first().and_then(|&slot| checker().requests.take(slot));
    let upshot = taken.as_ref().and_then(|(key, _)| key.peek());
    let result = arguments.run(proceed, 0).0;
    match taken {
        Some((key, entry)) if result.is_err() => _ = checker().requests.entries.insert(key, entry),
        Some((_, Entry { flight: Some(flight), was_cancelled, .. })) => {
            let assumed = Upshot::All(if was_cancelled { Fate::Unknown } else { Fate::AsPosted });
            checker().finish(flight, upshot.unwrap_or(assumed), Ending::Unseen, arguments);
        }
        _ => {}
    }
    result
}
