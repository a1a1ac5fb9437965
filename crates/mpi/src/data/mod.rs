//! What can be sent and received.

#[cfg(feature = "ndarray")]
mod arrays;
mod cursor;
pub mod derived;
mod element;
mod layout;
mod memory;
mod ragged;
mod view;

pub use cursor::Cursor;
pub use element::Element;
pub(crate) use element::{whole_elements, zeroed, zeroed_vec};
pub use layout::{Layout, Selection};
pub use memory::{Data, DataMut, Input, Output, Pointer};
pub use ragged::Ragged;
pub(crate) use view::View;
