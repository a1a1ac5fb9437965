//! Reductions on devices. The lowest rank on each device is its *worker*: it maps every rank's buffers, reduces its
//! part in [the usual order](crate::order), and writes the results. So ranks that share a device never take turns on it.

use super::Verdict;
use crate::call::{Call, Collective, Root};
use crate::link::Link;
use crate::memory::{Slices, Span, piece_length, pieces};
use crate::order::Pairing;
use std::ops::Range;
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;
use tutti_device::{Card, Formula, StandIn, View, Work};

/// A rank's input and output.
type Cards = [Card; 2];

/// This rank's buffers, as others can reach them.
pub struct Operands {
    formula: Formula,
    cards: Cards,
    output: Buffer,
    stand_ins: [Option<StandIn>; 2],
}

/// The card of `buffer`, or else that of a stand-in.
fn show(buffer: &Buffer, may_be_itself: bool) -> Option<(Card, Option<StandIn>)> {
    let card = buffer.is_on_device().then(|| Card::of(buffer))?.ok()?;
    if may_be_itself && card.is_exported() {
        return Some((card, None));
    }
    StandIn::like(buffer).map(|stand_in| (stand_in.card, Some(stand_in)))
}

/// The bytes that `rank` gets.
fn result_length(call: &Call, rank: usize) -> usize {
    match call.collective {
        Collective::ReduceScatter => call.share(rank).len(),
        Collective::Reduce if call.root != Root::Rank(rank) => 0,
        Collective::Exscan if rank == 0 => 0,
        _ => call.bytes,
    }
}

impl Operands {
    pub const POSTED_BYTES: usize = size_of::<Cards>();

    /// `None` unless the call is a reduction that a device can compute, on buffers that others can map.
    pub fn show(call: &Call, rank: usize) -> Option<Self> {
        let formula = Formula::of(call.reduction.as_ref()?)?;
        let (input, staged_input) = show(call.input(), true)?;
        staged_input.iter().for_each(|stand_in| stand_in.buffer.copy_from(call.input(), usize::MAX));
        let output = call.output().slice(0, result_length(call, rank));
        // In place, a share's result would land on operands that another worker has yet to read.
        let is_apart = !(call.in_place && call.collective == Collective::ReduceScatter);
        let (shown, staged_output) = if output.is_empty() { (input, None) } else { show(&output, is_apart)? };
        Some(Self { formula, cards: [input, shown], output, stand_ins: [staged_input, staged_output] })
    }

    pub fn write(&self, room: Span<'_>) {
        // SAFETY: the cards outlive the copy, which only reads them.
        room.copy_from(unsafe { Span::new(self.cards.as_ptr().cast_mut().cast(), Self::POSTED_BYTES) });
    }

    pub fn read(post: Span<'_>) -> Cards {
        // SAFETY: `first` checks the length, and any bytes are a card.
        unsafe { post.first(Self::POSTED_BYTES).start().cast::<Cards>().read_unaligned() }
    }

    /// Does the call, unless some worker cannot reach some buffer.
    pub async fn reduce(self, link: &impl Link, call: &Call, cards: &[Cards]) -> Result<Verdict> {
        let mut workers: Vec<usize> = Vec::new();
        let mut worker_of = |rank: usize| {
            let known = workers.iter().position(|&worker| cards[worker][0].device() == cards[rank][0].device());
            known.unwrap_or_else(|| {
                workers.push(rank);
                workers.len() - 1
            })
        };
        let seats = Vec::from_iter((0..cards.len()).map(&mut worker_of));
        let is_worker = workers.contains(&link.rank());
        let worker = is_worker.then(|| Worker::new(self.formula, call, cards)).flatten();
        if !all(link, worker.is_some() == is_worker).await {
            return Ok(Verdict::AsPlanned);
        }
        let done = worker.map_or(Ok(()), |mut worker| worker.work(call, &seats, seats[link.rank()], workers.len()));
        let have_all_done = all(link, done.is_ok()).await;
        done?;
        ensure!(have_all_done, Other, "another rank's GPU failed in the reduction; see that rank's error");
        self.stand_ins[1].iter().for_each(|stand_in| self.output.copy_from(&stand_in.buffer, usize::MAX));
        Ok(Verdict::Done)
    }
}

/// Waits for every rank, and says whether all of them said yes.
async fn all(link: &impl Link, mut yes: bool) -> bool {
    let board = link.board();
    board.post(link, board.draft(0).await, yes.into(), None);
    for peer in link.peers() {
        yes &= board.arrival(peer, 0).await == 1;
    }
    board.finish_together(link);
    yes
}

