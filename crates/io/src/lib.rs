//! Files: views, pointers, collective access and data representations.
//!
//! A view turns a file into a stream of bytes, by the same [`Layout`](tutti_datatype::Layout) that describes memory.
//! Every access is a stretch of that stream. No write ever touches a byte outside its stretch.

mod access;
mod agreement;
mod file;
mod hints;
mod mode;
mod pointer;
mod representation;
mod storage;
mod view;

pub use access::{Access, Data, Direction, Place};
pub use file::{File, Whence};
pub use mode::{OpenMode, Permission};
pub use representation::{Converter, Representation};
pub use view::View;

use tutti_base::lock;
