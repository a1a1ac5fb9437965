//! Files of elements, which ranks read and write together.

use crate::data::View;
use crate::forms::Started;
use crate::{Communicator, Element, Info, Input, Layout, Output, Request, Status};
use std::marker::PhantomData;
use std::path::Path;
use tutti_base::{Result, error};
use tutti_datatype::Datatype;
use tutti_io::{Access, Data, Direction, OpenMode, Permission, Place, Whence};

/// A file of `T`s, stored without padding, that the ranks of a communicator have opened together.
///
/// ```
/// use tutti::{File, Layout, Place};
///
/// let (world, path) = (tutti::init()?, std::env::temp_dir().join(format!("tutti-{}", std::process::id())));
/// let mut file = File::<f64>::create(&world, &path)?;
/// // Each rank sees one column of a matrix.
/// file.set_view(0, &Layout::ranges([world.rank()..world.rank() + 1])?, world.size())?;
/// file.write_all(Place::At(0), &[1.0, 2.0, 3.0])?;
/// let mut column = [0.0; 5];
/// assert_eq!(file.read_all(Place::At(1), &mut column)?, 2);
/// file.close()?;
/// # std::fs::remove_file(path).unwrap();
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// Methods that take `&mut self` are collective. Dropping a file lets go of it on this rank alone, with no flush:
/// [close](File::close) it to learn whether the data is safe.
pub struct File<T = u8> {
    inner: tutti_io::File,
    /// For its forms.
    communicator: Communicator,
    element: PhantomData<T>,
}

fn signed(number: impl TryInto<i64>) -> Result<i64> {
    number.try_into().map_err(|_| error!(Arg, "no file has 2^63 bytes; give a smaller number"))
}

fn access<T: Element>(direction: Direction, place: Place, view: View<'_, T>) -> Result<Access> {
    let buffer = view.buffer()?;
    Ok(Access { direction, place, data: Data { buffer, datatype: Datatype::BYTE, origin: [0; 2] } })
}

impl<T: Element> File<T> {
    /// Collective: opens a file that exists, for reading.
    pub fn open(communicator: &Communicator, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(communicator, path, OpenMode::default(), None)
    }

    /// Collective: opens a file for reading and writing, and makes it or empties it.
    pub fn create(communicator: &Communicator, path: impl AsRef<Path>) -> Result<Self> {
        let mode = OpenMode { permission: Permission::ReadWrite, create: true, ..OpenMode::default() };
        let mut file = Self::open_with(communicator, path, mode, None)?;
        file.resize(0).map(|()| file)
    }

    /// Collective: opens a file in any mode, with MPI-IO's hints.
    pub fn open_with(
        communicator: &Communicator,
        path: impl AsRef<Path>,
        mode: OpenMode,
        hints: Option<&Info>,
    ) -> Result<Self> {
        let inner =
            communicator.core.collectively(|comm| tutti_io::File::open(comm, path.as_ref(), Ok(mode), hints))?;
        let file = Self { communicator: Communicator::new(inner.communicator().clone()), inner, element: PhantomData };
        let (end, element) = (file.inner.shared_position()?, Self::stored()?);
        file.inner.set_view(Some(if mode.sequential { end } else { 0 }), &element, &element, "native")?;
        // Setting a view rewinds the pointers.
        if mode.append && !mode.sequential {
            file.inner.seek(0, Whence::End)?;
            file.inner.seek_shared(0, Whence::End)?;
        }
        Ok(file)
    }

    fn stored() -> Result<Datatype> {
        Datatype::BYTE.contiguous(signed(T::PACKED_SIZE)?)
    }

    /// Collective: flushes what was written, and closes it.
    pub fn close(self) -> Result<()> {
        self.inner.close()
    }

