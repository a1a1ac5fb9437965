//! The standard library's collections as objects. They have no header, so they can receive ordinary messages too.

use super::{Content, Interface, Room};
use crate::Element;
use crate::data::{whole_elements, zeroed, zeroed_vec};
use tutti_base::{Result, error};

impl<T: Element> Interface for Vec<T> {
    type Header = ();

    fn describe(&self) -> Result<((), Content<'_>)> {
        Ok(((), Content::of(self)))
    }

    fn prepare(&mut self, (): (), bytes: usize) -> Result<Room<'_>> {
        match whole_elements::<T>(bytes)? {
            length if length <= self.capacity() => self.resize(length, zeroed()),
            length => *self = zeroed_vec(length)?,
        }
        Ok(Room::of(self))
    }
}

impl Interface for String {
    type Header = ();

    fn describe(&self) -> Result<((), Content<'_>)> {
        Ok(((), Content::of(self)))
    }

    fn prepare(&mut self, (): (), bytes: usize) -> Result<Room<'_>> {
        Room::collected(bytes, |bytes| {
            let not_text = |cause| error!(Type, "the message is not text ({cause}); receive it as a Vec<u8>");
            *self = Self::from_utf8(bytes).map_err(not_text)?;
            Ok(())
        })
    }
}
