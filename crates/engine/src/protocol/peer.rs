//! What a lane keeps for each process that it has talked to.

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
    pub link: Link,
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
            let link = Link::new(self.node, index, self.lane)?;
            let (backlog, streams, arriving, is_listed) = Default::default();
            self.by_index.resize_with(self.by_index.len().max(index + 1), || None);
            self.by_index[index] = Some(Box::new(Peer { link, backlog, streams, arriving, is_listed }));
        }
        Ok(self.by_index[index].as_deref_mut().expect("it was just made"))
    }

    /// A peer that must be reachable, as it has been heard from or sent to.
    #[inline]
    pub(super) fn get(&mut self, process: Process) -> &mut Peer {
        self.connect(process).unwrap_or_else(|error| Engine::get().expect("frames need an engine").fail(&error))
    }

    /// Sends a frame with no payload, now or when there is room.
    pub(super) fn notify(&mut self, process: Process, header: Header, details: [u64; 4]) {
        let peer = self.get(process);
        if !(peer.backlog.is_empty() && peer.link.post(header, details, 0, |_| {})) {
            peer.backlog.push_back(Queued::Notice(header, details));
            self.update_list(process);
        }
    }

    /// Lists the peer if it has work, for [`Peers::take_busy`].
    pub(super) fn update_list(&mut self, process: Process) {
        let peer = self.get(process);
        if !(peer.is_listed || peer.backlog.is_empty() && peer.streams.is_empty()) {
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
        Some(&self.by_index.get(process.index())?.as_ref()?.link)
    }

    pub(super) fn is_closed(&self, process: Process) -> bool {
        self.link(process).is_none_or(|link| link.neighbour().is_closed())
    }

    pub(super) fn await_room(&self) {
        self.busy().filter_map(|process| self.link(process)).for_each(Link::await_room);
    }
}
