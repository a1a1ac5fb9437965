//! Spawning: the root opens a port and has the launcher start a job, whose rank 0 calls that port.

use super::port::{answer, close_port, open_port};
use super::stream::while_progressing;
use crate::{Communicator, Info, Program};
use tutti_base::Result;

/// Where a spawned job finds the port in its launcher's store.
const PORT_KEY: &str = "tutti-parent-port";

impl Communicator {
    /// Starts a job, and waits until it has initialized. Only `root` calls `programs`, for what to start.
    pub fn spawn(&self, root: usize, programs: impl FnOnce() -> Result<Vec<Program>>) -> Result<Self> {
        self.join(root, |offer| {
            let (engine, programs) = (self.engine(), programs()?);
            let port = open_port(engine)?;
            let start = || engine.client().spawn(&programs, &[(PORT_KEY, &port)]).and_then(|()| answer(&port, offer));
            let theirs = while_progressing(engine, start);
            close_port(&port).and(theirs)
        })
    }

    /// The intercommunicator to the group that spawned this job, if one did. That group waits until all of the job's
    /// processes have called this, once, on their world communicator.
    pub fn connect_to_parents(&self) -> Result<Option<Self>> {
        let client = self.engine().client();
        client.is_spawned().then(|| self.connect(0, || Ok((client.get(PORT_KEY)?, Info::new())))).transpose()
    }
}
