//! Any value that `serde` can write and read, as MessagePack.

use super::{Content, Interface, Room};
use crate::{Communicator, Source, Status, Tag};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tutti_base::{Result, error};

fn encode(value: &(impl Serialize + ?Sized)) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|cause| error!(Conversion, "the value cannot be serialised: {cause}"))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let name = std::any::type_name::<T>();
    rmp_serde::from_slice(bytes)
        .map_err(|cause| error!(Type, "the message is no {name} ({cause}); use the sender's type"))
}

/// Makes any serialisable value an object, for nonblocking calls and broadcasts. It needs the feature `serde`.
///
/// ```
/// use std::collections::BTreeMap;
///
/// let world = tutti::init()?;
/// let mut settings = tutti::Serialized(BTreeMap::new());
/// if world.rank() == 0 {
///     settings.0.insert(String::from("restart"), Some(true));
/// }
/// world.broadcast_object(&mut settings, 0)?;
/// assert_eq!(settings.0["restart"], Some(true));
/// # tutti::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Serialized<T>(pub T);

impl<T: Serialize + DeserializeOwned + Send + Sync> Interface for Serialized<T> {
    type Header = ();

    fn describe(&self) -> Result<((), Content<'_>)> {
        Ok(((), Content::of(encode(&self.0)?)))
    }

    fn prepare(&mut self, (): (), bytes: usize) -> Result<Room<'_>> {
        Room::collected(bytes, |bytes| decode(&bytes).map(|value| self.0 = value))
    }
}

/// Serialisable values, with the feature `serde`.
impl Communicator {
    /// Sends any serialisable value.
    pub fn send_serialized<T>(&self, value: &T, to: impl Into<Option<usize>>, tag: i32) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        self.send(encode(value)?, to, tag)
    }

    /// Receives what [`Communicator::send_serialized`] or a [`Serialized`] sent.
    pub fn receive_serialized<T>(&self, from: impl Into<Source>, tag: impl Into<Tag>) -> Result<(T, Status)>
    where
        T: DeserializeOwned,
    {
        let (bytes, status) = self.receive::<Vec<u8>>(from, tag)?;
        Ok((decode(&bytes)?, status))
    }
}
