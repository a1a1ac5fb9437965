//! Meeting processes of other jobs: ports, spawning, and joining over a user's socket.
//!
//! In each case two leaders trade their groups, over a stream socket except in a spawn. Messages then travel as any others do.

mod meeting;
mod port;
mod soft;
mod spawn;
mod stream;

pub use port::{close_port, open_port};
pub use tutti_bootstrap::Program;

use crate::communicator::fresh_context;
use crate::{Communicator, ProcessSet, Session};
use meeting::Line;
use std::os::fd::BorrowedFd;
use tutti_base::{Result, error};
use tutti_engine::Secret;

impl Session {
    /// The intercommunicator of this process and the one at the other end of `socket`, which calls this too. The
    /// socket stays open, with nothing left in it.
    pub fn join(&self, socket: BorrowedFd<'_>) -> Result<Communicator> {
        let engine = self.engine();
        let alone = Communicator::new(self, fresh_context(engine), ProcessSet::Myself.members(engine), None)?;
        let trade = |offer: &[u64]| {
            // One process's lists are too short to block, so both sides may write first.
            let line = Line { socket: socket.try_clone_to_owned()?, secret: Secret::default(), listens_first: false };
            line.trade(offer).map(|theirs| (line, theirs))
        };
        let refusal = |cause| error!(Arg, "fd: {cause}; give a connected stream socket whose peer calls MPI_Comm_join");
        alone.meet(0, |offer| engine.while_progressing(|| trade(offer).map_err(refusal)))
    }
}
