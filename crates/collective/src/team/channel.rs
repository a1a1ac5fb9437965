//! The link that the engine gives to one call.

use super::Shared;
use crate::call::Call;
use crate::hierarchy::{Level, Placement};
use crate::link::{Link, mismatch};
use crate::shared::Board;
use std::cell::{Cell, OnceCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use tutti_base::{Error, Result};
use tutti_datatype::Buffer;
use tutti_engine::{Envelope, Mode, Request};

/// Long enough that a segment's latency is lost in its transfer, even over a network.
const SEGMENT: usize = 2 << 20;

pub struct Channel<'a> {
    team: &'a Shared,
    board: Option<&'a Board>,
    rank: usize,
    size: usize,
    tag: i32,
    /// Whether every message must fill its buffer. Algorithms that pass data on cannot do with less.
    exact: Cell<bool>,
    failure: OnceCell<Error>,
}

pub struct Transfer {
    request: Request,
    /// For a receive, its peer and the length of its buffer.
    expected: Option<(usize, usize)>,
}

impl<'a> Channel<'a> {
    #[inline(always)]
    pub(super) fn new(team: &'a Shared, call: &Call, sequence: u64) -> Self {
        let (tag, exact) = (sequence as i32 & i32::MAX, Cell::new(!call.collective.has_private_lengths()));
        Self { team, board: None, rank: team.rank, size: team.members.len(), tag, exact, failure: OnceCell::new() }
    }

    #[inline(always)]
    pub fn use_board(&mut self, board: &'a Board, blocking: bool) {
        board.set_blocking(blocking);
        self.board = Some(board);
    }

    pub(super) fn team(&self) -> &'a Shared {
        self.team
    }

    /// The first failure, if there was one.
    #[inline(always)]
    pub fn outcome(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    /// `source` is the sender's index among the receiver's peers.
    #[inline]
    fn envelope(&self, source: usize) -> Envelope {
        Envelope { context: self.team.context.collective(), source: source as i32, tag: self.tag }
    }

    #[inline]
    fn started(&self, request: Result<Request>, expected: Option<(usize, usize)>) -> Transfer {
        Transfer { request: request.map_err(|error| self.fail(error)).unwrap_or(Request::COMPLETE), expected }
    }

    #[inline(never)]
    fn poll_transfer(&self, transfer: &Transfer) -> Poll<()> {
        let Some(outcome) = self.team.engine.take(transfer.request) else { return Poll::Pending };
        match (outcome.result(), transfer.expected) {
            (Err(error), _) => self.fail(error),
            (Ok(status), Some((peer, room))) if status.bytes != room && self.exact.get() => {
                self.fail(mismatch(if peer < self.size { peer } else { peer - self.size }, status.bytes, room));
            }
            _ => {}
        }
        Poll::Ready(())
    }
}

impl Link for Channel<'_> {
    type Transfer = Transfer;

    #[inline]
    fn rank(&self) -> usize {
        self.rank
    }

    #[inline]
    fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn remote_size(&self) -> usize {
        self.team.remote.as_ref().map_or(0, |remote| remote.len())
    }

    #[inline(never)]
    fn start_send(&self, buffer: &Buffer, to: usize) -> Transfer {
        let (process, source) = match &self.team.remote {
            Some(remote) if to >= self.size => (remote.get(to - self.size), remote.len() + self.rank),
            _ => (self.team.members.get(to), self.rank),
        };
        // After a failure the data may be wrong. An empty message makes its receiver fail too.
        let nothing = Buffer::empty();
        let buffer = if self.failure.get().is_some() && self.exact.get() { &nothing } else { buffer };
        self.started(self.team.engine.start_send(Mode::Standard, buffer, process, self.envelope(source)), None)
    }

    #[inline(never)]
    fn start_receive(&self, buffer: &Buffer, from: usize) -> Transfer {
        self.started(self.team.engine.start_receive(buffer, self.envelope(from).into()), Some((from, buffer.len())))
    }

    fn finish(&self, transfer: Transfer) -> impl Future<Output = ()> {
        poll_fn(move |_| self.poll_transfer(&transfer))
    }

    #[cold]
    fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    fn accept_short_messages(&self) {
        self.exact.set(false);
    }

    #[inline]
    fn segment(&self) -> usize {
        SEGMENT
    }

    #[inline(always)]
    fn board(&self) -> &Board {
        self.board.expect("an algorithm that uses the board runs only in its turn")
    }

    fn placement(&self) -> &Placement {
        &self.team.levels().placement
    }

    fn run_at<'a>(&'a self, level: Level, call: &'a Call) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>> {
        Box::pin(self.team.levels().team(level).0.run_part(call))
    }

    #[inline(always)]
    fn must_wake(&self) -> bool {
        self.team.engine.must_wake()
    }

    #[cold]
    fn wake(&self, rank: Option<usize>) {
        let Shared { engine, members, .. } = self.team;
        rank.map_or_else(|| engine.wake(members), |rank| engine.wake_one(members.get(rank)));
    }
}
