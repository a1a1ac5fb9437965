//! Request handles: the engine's ids, moved by an offset, or those of [`Lasting`] requests.

use super::handles::{HandleCell, invalid_handle};
use super::{Argument, Out, Output};
use crate::constants::MPI_REQUEST_NULL;
use crate::objects::{Lasting, ObjectKind, Purpose};
use crate::{Call, Flavor, Word};
use std::ptr::NonNull;
use tutti_base::Result;
use tutti_engine::{Context, Request};

const FIRST_HANDLE: Word = 0x7000_0000;

impl Output for Request {
    #[inline]
    unsafe fn store(self, place: NonNull<u8>, flavor: Flavor) {
        HandleCell::new(place, ObjectKind::Request, flavor).set(FIRST_HANDLE + Word::from(self.to_bits()));
    }
}

impl Output for &Lasting {
    unsafe fn store(self, place: NonNull<u8>, flavor: Flavor) {
        HandleCell::new(place, ObjectKind::Request, flavor).set(self.handle());
    }
}

impl Out<Request> {
    /// Stores the handle of a new, inactive request. `context` is that of its communicator.
    pub fn set_lasting(&self, purpose: Purpose, context: Option<Context>) -> Result<&'static Lasting> {
        // SAFETY: both are stored as a request's handle.
        Lasting::create(purpose, context).inspect(|&lasting| unsafe { self.set_as(lasting) })
    }

    /// Stores the handle of a new persistent request, each start of which calls `start`.
    pub fn set_persistent(
        &self,
        context: Context,
        start: impl Fn() -> Result<Request> + Send + Sync + 'static,
    ) -> Result<()> {
        self.set_lasting(Purpose::Persistent(Box::new(start)), Some(context)).map(drop)
    }
}

/// What a request's handle names.
#[derive(Clone, Copy)]
pub enum RequestHandle {
    /// `MPI_REQUEST_NULL`.
    Null,
    /// One operation of the engine.
    Plain(Request),
    /// See [`Lasting`].
    Lasting(&'static Lasting),
}

impl RequestHandle {
    /// The operation under way.
    #[inline(always)]
    pub fn active(self) -> Option<Request> {
        match self {
            Self::Null => None,
            Self::Plain(request) => Some(request),
            Self::Lasting(lasting) => lasting.active(),
        }
    }

    /// Sends the call's error to the request's communicator.
    #[inline(always)]
    pub fn blame(self, call: &Call) {
        if let Self::Lasting(Lasting { context: Some(context), .. }) = self {
            call.blame_context(*context);
        }
    }
}

#[inline(always)]
fn plain(handle: Word) -> Option<Request> {
    let bits = handle.wrapping_sub(FIRST_HANDLE);
    (bits >> Request::BITS == 0).then(|| Request::from_bits(bits as u32))
}

/// See [`RequestHandle`].
#[inline(always)]
pub fn request(argument: Argument) -> Result<RequestHandle> {
    let Argument { name, word, flavor, .. } = argument;
    if let Some(request) = plain(word) {
        Ok(RequestHandle::Plain(request))
    } else if argument.is(MPI_REQUEST_NULL) {
        Ok(RequestHandle::Null)
    } else {
        Lasting::find(word)
            .map(RequestHandle::Lasting)
            .ok_or_else(|| invalid_handle(name, ObjectKind::Request, word, flavor))
    }
}

/// A request's handle in the caller's memory.
#[derive(Clone, Copy)]
pub struct RequestSlot {
    cell: HandleCell,
    argument: Argument,
}

/// See [`RequestSlot`].
#[inline]
pub unsafe fn request_slot(argument: Argument) -> Result<RequestSlot> {
    // SAFETY: the same contract.
    Ok(RequestSlot { cell: unsafe { HandleCell::at(argument, ObjectKind::Request) }?, argument })
}

impl RequestSlot {
    /// What it names.
    #[inline(always)]
    pub fn get(self) -> Result<RequestHandle> {
        request(self.argument.with(self.cell.get()))
    }

    /// Stores `MPI_REQUEST_NULL`.
    #[inline]
    pub fn clear(self) {
        self.cell.set(MPI_REQUEST_NULL.word(self.argument.flavor));
    }
}

/// An array of requests' handles in the caller's memory.
#[derive(Clone, Copy)]
pub struct Requests {
    first: RequestSlot,
    length: usize,
}

/// See [`Requests`].
#[inline]
pub unsafe fn requests(argument: Argument, length: usize) -> Result<Requests> {
    // SAFETY: the same contract.
    let cell = unsafe { HandleCell::array(argument, ObjectKind::Request, length) }?;
    Ok(Requests { first: RequestSlot { cell, argument }, length })
}

impl Requests {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The one at `index`.
    #[inline]
    pub fn slot(self, index: usize) -> RequestSlot {
        assert!(index < self.length);
        // SAFETY: the index is within the array.
        RequestSlot { cell: unsafe { self.first.cell.add(index) }, ..self.first }
    }

    /// Checks every handle, and gives the first operation under way, with its index.
    pub fn first_active(self) -> Result<Option<(usize, Request)>> {
        const GROUP: usize = 32;
        let null = MPI_REQUEST_NULL.word(self.first.argument.flavor) as u32;
        let is_plain = |handle: u32| handle.wrapping_sub(FIRST_HANDLE as u32) >> Request::BITS == 0;
        // SAFETY: both ranges lie within the array.
        let (are_plain, groups) = unsafe {
            let is_null = |group: &usize| self.first.cell.add(group * GROUP).all(GROUP, |handle| handle == null);
            let groups = (0..self.length / GROUP).take_while(is_null).count();
            let rest = self.first.cell.add(groups * GROUP);
            (rest.all(self.length - groups * GROUP, |handle| is_plain(handle) | (handle == null)), groups)
        };
        if !are_plain {
            self.iter().try_for_each(|slot| slot.get().map(drop))?;
        }
        Ok(self.active_from(groups * GROUP).next())
    }

    /// The operations under way from `index` on, with their indices.
    #[inline(always)]
    pub fn active_from(self, index: usize) -> impl Iterator<Item = (usize, Request)> {
        let null = MPI_REQUEST_NULL.word(self.first.argument.flavor);
        (index..self.length).filter_map(move |index| {
            let word = self.slot(index).cell.get();
            let lasting = || if word == null { None } else { Lasting::find(word)?.active() };
            Some((index, plain(word).or_else(lasting)?))
        })
    }

    /// Each in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = RequestSlot> + Clone {
        (0..self.length).map(move |index| self.slot(index))
    }
}
