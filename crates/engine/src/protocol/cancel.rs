//! Taking back sends and receives that have not been matched.

use super::peer::Queued;
use super::{Phase, Protocol, wire};
use crate::lane::Kind;
use crate::{Process, Status};

const CANCELLED: Status = Status { cancelled: true, ..Status::EMPTY };

impl Protocol {
    /// Gives the process whose answer is needed, if one is.
    pub(crate) fn cancel(&mut self, index: u32) -> Option<Process> {
        let slot = &self.slots[index];
        match (slot.kind, slot.transfer.phase) {
            (Kind::Receive, _) if self.posted.withdraw(slot.key, index) => self.slots.complete(index, CANCELLED),
            (Kind::Send, Phase::Queued | Phase::QueuedSynchronous) => {
                let backlog = &mut self.peers.get(slot.transfer.peer()).backlog;
                backlog.retain(|queued| !matches!(queued, Queued::Send(send) if *send == index));
                self.registrations.withdraw(index);
                self.slots.complete(index, CANCELLED);
            }
            (Kind::Send, Phase::Offered) => {
                self.peers.notify(slot.transfer.peer(), wire::about(wire::CANCEL, index, 0), [0; 4]);
                return Some(slot.transfer.peer());
            }
            _ => {}
        }
        None
    }

    /// An offer that is gone has been matched, and its sender will hear of that.
    pub(super) fn on_cancel(&mut self, from: Process, send: u32) {
        let is_it =
            |message: &super::Message| message.from == from && message.offer.is_some_and(|offer| offer.send == send);
        if let Some(message) = self.unexpected.withdraw(is_it) {
            self.release(&message);
            self.peers.notify(from, wire::about(wire::CANCELLED, send, 0), [0; 4]);
        }
    }
}
