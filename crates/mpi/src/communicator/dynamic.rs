//! Starting other jobs, and meeting them.

use super::Communicator;
use crate::Info;
use tutti_base::Result;
use tutti_world::{Program, close_port, open_port};

/// Where a group waits for another to [`connect`](Communicator::connect). It closes when it is dropped.
#[derive(Debug)]
pub struct Port(String);

impl Port {
    /// Opens one, which programs of the same user on this machine can call.
    pub fn open() -> Result<Self> {
        open_port(crate::init()?.core.inner.engine()).map(Self)
    }

    /// What callers need to know.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        _ = close_port(&self.0);
    }
}

impl<F> Communicator<F> {
    /// Starts `programs` as one job, whose ranks find the other end in [`parent`](crate::parent). All ranks call it,
    /// and only `root`'s programs count.
    ///
    /// ```no_run
    /// let worker = tutti::Program { command: "./worker".into(), processes: 4, ..Default::default() };
    /// let workers = tutti::init()?.spawn(0, &[worker])?;
    /// # Ok::<(), tutti::Error>(())
    /// ```
    pub fn spawn(&self, root: usize, programs: &[Program]) -> Result<Communicator> {
        self.construct_for_all("spawn", |comm| comm.spawn(root, || Ok(programs.to_vec())).map(|(children, _)| children))
    }

    /// Waits for a group to connect. All ranks call it, and `root` gives a port that it opened.
    pub fn accept(&self, root: usize, port: Option<&Port>) -> Result<Communicator> {
        let name = || Ok(port.map_or("", Port::name).to_owned());
        self.construct_for_all("accept", |comm| comm.accept(root, name))
    }

    /// Joins the group that accepts at a port. All ranks call it, and only `root`'s name counts.
    pub fn connect(&self, root: usize, port_name: &str) -> Result<Communicator> {
        self.construct_for_all("connect", |comm| comm.connect(root, || Ok((port_name.to_owned(), Info::new()))))
    }
}
