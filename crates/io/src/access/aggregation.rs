//! Collective buffering: interleaved pieces meet in aggregators' windows, so that the file sees long requests.
//!
//! The file is cut into windows, which the aggregators take in turn; a round is one window of each. An aggregator
//! gets the views of the ranks that it serves, and lays them over its window. So both sides work out each message's
//! length alone, no list of offsets travels, and data goes straight between the user's buffer and the window.
//! Every rank takes the rounds in order and skips those in which it has nothing to do.

use super::coverage::Coverage;
use super::mapping::Pages;
use super::plan::Share;
use super::{Direction, Transfer};
use crate::view::Tiling;
use std::ops::Range;
use std::sync::Arc;
use tutti_base::Result;
use tutti_collective::Team;
use tutti_datatype::{Buffer, Layout};
use tutti_engine::{Envelope, Mode, Request};

const VIEW_TAG: i32 = 0;
/// A pair of ranks may have messages in both directions, but of only one kind in each.
const DATA_TAG: i32 = 1;

/// What is left of one rank's stretch.
struct Client {
    rank: usize,
    tiling: Tiling,
    stream: Range<usize>,
}

impl Client {
    /// The next byte of the file, if any is left.
    fn place(&self) -> Option<u64> {
        (!self.stream.is_empty()).then(|| self.tiling.place(self.stream.start))
    }

    /// Takes off whatever lies before `end` in the file.
    fn take(&mut self, end: u64) -> Range<usize> {
        let taken = self.tiling.before(end, self.stream.clone());
        self.stream.start = taken.end;
        taken
    }
}

pub(super) struct Exchange<'a> {
    pub team: &'a Team,
    pub transfer: &'a Transfer,
    pub shares: &'a [Share],
    pub window: u64,
    pub aggregators: u64,
}