struct Worker {
    work: Work,
    formula: Formula,
    inputs: Vec<View>,
    outputs: Vec<View>,
}

impl Worker {
    fn new(formula: Formula, call: &Call, cards: &[Cards]) -> Option<Self> {
        let mut work = Work::on(call.input()).ok()?.0;
        // SAFETY: every rank keeps what it has shown until all workers have said that they are done.
        let mut open = |side: usize| cards.iter().map(|both| unsafe { work.open(&both[side]) }).collect::<Option<_>>();
        let (inputs, outputs) = (open(0)?, open(1)?);
        Some(Self { work, formula, inputs, outputs })
    }

    /// Does the part of worker number `seat`. `seats` has the number of each rank's worker.
    fn work(&mut self, call: &Call, seats: &[usize], seat: usize, workers: usize) -> Result<()> {
        let (ranks, unit) = (seats.len(), 16 * call.reduction().unit());
        let step = piece_length(usize::MAX, 2 * Work::REDUCTION_PIECE / ranks.next_power_of_two(), unit);
        if call.collective == Collective::ReduceScatter {
            for rank in (0..ranks).filter(|&rank| seats[rank] == seat) {
                for piece in pieces(call.share(rank).len(), step) {
                    self.deliver(&call.share_part(rank, &piece), &[part(&self.outputs[rank], &piece)])?;
                }
            }
            return Ok(());
        }
        let slice = Slices::new(call.bytes, workers, unit).get(seat);
        let takers = Vec::from_iter((0..ranks).filter(|&rank| result_length(call, rank) > 0));
        for piece in pieces(slice.len(), step).map(|piece| slice.start + piece.start..slice.start + piece.end) {
            if matches!(call.collective, Collective::Scan | Collective::Exscan) {
                // From the top down, since in place a result replaces an operand that the ranks above need.
                takers
                    .iter()
                    .rev()
                    .try_for_each(|&rank| self.scan(rank, &piece, call.collective == Collective::Scan))?;
            } else {
                self.deliver(&piece, &Vec::from_iter(takers.iter().map(|&rank| part(&self.outputs[rank], &piece))))?;
            }
        }
        Ok(())
    }

    /// Puts the reduction of all ranks' `piece` in each of `targets`.
    fn deliver(&mut self, piece: &Range<usize>, targets: &[View]) -> Result<()> {
        let pairing = Pairing::new(self.inputs.len());
        let result =
            self.fold(&|first, count| pairing.ranks(first, count), 0, pairing.nodes, piece, targets.first())?;
        targets.iter().try_for_each(|target| self.work.copy(&result, target))?;
        self.work.wait()
    }

    /// Adds the same blocks, in the same order, as recursive doubling does.
    fn scan(&mut self, rank: usize, piece: &Range<usize>, is_inclusive: bool) -> Result<()> {
        let target = part(&self.outputs[rank], piece);
        let mut prefix = is_inclusive.then(|| part(&self.inputs[rank], piece));
        for width in (0..usize::BITS).map(|bit| 1 << bit).filter(|width| rank & width != 0) {
            let block = self.fold(&|first, count| first..first + count, rank & !(2 * width - 1), width, piece, None)?;
            prefix = Some(prefix.map_or(Ok(block), |it| self.work.combine(self.formula, &block, &it, Some(&target)))?);
        }
        prefix.map_or(Ok(()), |prefix| self.work.copy(&prefix, &target))?;
        self.work.wait()
    }

    /// The value of `count` nodes from `first` on, which `ranks_of` turns into ranks. It goes to `place` if it can.
    fn fold(
        &mut self,
        ranks_of: &dyn Fn(usize, usize) -> Range<usize>,
        first: usize,
        count: usize,
        piece: &Range<usize>,
        place: Option<&View>,
    ) -> Result<View> {
        let (ranks, half) = (ranks_of(first, count), count / 2);
        let input = |rank: usize| part(&self.inputs[rank], piece);
        let (left, right) = match ranks.len() {
            1 => return Ok(input(ranks.start)),
            2 => (input(ranks.start), input(ranks.start + 1)),
            _ => {
                (self.fold(ranks_of, first, half, piece, None)?, self.fold(ranks_of, first + half, half, piece, None)?)
            }
        };
        // The lower half of three or more ranks has two or more, so its value is in scratch memory.
        self.work.combine(self.formula, &left, &right, place.or(Some(&left).filter(|_| ranks.len() > 2)))
    }
}

fn part(view: &View, range: &Range<usize>) -> View {
    view.slice(range.start, range.len())
}