    /// From now on this rank sees only the places of `layout`, which repeats every `period` elements from byte `start`
    /// on. Offsets count the elements that it sees, and all pointers go to 0.
    pub fn set_view(&mut self, start: u64, layout: &Layout<T>, period: usize) -> Result<()> {
        let element = Self::stored()?;
        let tile = layout.made_of(&element)?.resized(0, signed(period.saturating_mul(T::PACKED_SIZE))?)?;
        self.inner.set_view(Some(signed(start)?), &element, &tile, "native")
    }

    /// The whole file's length in bytes.
    pub fn size(&self) -> Result<u64> {
        self.inner.size()
    }

    /// Cuts it short, or makes it longer, to `bytes`.
    pub fn resize(&mut self, bytes: u64) -> Result<()> {
        self.inner.set_size(signed(bytes)?)
    }

    /// Returns when every rank's writes have reached the device.
    pub fn sync(&mut self) -> Result<()> {
        self.inner.sync()
    }

    /// Whether each read or write is one step for the other ranks.
    pub fn set_atomic(&mut self, atomic: bool) -> Result<()> {
        self.inner.set_atomic(atomic)
    }

    /// Moves this rank's own pointer, and returns where it is.
    pub fn seek(&self, offset: i64, whence: Whence) -> Result<u64> {
        self.inner.seek(offset, whence)?;
        self.inner.position().map(|position| position as u64)
    }

    /// Fills `room`, and returns the number of whole elements that the file had.
    pub fn read(&self, place: Place, mut room: impl Output<Element = T>) -> Result<usize> {
        self.inner.access(access(Direction::Read, place, room.output())?).map(|bytes| bytes / T::PACKED_SIZE)
    }

    /// Writes all of `data`.
    pub fn write(&self, place: Place, data: impl Input<Element = T>) -> Result<()> {
        self.inner.access(access(Direction::Write, place, data.input())?).map(drop)
    }

    /// Starts [`File::read`]. The request gives the room back, and its status has the length.
    pub fn start_read<B: Output<Element = T> + Send + 'static>(&self, place: Place, room: B) -> Result<Request<B>> {
        self.communicator.nonblocking().perform("start_read", room, |room| {
            let access = access(Direction::Read, place, room.output())?;
            Started::<_, Status>::by(|_| self.inner.start(access))
        })
    }

    /// Starts [`File::write`]. The request gives the data back.
    pub fn start_write<B: Input<Element = T> + Send + 'static>(&self, place: Place, data: B) -> Result<Request<B>> {
        self.communicator.nonblocking().perform("start_write", data, |data| {
            let access = access(Direction::Write, place, data.input())?;
            Started::<_, ()>::by(|_| self.inner.start(access))
        })
    }

    /// [`File::read`] by all ranks together, which is much faster where their views interleave.
    pub fn read_all(&mut self, place: Place, mut room: impl Output<Element = T>) -> Result<usize> {
        self.inner.access_all(access(Direction::Read, place, room.output())?).map(|bytes| bytes / T::PACKED_SIZE)
    }

    /// [`File::write`] by all ranks together, which is much faster where their views interleave.
    pub fn write_all(&mut self, place: Place, data: impl Input<Element = T>) -> Result<()> {
        self.inner.access_all(access(Direction::Write, place, data.input())?).map(drop)
    }

    /// Starts [`File::read_all`]. The request gives the room back, and its status has the length.
    pub fn start_read_all<B: Output<Element = T> + Send + 'static>(
        &mut self,
        place: Place,
        room: B,
    ) -> Result<Request<B>> {
        self.communicator.nonblocking().perform("start_read_all", room, |room| {
            let access = access(Direction::Read, place, room.output())?;
            Started::<_, Status>::by(|_| self.inner.start_all(access))
        })
    }

    /// Starts [`File::write_all`]. The request gives the data back.
    pub fn start_write_all<B: Input<Element = T> + Send + 'static>(
        &mut self,
        place: Place,
        data: B,
    ) -> Result<Request<B>> {
        self.communicator.nonblocking().perform("start_write_all", data, |data| {
            let access = access(Direction::Write, place, data.input())?;
            Started::<_, ()>::by(|_| self.inner.start_all(access))
        })
    }
}
