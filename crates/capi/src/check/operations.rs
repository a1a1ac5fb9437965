//! The start and the end of an operation, in any of its forms.

use super::arguments::Arguments;
use super::plan::{Plan, Role};
use super::{Checker, checker};
use crate::observation::Proceed;
use crate::prelude::*;
use std::collections::HashSet;
use std::thread::ThreadId;
use tutti_check::rank::{Access, Conflict, Lease};
use tutti_check::record::{Collective, Ending, Fate, Id, Index, Record, Transfer, Way};
use tutti_engine::Status;

/// What a call does, or each start of the persistent request that it makes.
#[derive(Clone, Default)]
pub(super) struct Operation {
    pub access: Access,
    pub transfers: Vec<Transfer>,
    pub collective: Option<Collective>,
}

/// An operation under way.
#[derive(Default)]
pub(super) struct Flight {
    lease: Option<Lease>,
    /// All that the launcher knows of, and the transfers whose fate it does not know yet.
    ids: Vec<Id>,
    unsettled: Vec<(Id, Way)>,
    /// Whether timing chooses the message that it receives.
    is_choice: bool,
}

/// What the checker must know of the way that the program has come.
#[derive(Default)]
pub(super) struct Course {
    ids: Id,
    thread: Option<ThreadId>,
    has_threads: bool,
    /// The flights that are choices, and the places where a probe has chosen a message that no receive has taken yet.
    choices: usize,
    pub probed: HashSet<u64>,
}

/// How an operation went.
#[derive(Clone, Copy)]
pub(super) enum Upshot {
    Over(Status),
    /// The same for all its transfers.
    All(Fate),
}

impl Upshot {
    pub fn of(status: Option<UserStatus>) -> Self {
        status.map_or(Self::Over(Status::EMPTY), |status| {
            let (source, tag) = (status.field(MPI_F_SOURCE), status.field(MPI_F_TAG));
            Self::Over(Status { source, tag, bytes: status.bytes(), cancelled: status.is_cancelled() })
        })
    }

    pub fn fate(self, way: Way) -> Fate {
        match self {
            Self::All(fate) => fate,
            Self::Over(status) if status.cancelled => Fate::Void,
            Self::Over(_) if way != Way::Receive => Fate::AsPosted,
            Self::Over(Status { source, tag, bytes, .. }) => {
                u32::try_from(source).map_or(Fate::Unknown, |source| Fate::Received(source, tag, bytes as u64))
            }
        }
    }
}

impl Flight {
    pub fn is_settled(&self) -> bool {
        self.unsettled.is_empty()
    }
}

/// Runs a call that is, starts or prepares an operation.
pub(super) fn perform(plan: &Plan, arguments: Arguments, proceed: Proceed) -> Result<()> {
    let makes_request = arguments.find(&["request_out"]).is_some();
    let (site, flight, repeated) = {
        let mut checker = checker();
        let site = checker.journal.site(arguments.name);
        let operation = match plan.role {
            Role::Transfer => checker.describe_transfer(arguments, site),
            Role::MatchedReceive => checker.describe_matched_receive(arguments, site),
            Role::Collective => checker.describe_collective(arguments, site),
            _ => None,
        };
        let mut operation = operation.unwrap_or_default();
        if arguments.row.chapter == "files" {
            operation.access = file_access(arguments);
        }
        // Of a persistent collective it is the making that ranks must do in order, and not the starts.
        let repeated = plan.is_persistent.then(|| {
            let making = Operation { collective: operation.collective.take(), ..Operation::default() };
            std::mem::replace(&mut operation, making)
        });
        let flight = checker.begin(operation, site, makes_request);
        checker.journal.flush_news();
        (site, flight, repeated)
    };
    let (result, statuses) = arguments.run(proceed, 1);
    let mut checker = checker();
    match result.as_ref().map_err(Error::class) {
        Ok(()) if makes_request => checker.note_request(arguments, site, flight, repeated),
        // These two come after the match.
        Ok(()) | Err(Class::Truncate | Class::Type) if !makes_request => {
            checker.finish(flight, Upshot::of(statuses.get(0)), Ending::Awaited(site), arguments);
        }
        _ => {
            let fate = if arguments.find(&["interface"]).is_some() { Fate::Unknown } else { Fate::Void };
            checker.finish(flight, Upshot::All(fate), Ending::Unseen, arguments);
        }
    }
    result
}

