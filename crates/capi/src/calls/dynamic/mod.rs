//! Dynamic processes.

pub(crate) mod ports;
pub(crate) mod spawn;

use crate::prelude::*;

fn root_rank(comm: &Comm, root: Root) -> Result<usize> {
    comm.check_intra()?;
    match root {
        Root::Rank(rank) => Ok(rank),
        _ => Err(error!(Root, "root: give a rank of comm")),
    }
}
