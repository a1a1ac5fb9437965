//! User-defined data interfaces.

mod content;
mod operations;
#[cfg(feature = "serde")]
mod serialized;
mod standard;
mod transfer;

pub use content::{Content, Room};
#[cfg(feature = "serde")]
pub use serialized::Serialized;

use crate::Element;
use tutti_base::Result;

/// An object that says, for each transfer, where its data lies. It travels as one message, a short header and a content
/// of any length, and the receiver shapes its object after seeing the header. Content in memory moves as fast as a slice.
///
/// ```
/// use tutti::{Content, Interface, Result, Room};
///
/// /// A sparse vector.
/// #[derive(Debug, Default, PartialEq)]
/// struct Sparse {
///     indices: Vec<u32>,
///     values: Vec<f64>,
/// }
///
/// impl Interface for Sparse {
///     type Header = usize;
///
///     fn describe(&self) -> Result<(usize, Content<'_>)> {
///         Ok((self.indices.len(), Content::of(&self.indices).and(&self.values)))
///     }
///
///     fn prepare(&mut self, entries: usize, _bytes: usize) -> Result<Room<'_>> {
///         self.indices.resize(entries, 0);
///         self.values.resize(entries, 0.0);
///         Ok(Room::of(&mut self.indices).and(&mut self.values))
///     }
/// }
///
/// let world = tutti::init()?;
/// let sent = Sparse { indices: vec![3, 99], values: vec![0.5, -1.0] };
/// let request = world.nonblocking().receive_object(Box::new(Sparse::default()), world.rank(), 0)?;
/// world.send_object(&sent, world.rank(), 0)?;
/// assert_eq!(*request.wait()?, sent);
/// # Result::<()>::Ok(())
/// ```
///
/// The methods run inside any thread's calls to this crate, and must not communicate or wait. An error or a panic in one
/// fails the operation; if it is the sender's, it fails the receive too. No peer is left waiting.
pub trait Interface: Send + Sync + Sized {
    /// What the receiver must know to make room: at most 1024 bytes. With `()`, ordinary messages can be received too.
    type Header: Element;

    /// The header and the content to send.
    fn describe(&self) -> Result<(Self::Header, Content<'_>)>;

    /// Shapes the object for a message that has been matched, whose content has `bytes`, and says where that goes.
    fn prepare(&mut self, header: Self::Header, bytes: usize) -> Result<Room<'_>>;

    /// Checks the object, or completes it, once all of the content is there.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
