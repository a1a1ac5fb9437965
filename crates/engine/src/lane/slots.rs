//! A lane's operations under way, each in a slot that a [`Request`] names.

use super::Task;
use crate::matching::Key;
use crate::observation::note_receive;
use crate::protocol::{Sequel, Transfer};
use crate::{Outcome, Request, Status};
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tutti_base::{Error, Result, ensure, memory};
use tutti_datatype::Buffer;

/// The lanes that have ever had a request, one bit each. Waiters poll only those.
static USED_LANES: AtomicU32 = AtomicU32::new(0);

/// So many requests are granted even when memory has run out, so that the ranks can still talk about that.
pub(crate) const ASSURED_SLOTS: u32 = 1024;
/// About the most that a pending request takes outside its slot.
const QUEUED_BYTES: usize = 256;

/// No one will ask for the slot's outcome.
const ABANDONED: u8 = 1;
/// Every slot of a profiled job has this mark.
const PROFILED: u8 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Send,
    Receive,
    /// Completed by a future or by the user.
    Other,
    Complete,
    Free,
}

pub(crate) struct Slot {
    /// The request that names it now, or will name it next.
    request: Request,
    pub kind: Kind,
    /// [`ABANDONED`] and [`PROFILED`], which one test finds.
    marks: u8,
    /// A send's envelope; a receive's pattern, until it becomes the envelope of its message.
    pub key: Key,
    pub buffer: Buffer,
    status: Status,
    pub error: Option<Error>,
    pub transfer: Transfer,
    /// What follows the match, if it is a deferred receive.
    pub sequel: Option<Box<Sequel>>,
}

pub(crate) struct Slots {
    lane: usize,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The futures that complete slots of kind [`Kind::Other`].
    pub tasks: Vec<Task>,
}

impl Slots {
    pub(crate) fn new(lane: usize) -> Self {
        Self { lane, slots: Vec::new(), free: Vec::new(), tasks: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn used_lanes() -> u32 {
        USED_LANES.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn open(&mut self, kind: Kind, key: Key, buffer: Buffer) -> Result<Request> {
        let index = match self.free.pop() {
            Some(index) => index,
            None => self.grow()?,
        };
        let slot = &mut self[index];
        (slot.kind, slot.key) = (kind, key);
        // A free slot's buffer is empty, and has nothing to drop.
        std::mem::forget(std::mem::replace(&mut slot.buffer, buffer));
        Ok(slot.request)
    }

    #[cold]
    fn grow(&mut self) -> Result<u32> {
        let (index, most) = (self.slots.len() as u32, Request::MOST_SLOTS);
        ensure!(index < most, NoMem, "{most} requests are pending, which is the limit; complete or free some");
        if index >= ASSURED_SLOTS {
            // Each time that their number doubles, so do this list and the queues that they wait in.
            let doubled = if index.is_power_of_two() { index as usize } else { 0 };
            memory::ensure_room(doubled, size_of::<Slot>() + QUEUED_BYTES, "more pending requests")?;
            self.free.reserve(2 * doubled);
        }
        USED_LANES.fetch_or(1 << self.lane, Relaxed);
        self.slots.push(Slot {
            request: Request::new(self.lane, index),
            kind: Kind::Free,
            marks: if tutti_profile::is_on() { PROFILED } else { 0 },
            key: Key(0, 0),
            buffer: Buffer::empty(),
            status: Status::EMPTY,
            error: None,
            transfer: Transfer::default(),
            sequel: None,
        });
        Ok(index)
    }

    /// The slot, unless the request is stale or wild.
    #[inline(always)]
    pub(crate) fn find(&mut self, request: Request) -> Option<&mut Slot> {
        let slot = self.slots.get_mut(request.slot() as usize)?;
        (slot.request == request && slot.kind != Kind::Free && slot.marks & ABANDONED == 0).then_some(slot)
    }

    #[inline(always)]
    pub(crate) fn complete(&mut self, index: u32, status: Status) {
        let slot = &mut self[index];
        (slot.status, slot.buffer) = (status, Buffer::empty());
        if (slot.marks != 0) | slot.sequel.is_some() {
            return self.complete_unusual(index);
        }
        slot.kind = Kind::Complete;
    }

    #[cold]
    fn complete_unusual(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        if std::mem::replace(&mut slot.kind, Kind::Complete) == Kind::Receive && slot.marks & PROFILED != 0 {
            note_receive(slot.key.context(), slot.status);
        }
        if let Some(sequel) = slot.sequel.take() {
            slot.kind = Kind::Other;
            self.tasks.push(sequel.into_task(index, slot.key, slot.status));
        } else if slot.marks & ABANDONED != 0 {
            self.close_abandoned(index);
        }
    }

    #[cold]
    fn close_abandoned(&mut self, index: u32) {
        self[index].marks &= !ABANDONED;
        self.close(index);
    }

    /// Frees a slot that is complete.
    #[inline(always)]
    pub(crate) fn close(&mut self, index: u32) -> Outcome {
        self.free.push(index);
        let slot = &mut self[index];
        (slot.kind, slot.request) = (Kind::Free, slot.request.successor());
        Outcome { status: slot.status, context: slot.key.context(), error: slot.error.take() }
    }

    /// Frees the slot as soon as it is complete.
    pub(crate) fn abandon(&mut self, index: u32) {
        self[index].marks |= ABANDONED;
        if self[index].kind == Kind::Complete {
            self.close_abandoned(index);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter()
    }
}

impl Slot {
    /// The outcome of a slot that is complete and stays open.
    pub(crate) fn outcome(&self) -> Outcome {
        Outcome { status: self.status, context: self.key.context(), error: self.error.clone() }
    }
}

impl Index<u32> for Slots {
    type Output = Slot;

    #[inline(always)]
    fn index(&self, index: u32) -> &Slot {
        &self.slots[index as usize]
    }
}

impl IndexMut<u32> for Slots {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[index as usize]
    }
}
