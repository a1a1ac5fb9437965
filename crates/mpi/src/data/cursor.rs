//! Packing and unpacking any stretch of some data.

use super::{Element, Input, Output};
use std::io::{self, Read, Seek, SeekFrom, Write};
use tutti_base::Result;

/// The packed bytes of some data, as a message holds them. Any stretch can be read or written, even part of an element,
/// and finding it takes arithmetic, not a walk. It is also [`Read`], [`Write`] and [`Seek`].
///
/// ```
/// let mut grid = [0_u16; 6];
/// let mut cursor = tutti::Cursor::new(tutti::Layout::strided(3, 1, 2)?.of(&mut grid)?);
/// assert_eq!(cursor.unpack(2, &[7, 0, 9, 0, 99])?, 4);
/// assert_eq!(grid, [0, 0, 7, 0, 9, 0]);
/// # tutti::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Cursor<B> {
    data: B,
    position: usize,
}

impl<B: Input> Cursor<B> {
    /// A cursor at the start of `data`.
    pub fn new(data: B) -> Self {
        Self { data, position: 0 }
    }

    /// The number of packed bytes.
    pub fn packed_size(&self) -> usize {
        self.data.input().count() * B::Element::PACKED_SIZE
    }

    /// Fills `piece` from `offset` on, as far as the data goes, and gives the bytes moved. The position stays.
    pub fn pack(&self, offset: usize, piece: &mut [u8]) -> Result<usize> {
        let buffer = self.data.input().buffer()?;
        let bytes = piece.len().min(buffer.len().saturating_sub(offset));
        if bytes > 0 {
            // SAFETY: the stretch is within both, and `piece` is borrowed apart from the data.
            unsafe { buffer.pack(offset, piece.as_mut_ptr(), bytes) };
        }
        Ok(bytes)
    }

    /// Stores `piece` from `offset` on, as far as the data goes, and gives the bytes moved. The position stays.
    pub fn unpack(&mut self, offset: usize, piece: &[u8]) -> Result<usize>
    where
        B: Output,
    {
        let buffer = self.data.output().buffer()?;
        let bytes = piece.len().min(buffer.len().saturating_sub(offset));
        if bytes > 0 {
            // SAFETY: the stretch is within both, and `piece` is borrowed apart from the data.
            unsafe { buffer.unpack(offset, piece.as_ptr(), bytes) };
        }
        Ok(bytes)
    }

    /// The data.
    pub fn into_inner(self) -> B {
        self.data
    }
}

impl<B: Input> Read for Cursor<B> {
    fn read(&mut self, piece: &mut [u8]) -> io::Result<usize> {
        self.pack(self.position, piece).inspect(|bytes| self.position += bytes).map_err(io::Error::other)
    }
}

impl<B: Output> Write for Cursor<B> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.unpack(self.position, piece).inspect(|bytes| self.position += bytes).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<B: Input> Seek for Cursor<B> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position as usize),
            SeekFrom::End(distance) => self.packed_size().checked_add_signed(distance as isize),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance as isize),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position as u64)
    }
}
