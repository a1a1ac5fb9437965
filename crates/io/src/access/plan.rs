//! The start of a collective access: the ranks tell each other what they move, and all decide alike how.

use super::aggregation::Exchange;
use super::{Direction, Transfer};
use crate::agreement::{NOTHING, agree_later, run};
use crate::hints::Choice;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use tutti_base::{Result, memory};
use tutti_collective::{Blocks, Call, Team};
use tutti_datatype::{Buffer, Datatype};

/// Regions that are this long on average are read or written best by their own ranks.
const LONG_REGION: u64 = 16 << 10;
/// An aggregator may have to hold every rank's view. Beyond this many bytes of them, ranks act alone.
const MOST_DESCRIPTION: u64 = 256 << 20;
/// Before an exchange with a longer window, the ranks make sure together that there is memory for it.
const ASSURED_WINDOW: u64 = 4 << 20;

/// One rank's part in a collective access. All zeros is none.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Share {
    pub position: usize,
    pub bytes: usize,
    pub lowest: u64,
    pub end: u64,
    pub displacement: u64,
    /// The length of its layout's description.
    pub description: usize,
    regions: u64,
    /// 1 if its bytes do not ascend through the file.
    overlaps: u64,
}

impl Share {
    pub fn stream(&self) -> Range<usize> {
        self.position..self.position + self.bytes
    }
}

/// What a rank tells the others. Only rank 0's hints count.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Announcement {
    share: Share,
    window: u64,
    aggregators: u32,
    choice: u32,
}

/// How this rank takes part in a collective access.
pub(crate) struct Participation {
    pub team: Team,
    /// Whether the caller waits anyway, so that collectives may run on its stack.
    pub blocking: bool,
    pub on_one_machine: bool,
}

impl Participation {
    /// Does this rank's part, and returns the bytes of memory moved. One whose `transfer` is an error moves nothing,
    /// but still serves the others.
    pub async fn run(self, mut transfer: Transfer, checked: Result<()>) -> Result<usize> {
        let description = transfer.view.description().map(<[u8]>::len);
        let mut checked = checked.and_then(|()| description.clone()).and_then(|_| transfer.clip_to_file());
        if checked.is_err() {
            transfer.stretch.stream = 0..0;
        }
        let announcements = self.announce(&transfer, description.unwrap_or(0)).await?;
        let Announcement { window, aggregators, choice, .. } = announcements[0];
        let shares: Vec<_> = announcements.into_iter().map(|announcement| announcement.share).collect();
        if !self.should_aggregate(&shares, transfer.direction, choice) {
            return checked.and_then(|()| transfer.run_alone(false));
        }
        if window > ASSURED_WINDOW {
            let room = memory::ensure_room(window as usize / 8, 9, "a window as long as cb_buffer_size asks");
            agree_later(&self.team, room, NOTHING, self.blocking).await?;
        }
        let exchange = Exchange {
            team: &self.team,
            transfer: &transfer,
            shares: &shares,
            window,
            aggregators: aggregators.into(),
        };
        // The sender of a failed write must hear of it, and must be able to read what it wrote.
        let stored = exchange.run().await?;
        checked = checked.and(agree_later(&self.team, stored, NOTHING, self.blocking).await);
        checked.map(|()| transfer.stretch.stream.len())
    }

    async fn announce(&self, transfer: &Transfer, description: usize) -> Result<Vec<Announcement>> {
        let (Transfer { stretch, hints, .. }, tiling) = (transfer, transfer.view.tiling());
        let share = match stretch.stream.len() {
            0 => Share::default(),
            bytes => Share {
                position: stretch.stream.start,
                bytes,
                lowest: stretch.span.start,
                end: stretch.span.end,
                displacement: tiling.displacement,
                description,
                regions: tiling.region_count(bytes, stretch.span.end - stretch.span.start) as u64,
                overlaps: (!stretch.ascends).into(),
            },
        };
        let choice = hints.aggregate[transfer.direction as usize] as u32;
        let own = Announcement { share, window: hints.window() as u64, aggregators: hints.aggregators as u32, choice };
        let (mut all, each) = (vec![own; self.team.size()], size_of::<Announcement>());
        // SAFETY: `all` has a block for each rank, and outlives the call, which is awaited.
        let blocks =
            unsafe { Blocks::even(Buffer::from_raw(all.as_mut_ptr().cast(), each), each, &Datatype::BYTE, all.len()) }?;
        run(&self.team, Call::allgather(None, blocks), self.blocking).await.map(|()| all)
    }

    fn should_aggregate(&self, shares: &[Share], direction: Direction, choice: u32) -> bool {
        let active = || shares.iter().filter(|share| share.bytes > 0);
        let sum = |value: fn(&Share) -> u64| active().map(value).fold(0, u64::saturating_add);
        let (Some(lowest), Some(end)) =
            (active().map(|share| share.lowest).min(), active().map(|share| share.end).max())
        else {
            return false;
        };
        if sum(|share| share.overlaps) > 0 || sum(|share| share.description as u64) > MOST_DESCRIPTION {
            return false;
        }
        let is_fine = sum(|share| share.bytes as u64) / sum(|share| share.regions) < LONG_REGION;
        // Reading a machine's cache twice, gaps and all, costs less than an exchange.
        let passes = if direction == Direction::Read && self.on_one_machine { 2 } else { 1 };
        let interleaves = sum(|share| share.end - share.lowest) > passes * (end - lowest);
        // A file system that many machines share also suffers from short requests that merely adjoin.
        let gains = is_fine && (interleaves || (!self.on_one_machine && active().count() > 1));
        choice == Choice::Enable as u32 || (choice == Choice::Automatic as u32 && gains)
    }
}

impl Transfer {
    /// Cuts a read short at the end of the file, so that every rank knows every count beforehand.
    fn clip_to_file(&mut self) -> Result<()> {
        if self.direction == Direction::Read && self.stretch.ascends && !self.stretch.stream.is_empty() {
            let size = self.backing.storage.size()?;
            if size < self.stretch.span.end {
                let present = self.view.tiling().before(size, self.stretch.stream.clone());
                self.stretch = self.view.stretch(present.start, present.len())?;
            }
        }
        Ok(())
    }
}