impl Exchange<'_> {
    /// Fails only if messages do. The inner result is the file system's, whose errors do not stop the exchange.
    pub async fn run(&self) -> Result<Result<()>> {
        let (me, transfer) = (self.team.rank(), self.transfer);
        let mut own = Client { rank: me, tiling: transfer.view.tiling().clone(), stream: self.shares[me].stream() };
        let seat = (0..self.aggregators).find(|&seat| self.rank_at(seat) == me);
        let mut clients = self.exchange_views(seat).await?;
        let (mut scratch, mut coverage, mut stored) = (transfer.backing.scratch(), Coverage::default(), Ok(()));
        loop {
            let own_round = own.place().map(|place| place / self.window / self.aggregators);
            let served_round = seat.and_then(|seat| self.next_round(seat, &mut clients));
            let Some(round) = own_round.into_iter().chain(served_round).min() else { return Ok(stored) };
            let mut requests = Vec::new();
            let local = self.start_own_pieces(&mut own, round, &mut requests);
            let Some(seat) = seat.filter(|_| served_round == Some(round)) else {
                self.finish(requests).await?;
                continue;
            };
            let end = (round * self.aggregators + seat + 1) * self.window;
            let pieces =
                clients.iter_mut().map(|client| (client.take(end), &*client)).filter(|(piece, _)| !piece.is_empty());
            let mut pieces: Vec<_> = pieces.collect();
            // Copying its own piece comes last, while the others' are under way.
            pieces.sort_by_key(|(_, client)| client.rank == me);
            let spans = pieces.iter().map(|(piece, client)| client.tiling.span(piece));
            let span =
                spans.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end)).unwrap_or_default();
            let mapped = self.map(&span, pieces.iter().map(|(piece, _)| piece.len()).sum());
            let image = scratch.take(if mapped.is_some() { 0 } else { (span.end - span.start) as usize })?;
            if transfer.direction == Direction::Read && mapped.is_none() {
                let read = transfer.backing.storage.read(span.start, image);
                image[*read.as_ref().unwrap_or(&0)..].fill(0);
                stored = stored.and(read.map(drop));
            }
            for (piece, client) in &pieces {
                let window = mapped.as_ref().map_or(&raw mut *image, |pages| pages.image);
                // SAFETY: either holds the span, and is left alone until the requests are over.
                let laid = unsafe { client.tiling.within(window, span.start, piece.clone()) };
                match (client.rank == me, transfer.direction) {
                    (true, Direction::Read) => local.copy_from(&laid, laid.len()),
                    (true, Direction::Write) => laid.copy_from(&local, laid.len()),
                    (false, direction) => {
                        requests.push(self.start(direction == Direction::Read, &laid, client.rank, DATA_TAG))
                    }
                }
            }
            self.finish(requests).await?;
            if transfer.direction == Direction::Write && mapped.is_none() {
                stored = stored.and_then(|()| self.write_covered(image, span.start, &pieces, &mut coverage));
            }
        }
    }

    /// The file's own pages as the window, where that pays. The ranks move `bytes` of the `span`.
    fn map(&self, span: &Range<u64>, bytes: usize) -> Option<Pages> {
        let Transfer { backing, direction, hints, .. } = self.transfer;
        let is_dense = hints.maps && 2 * bytes as u64 > span.end - span.start;
        let runs = std::iter::once(span.clone());
        is_dense.then(|| backing.mapping.pages(&backing.storage, *direction, span, runs, false))?
    }

    /// Aggregators are spread evenly over the ranks, and so over the machines.
    fn rank_at(&self, seat: u64) -> usize {
        (seat * self.team.size() as u64 / self.aggregators) as usize
    }

    /// The first window of the aggregator in `seat` that holds `place` or follows it.
    fn window_from(&self, seat: u64, place: u64) -> u64 {
        (place / self.window).saturating_sub(seat).next_multiple_of(self.aggregators) + seat
    }

    fn serves(&self, seat: u64, share: &Share) -> bool {
        share.bytes > 0 && self.window_from(seat, share.lowest) * self.window < share.end
    }

    /// Sends this rank's view to the aggregators that may serve it, and returns those that it may serve.
    async fn exchange_views(&self, seat: Option<u64>) -> Result<Vec<Client>> {
        let (me, view) = (self.team.rank(), &self.transfer.view);
        let served =
            (0..self.shares.len()).filter(|&rank| seat.is_some_and(|seat| self.serves(seat, &self.shares[rank])));
        let mut descriptions: Vec<_> =
            served.map(|rank| (rank, vec![0_u8; if rank == me { 0 } else { self.shares[rank].description }])).collect();
        let mut requests = Vec::new();
        for (rank, description) in descriptions.iter_mut().filter(|(rank, _)| *rank != me) {
            // SAFETY: the description outlives the request, which is awaited.
            let buffer = unsafe { Buffer::from_raw(description.as_mut_ptr(), description.len()) };
            requests.push(self.start(false, &buffer, *rank, VIEW_TAG));
        }
        // A rank that could not describe its view has announced no bytes.
        let own = view.description().unwrap_or_default();
        // SAFETY: likewise, and a send only reads it.
        let own = unsafe { Buffer::from_raw(own.as_ptr().cast_mut(), own.len()) };
        for seat in
            (0..self.aggregators).filter(|&seat| self.serves(seat, &self.shares[me]) && self.rank_at(seat) != me)
        {
            requests.push(self.start(true, &own, self.rank_at(seat), VIEW_TAG));
        }
        self.finish(requests).await?;
        let client = |(rank, description): (usize, Vec<u8>)| {
            let layout =
                if rank == me { view.tiling().layout.clone() } else { Arc::new(Layout::from_bytes(&description)?) };
            let share = &self.shares[rank];
            Ok(Client { rank, tiling: Tiling { displacement: share.displacement, layout }, stream: share.stream() })
        };
        descriptions.into_iter().map(client).collect()
    }

    /// Moves each client on to its next byte in a window of `seat`, and returns the first round that has one.
    fn next_round(&self, seat: u64, clients: &mut [Client]) -> Option<u64> {
        let rounds = clients.iter_mut().filter_map(|client| {
            loop {
                let place = client.place()?;
                let window = self.window_from(seat, place);
                if window * self.window <= place {
                    return Some(window / self.aggregators);
                }
                client.take(window * self.window);
            }
        });
        rounds.min()
    }

    /// Starts to move the user's data of this round, and returns the piece that belongs in this rank's own window.
    fn start_own_pieces(&self, own: &mut Client, round: u64, requests: &mut Vec<Result<Request>>) -> Buffer {
        let (mut local, first) = (Buffer::empty(), self.shares[own.rank].position);
        while let Some(window) =
            own.place().map(|place| place / self.window).filter(|window| window / self.aggregators == round)
        {
            let piece = own.take((window + 1) * self.window);
            let piece = self.transfer.data.buffer.slice(piece.start - first, piece.len());
            match self.rank_at(window % self.aggregators) {
                rank if rank == own.rank => local = piece,
                rank => requests.push(self.start(self.transfer.direction == Direction::Write, &piece, rank, DATA_TAG)),
            }
        }
        local
    }

    /// Sends are synchronous, so that a rank that runs ahead fills nobody's memory.
    fn start(&self, send: bool, buffer: &Buffer, peer: usize, tag: i32) -> Result<Request> {
        let (engine, context) = (self.team.engine(), self.team.context());
        let envelope = |source: usize| Envelope { context, source: source as i32, tag };
        match send {
            true => {
                engine.start_send(Mode::Synchronous, buffer, self.team.members().get(peer), envelope(self.team.rank()))
            }
            false => engine.start_receive(buffer, envelope(peer).into()),
        }
    }

    /// Waits for all, even after one has failed, since they use memory that is about to be freed.
    async fn finish(&self, requests: Vec<Result<Request>>) -> Result<()> {
        let mut result = Ok(());
        for request in requests {
            result = result.and(async { self.team.engine().completion(request?).await.map(drop) }.await);
        }
        result
    }

    /// Writes the bytes of `image` that some rank gave, and leaves the file's others as they are.
    fn write_covered(
        &self,
        image: &[u8],
        start: u64,
        pieces: &[(Range<usize>, &Client)],
        coverage: &mut Coverage,
    ) -> Result<()> {
        coverage.reset(image.len());
        for (piece, Client { tiling, .. }) in pieces {
            let shift = tiling.displacement.wrapping_sub(start) as usize;
            tiling.layout.regions(piece.start, piece.len()).for_each(|(offset, length)| {
                let at = shift.wrapping_add_signed(offset);
                coverage.cover(at..at + length);
            });
        }
        coverage.runs().try_for_each(|run| self.transfer.backing.storage.write(start + run.start as u64, &image[run]))
    }
}
