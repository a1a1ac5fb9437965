//! Where an object's data lies, or how it is made and taken.

use crate::data::{View, zeroed_vec};
use crate::forms::{Held, Leftover};
use crate::{Element, Input, Output};
use smallvec::SmallVec;
use std::marker::PhantomData;
use tutti_base::{Result, error};
use tutti_datatype::Buffer;

type Pack<'a> = Box<dyn FnMut(usize, &mut [u8]) -> Result<()> + Send + 'a>;
type Unpack<'a> = Box<dyn FnMut(usize, &[u8]) -> Result<()> + Send + 'a>;
type Collect<'a> = Box<dyn FnOnce(Vec<u8>) -> Result<()> + Send + 'a>;

/// Memory in several parts, and those of their owners that have something to drop.
#[derive(Default)]
pub(super) struct Parts<'a> {
    buffers: SmallVec<[Result<Buffer>; 2]>,
    owners: Vec<Leftover>,
    borrowed: PhantomData<Box<dyn Send + 'a>>,
}

impl<'a> Parts<'a> {
    fn add<B: Send + 'a, T: Element>(&mut self, owner: B, view: impl FnOnce(&mut B) -> View<'_, T>) {
        let mut owner = Held::new(owner);
        self.buffers.push(view(owner.get_mut()).buffer());
        // SAFETY: `B` is `Send`, and outlives these parts and their destructor.
        self.owners.extend(unsafe { owner.into_leftover() });
    }

    fn refuse(&mut self) {
        self.buffers.push(Err(error!(Arg, "a streamed or collected object cannot have further parts")));
    }

    /// All parts in a row.
    pub(super) fn buffer(&self) -> Result<Buffer> {
        if let [only] = &self.buffers[..] {
            return only.clone();
        }
        let mut regions = SmallVec::<[_; 8]>::new();
        for buffer in &self.buffers {
            regions.extend(buffer.as_ref().map_err(Clone::clone)?.regions(0));
        }
        // SAFETY: the regions are the parts'.
        unsafe { Buffer::from_regions(&regions) }
    }
}

/// What an [`Interface`](crate::Interface) sends after its header. The default is nothing.
#[derive(Default)]
pub struct Content<'a> {
    pub(super) parts: Parts<'a>,
    pub(super) stream: Option<(usize, Pack<'a>)>,
}

impl<'a> Content<'a> {
    /// `data`, straight from where it lies: a slice, a [`Selection`](crate::Selection), or any other [`Input`].
    pub fn of(data: impl Input + Send + 'a) -> Self {
        Self::default().and(data)
    }

    /// This content, and then `data`, which may be of another type.
    #[must_use]
    pub fn and(mut self, data: impl Input + Send + 'a) -> Self {
        match self.stream {
            None => self.parts.add(data, |data| data.input()),
            Some(_) => self.parts.refuse(),
        }
        self
    }

    /// `bytes` that `pack(offset, piece)` makes piece by piece, while earlier pieces travel. It is for data with no fixed
    /// place in memory. A piece may start at any byte.
    pub fn streamed(bytes: usize, pack: impl FnMut(usize, &mut [u8]) -> Result<()> + Send + 'a) -> Self {
        Self { stream: Some((bytes, Box::new(pack))), ..Self::default() }
    }
}

impl<'a, B: Input + Send + 'a> FromIterator<B> for Content<'a> {
    fn from_iter<I: IntoIterator<Item = B>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::and)
    }
}

/// Where an [`Interface`](crate::Interface) puts the content. It need not be cut as the sender's was. The default is no room.
#[derive(Default)]
pub struct Room<'a> {
    pub(super) parts: Parts<'a>,
    pub(super) taker: Option<Taker<'a>>,
}

pub(super) enum Taker<'a> {
    Stream(Unpack<'a>),
    Collect(Vec<u8>, Collect<'a>),
}

impl<'a> Room<'a> {
    /// Straight into `room`: a slice, a [`Selection`](crate::Selection), or any other [`Output`].
    pub fn of(room: impl Output + Send + 'a) -> Self {
        Self::default().and(room)
    }

    /// Into this room, and then into `room`, which may be of another type.
    #[must_use]
    pub fn and(mut self, room: impl Output + Send + 'a) -> Self {
        match self.taker {
            None => self.parts.add(room, |room| room.output()),
            Some(_) => self.parts.refuse(),
        }
        self
    }

    /// To `unpack(offset, piece)`, in order, as pieces arrive. A piece may start at any byte.
    pub fn streamed(unpack: impl FnMut(usize, &[u8]) -> Result<()> + Send + 'a) -> Self {
        Self { taker: Some(Taker::Stream(Box::new(unpack))), ..Self::default() }
    }

    /// Into a vector of `bytes`, which `take` gets when it is full.
    pub fn collected(bytes: usize, take: impl FnOnce(Vec<u8>) -> Result<()> + Send + 'a) -> Result<Self> {
        let (mut room, mut vector) = (Self::default(), zeroed_vec::<u8>(bytes)?);
        room.parts.buffers.push(vector.output().buffer());
        room.taker = Some(Taker::Collect(vector, Box::new(take)));
        Ok(room)
    }
}

impl<'a, B: Output + Send + 'a> FromIterator<B> for Room<'a> {
    fn from_iter<I: IntoIterator<Item = B>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::and)
    }
}