fn file_access(arguments: Arguments) -> Access {
    let buffer = |kind| {
        let index = arguments.find(&[kind])?;
        arguments.shape(index).and_then(|(count, datatype)| arguments.items(index, count, datatype))
    };
    Access { reads: Vec::from_iter(buffer("send_block")), writes: Vec::from_iter(buffer("receive_block")) }
}

impl Checker {
    fn note_thread(&mut self) {
        let this = std::thread::current().id();
        if *self.course.thread.get_or_insert(this) != this && !std::mem::replace(&mut self.course.has_threads, true) {
            self.journal.write(&Record::Threads);
        }
    }

    pub(super) fn next_id(&mut self) -> Id {
        self.note_thread();
        self.course.ids += 1;
        self.course.ids
    }

    /// Records the start of an operation, which `outlasts` the call at `site` or does not.
    pub(super) fn begin(&mut self, operation: Operation, site: Index, outlasts: bool) -> Flight {
        let (conflict, lease) = self.memory.begin(&operation.access, site, outlasts);
        if let Some(Conflict { mistake, earlier, shared }) = conflict {
            let particulars = format!("{} bytes at {:#x} are used twice", shared.len(), shared.start);
            self.journal.write(&Record::Mistake(mistake, earlier.into_iter().chain([site]).collect(), particulars));
        }
        let mut flight = Flight { lease, ..Flight::default() };
        for transfer in operation.transfers {
            let id = self.next_id();
            if transfer.way == Way::Receive {
                flight.is_choice = self.course.probed.remove(&transfer.place.id) || transfer.peer.is_none();
            }
            flight.ids.push(id);
            flight.unsettled.push((id, transfer.way));
            self.journal.write(&Record::Transfer(Transfer { id, ..transfer }));
        }
        if let Some(collective) = operation.collective {
            let id = self.next_id();
            flight.ids.push(id);
            self.journal.write(&Record::Collective(Collective { id, ..collective }));
        }
        self.course.choices += usize::from(flight.is_choice);
        self.sweep_requests();
        flight
    }

    /// Tells the launcher what became of a flight's transfers, unless it knows.
    pub(super) fn settle(&mut self, flight: &mut Flight, upshot: Upshot) {
        flight.unsettled.drain(..).for_each(|(id, way)| self.journal.write(&Record::Fate(id, upshot.fate(way))));
    }

    /// Records that the program has come past the end of operation `id`.
    pub(super) fn end(&mut self, id: Id, ending: Ending) {
        self.note_thread();
        // A pending wildcard could have taken another message, and so have let its sender go on.
        let is_open = self.course.choices > 0 || !self.course.probed.is_empty();
        let ending = if is_open && ending != Ending::Unseen { Ending::Chosen } else { ending };
        self.journal.write(&Record::End(id, ending));
    }

    /// Records the end of a flight, in the call that has these `arguments`.
    pub(super) fn finish(&mut self, mut flight: Flight, upshot: Upshot, ending: Ending, arguments: Arguments) {
        self.settle(&mut flight, upshot);
        flight.ids.iter().for_each(|&id| self.end(id, ending));
        self.course.choices -= usize::from(flight.is_choice);
        if let Some((mistake, start)) = flight.lease.and_then(|lease| self.memory.end(lease, ending != Ending::Unseen))
        {
            let sites = vec![start, self.journal.site(arguments.name)];
            self.journal.write(&Record::Mistake(mistake, sites, "that happened between these two calls".to_owned()));
        }
    }
}
