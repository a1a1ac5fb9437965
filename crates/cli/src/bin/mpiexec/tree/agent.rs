//! `mpiexec` on a host other than the first. When it loses the host above, it exits, which kills all below it.

use super::channel::Channel;
use super::{Node, Order, frames};
use anyhow::{Result, bail};
use rustix::event::{Timespec, poll};
use rustix::process::Signal;
use rustix::stdio::{stdin, stdout};
use std::time::Duration;

/// With this much unsent, the ranks' output is held back.
const BACKLOG_LIMIT: usize = 1 << 20;
/// How long the first order may take. It says what holds from then on.
const FIRST_PATIENCE: Duration = Duration::from_secs(30);

/// It returns only with the reason for leaving, which at the end of a job is that the connection closed.
pub fn serve_as_agent() -> Result<u8> {
    let mut above = Channel::new(stdin().try_clone_to_owned()?, stdout().try_clone_to_owned()?, FIRST_PATIENCE)?;
    let Order::Join { setup, own, below } = first_order(&mut above)? else { bail!("the first order is not to join") };
    above.set_patience(setup.patience);
    let mut node = Node::new(*setup, own, &[])?;
    node.connect(&below);
    let (mut paused, mut suspended) = (false, false);
    loop {
        while let Some(order) = above.receive()? {
            match order {
                Order::Pause(wanted) => paused = wanted,
                Order::Signal(signal) => {
                    suspended = signal == Signal::TSTP.as_raw();
                    node.obey(order);
                }
                _ => node.obey(order),
            }
        }
        // A launcher that the user has stopped sends no heartbeat.
        if suspended {
            above.excuse_silence();
        }
        above.beat()?;
        std::iter::from_fn(|| node.next_event()).for_each(|event| above.send(&frames::encode(&event)));
        above.flush();
        node.set_paused(paused || above.backlog() > BACKLOG_LIMIT);
        if node.wait([Some(above.reader()), None], above.writer().as_slice(), Some(above.deadline()))?.inputs[0] {
            above.fill()?;
        }
    }
}

fn first_order(above: &mut Channel) -> Result<Order> {
    above.flush();
    loop {
        if poll(&mut [above.reader()], Some(&Timespec::try_from(FIRST_PATIENCE)?))? == 0 {
            bail!("no order came");
        }
        above.fill()?;
        if let Some(order) = above.receive()? {
            return Ok(order);
        }
    }
}
