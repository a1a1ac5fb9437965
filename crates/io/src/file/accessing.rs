//! The forms of access: independent, collective, nonblocking and split. Each returns the bytes of memory moved.

use super::File;
use crate::access::{Participation, Transfer};
use crate::view::Stretch;
use crate::{Access, Direction, Place, View, lock};
use tutti_base::{Result, ensure, error};
use tutti_collective::{Root, Team};
use tutti_engine::{Request, Status};

/// A shorter access is over in about the time that it takes to hand it to a thread and hear back.
const WORTH_A_THREAD: usize = 1 << 20;

fn status(bytes: usize) -> Status {
    Status { bytes, ..Status::EMPTY }
}

impl File {
    /// Reads or writes, independently. A read stops at the end of the file.
    pub fn access(&self, access: Access) -> Result<usize> {
        let (transfer, checked) = self.prepare(access, false);
        checked.and_then(|()| transfer.run_alone(self.is_atomic()))
    }

    /// [`File::access`], as a request. The memory must stay valid until it completes.
    pub fn start(&self, access: Access) -> Result<Request> {
        let (transfer, checked) = self.prepare(access, false);
        checked.and_then(|()| self.start_alone(transfer))
    }

    fn start_alone(&self, transfer: Transfer) -> Result<Request> {
        let (engine, context, atomic) = (self.communicator.engine(), self.team().context(), self.is_atomic());
        // A user's converter, and a GPU's context, belong to the calling thread.
        if transfer.data.buffer.len() < WORTH_A_THREAD
            || transfer.data.buffer.is_on_device()
            || transfer.view.representation().converts(transfer.direction)
        {
            return engine.completed(context, Ok(status(transfer.run_alone(atomic)?)));
        }
        self.worker.start(engine, context, move || transfer.run_alone(atomic).map(status))
    }

    /// Reads or writes, collectively.
    pub fn access_all(&self, access: Access) -> Result<usize> {
        let (transfer, checked) = self.prepare(access, true);
        if self.acts_alone(&transfer) {
            return checked.and_then(|()| transfer.run_alone(self.is_atomic()));
        }
        let participation =
            Participation { team: self.team().clone(), blocking: true, on_one_machine: self.on_one_machine };
        self.communicator.engine().block_on(self.team().context(), participation.run(transfer, checked))
    }

    /// [`File::access_all`], as a request. The memory must stay valid until it completes.
    pub fn start_all(&self, access: Access) -> Result<Request> {
        let (transfer, checked) = self.prepare(access, true);
        let (team, engine) = (self.team(), self.communicator.engine());
        if self.acts_alone(&transfer) {
            return checked.and_then(|()| self.start_alone(transfer));
        }
        let mut state = lock(&self.state);
        state.started += 1;
        // Ranks get on with their outstanding accesses in different orders, so each needs a team of its own.
        let own = Team::new(engine, team.members().clone(), team.rank(), team.context().derive(state.started, 0));
        drop(state);
        let participation = Participation { team: own, blocking: false, on_one_machine: self.on_one_machine };
        engine.spawn_with_status(team.context(), async { participation.run(transfer, checked).await.map(status) })
    }

    /// The first half of a split collective, which does all the work.
    pub fn begin(&self, access: Access) -> Result<()> {
        ensure!(
            lock(&self.state).split.is_none(),
            Io,
            "a split collective is under way on this file; call its _end function first"
        );
        let direction = access.direction;
        self.access_all(access).map(|bytes| lock(&self.state).split = Some((direction, bytes)))
    }

    /// The second half of a split collective.
    pub fn end(&self, direction: Direction) -> Result<usize> {
        let begun = lock(&self.state).split.take_if(|(begun, _)| *begun == direction);
        begun.map(|(_, bytes)| bytes).ok_or_else(|| {
            error!(Io, "no such split collective is under way on this file; call its _begin function first")
        })
    }

    /// Whether a collective access is no more than each rank's own. All ranks give the same answer.
    fn acts_alone(&self, transfer: &Transfer) -> bool {
        self.team().size() == 1 || self.is_atomic() || transfer.view.representation().converts(transfer.direction)
    }

    /// Checks the access and moves its pointer. If that fails, the transfer is empty, and may still serve others.
    fn prepare(&self, access: Access, collective: bool) -> (Transfer, Result<()>) {
        let mut state = lock(&self.state);
        state.written |= access.direction == Direction::Write;
        let (view, hints) = (state.view.clone(), state.hints);
        drop(state);
        let bytes = self.stored_bytes(&view, &access);
        let placed = match access.place {
            Place::Shared if collective => {
                self.take_turn(*bytes.as_ref().unwrap_or(&0)).and_then(|start| view.stretch(start, bytes?))
            }
            place => bytes.and_then(|bytes| self.place(&view, place, bytes)),
        };
        let (stretch, checked) = match placed {
            Ok(stretch) => (stretch, Ok(())),
            Err(error) => (Stretch { stream: 0..0, span: 0..0, ascends: true }, Err(error)),
        };
        let Access { direction, data, .. } = access;
        (Transfer { backing: self.backing.clone(), view, hints, direction, data, stretch }, checked)
    }

    /// The bytes of the view's stream that the access asks for.
    fn stored_bytes(&self, view: &View, Access { direction, data, .. }: &Access) -> Result<usize> {
        self.mode.allow(*direction)?;
        let bytes = match data.datatype.count_of(data.buffer.len()) {
            Some(count @ 1..) if view.representation().converts(*direction) => {
                count.saturating_mul(view.representation().stored(&data.datatype)?.size())
            }
            _ => data.buffer.len(),
        };
        ensure!(
            bytes.is_multiple_of(view.unit()),
            Type,
            "the data's {bytes} bytes are not whole etypes of {}; use the etype, or set another view",
            view.unit()
        );
        let lost = bytes > 0 && *direction == Direction::Write && view.filetype().size() == 0;
        ensure!(!lost, Type, "the view's filetype is empty, so there is nowhere to write; give a count of 0");
        Ok(bytes)
    }

    fn place(&self, view: &View, place: Place, bytes: usize) -> Result<Stretch> {
        match place {
            Place::At(offset) => {
                self.mode.allow_random_access().and_then(|()| view.stretch(view.position_of(offset)?, bytes))
            }
            Place::Individual => {
                self.mode.allow_random_access()?;
                let mut state = lock(&self.state);
                view.stretch(state.position, bytes).inspect(|stretch| state.position = stretch.stream.end)
            }
            Place::Shared => view.stretch(self.claim(bytes as u64)? as usize, bytes),
        }
    }

    fn claim(&self, bytes: u64) -> Result<u64> {
        self.shared.update(|position| position.saturating_add(bytes))
    }

    /// Moves the shared pointer past every rank's bytes, and returns where this one's start.
    fn take_turn(&self, bytes: usize) -> Result<usize> {
        const FAILED: u64 = u64::MAX;
        let (team, all) = (self.team(), self.team().allgather(&[bytes as u64])?);
        let sum = |some: &[u64]| some.iter().copied().fold(0, u64::saturating_add);
        let claimed = if team.rank() == 0 { self.claim(sum(&all)) } else { Ok(0) };
        let mut start = [*claimed.as_ref().unwrap_or(&FAILED)];
        team.broadcast(&mut start, Root::Rank(0)).and(claimed)?;
        ensure!(start[0] != FAILED, Io, "rank 0 could not move the shared file pointer");
        Ok(start[0].saturating_add(sum(&all[..team.rank()])) as usize)
    }
}
