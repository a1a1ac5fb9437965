//! What a lane keeps for each process that it has talked to.

use super::outlet::Outlet;
use super::receive::Arriving;
use crate::{Engine, Process};
use std::collections::VecDeque;
use tutti_base::Result;
use tutti_transport::{Header, Link, Node};

/// What waits for room on a link.
pub(super) enum Queued {
    Send(u32),
    Notice(Header, [u64; 4]),
}

pub(super) struct Peer {
    pub outlet: Outlet,
    /// A send whose last frame the link has taken but not yet written.
    pub unflushed: Option<u32>,
    /// Whether it was last told through a socket that this lane is congested.
    pub was_warned: bool,
    /// Leaves in order, and before anything newer.
    pub backlog: VecDeque<Queued>,
    /// Matched sends with pieces to go. They yield to the backlog, so that they hold up no other message.
    pub streams: VecDeque<u32>,
    /// Its message of which `MORE` is to come.
    pub arriving: Option<Arriving>,
    is_listed: bool,
}

pub(super) struct Peers {
    by_index: Vec<Option<Box<Peer>>>,
    /// Those with a backlog or streams.
    busy: Vec<Process>,
    node: &'static Node,
    lane: usize,
}

impl Peers {
    pub(super) fn new(node: &'static Node, lane: usize) -> Self {
        Self { by_index: Vec::new(), busy: Vec::new(), node, lane }
    }

    #[inline(always)]
    pub(super) fn known(&mut self, process: Process) -> Option<&mut Peer> {
        self.by_index.get_mut(process.index())?.as_deref_mut()
    }

    pub(super) fn connect(&mut self, process: Process) -> Result<&mut Peer> {
        let index = process.index();
        if self.known(process).is_none() {
            let peer = Peer {
                outlet: Outlet::new(Link::new(self.node, index, self.lane)?),
                unflushed: None,
                was_warned: false,
                backlog: VecDeque::new(),
                streams: VecDeque::new(),
                arriving: None,
                is_listed: false,
            };
            self.by_index.resize_with(self.by_index.len().max(index + 1), || None);
            self.by_index[index] = Some(Box::new(peer));
        }
        Ok(self.by_index[index].as_deref_mut().expect("it was just made"))
    }

    /// A peer that must be reachable, as it has been heard from or sent to.
    #[inline]
    pub(super) fn get(&mut self, process: Process) -> &mut Peer {
        super::or_fail(self.connect(process))
    }

    /// Frees what is kept for an idle process of another job that has exited, so that jobs can come and go for ever.
    pub(super) fn forget(&mut self, process: Process) {
        let is_guest = Engine::get().is_some_and(|engine| process.index() >= engine.job_size());
        if let Some(place) = self.by_index.get_mut(process.index()) {
            place.take_if(|peer| is_guest && !peer.is_listed);
        }
    }

    /// Tells a peer behind a socket whether this lane is congested, unless it knows.
    pub(super) fn warn(&mut self, process: Process, is_congested: bool) {
        if !self.node.is_neighbour(process.index())
            && std::mem::replace(&mut self.get(process).was_warned, is_congested) != is_congested
        {
            self.notify(process, super::wire::about(super::wire::CONGESTED, is_congested.into(), 0), [0; 4]);
        }
    }

    pub(super) fn warned(&self) -> Vec<Process> {
        let is_warned = |&index: &usize| self.by_index[index].as_ref().is_some_and(|peer| peer.was_warned);
        (0..self.by_index.len()).filter(is_warned).map(Process::from_index).collect()
    }

    /// Sends a frame with no payload, now or when there is room.
    pub(super) fn notify(&mut self, process: Process, header: Header, details: [u64; 4]) {
        let peer = self.get(process);
        if !(peer.backlog.is_empty() && peer.outlet.link.post(header, details, 0, |_| {})) {
            peer.backlog.push_back(Queued::Notice(header, details));
        }
        self.update_list(process);
    }

    /// Lists the peer if it has work, for [`Peers::take_busy`].
    pub(super) fn update_list(&mut self, process: Process) {
        let peer = self.get(process);
        let is_flushed = peer.unflushed.is_none() && peer.outlet.link.is_flushed();
        if !(peer.is_listed || is_flushed && peer.backlog.is_empty() && peer.streams.is_empty()) {
            peer.is_listed = true;
            self.busy.push(process);
        }
    }

    /// Takes the peer at `position` off the list, which puts the last in its place.
    pub(super) fn take_busy(&mut self, position: usize) -> Process {
        let process = self.busy.swap_remove(position);
        self.get(process).is_listed = false;
        process
    }

    #[inline(always)]
    pub(super) fn are_idle(&self) -> bool {
        self.busy.is_empty()
    }

    pub(super) fn busy(&self) -> impl ExactSizeIterator<Item = Process> {
        self.busy.iter().copied()
    }

    fn link(&self, process: Process) -> Option<&Link> {
        Some(&self.by_index.get(process.index())?.as_ref()?.outlet.link)
    }

    pub(super) fn is_closed(&self, process: Process) -> bool {
        self.link(process).is_none_or(Link::is_closed)
    }

    pub(super) fn await_room(&self) {
        self.busy().filter_map(|process| self.link(process)).for_each(Link::await_room);
    }
}
