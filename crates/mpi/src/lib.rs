//! MPI in safe Rust, on the same engine as Tutti's C library, and with no C library behind it.
//!
//! ```
//! use tutti::{Any, Sum};
//!
//! fn main() -> tutti::Result<()> {
//!     let world = tutti::init()?;
//!     let total = world.all_reduce(world.rank() + 1, Sum)?;
//!     if world.rank() > 0 {
//!         return world.send(&format!("rank {} counts {total}", world.rank()), 0, 7);
//!     }
//!     for _ in 1..world.size() {
//!         let (greeting, _status) = world.receive::<String>(Any, 7)?;
//!         println!("{greeting}");
//!     }
//!     Ok(())
//! }
//! ```
//!
//! The program runs under `mpiexec`, or alone as one rank. [`testing::on_ranks`] runs a test on several.
//!
//! | to | see |
//! |---|---|
//! | send, receive and make collective calls | [`Communicator`] |
//! | overlap them with work, or repeat them | [`Form`] |
//! | send your own structs | [`Element`] |
//! | send strided data, or pack any stretch of it | [`Layout`], [`Cursor`] |
//! | send objects whose size only the sender knows | [`Interface`] |
//! | fill one message from many threads | [`PartitionedSend`] |
//! | read and write other ranks' memory | [`Window`] |
//! | read and write files together | [`File`] |
//! | reduce in your own way | [`commutative`], [`associative`] |
//! | add a collective algorithm | [`algorithm`] |
//!
//! The feature `serde` sends any serialisable value, and `ndarray` makes arrays and their strided views [`Data`].

mod collectives;
mod communicator;
mod data;
mod file;
mod forms;
mod interface;
mod partitioned;
mod point_to_point;
mod start;
pub mod testing;
mod unwinding;
mod window;

pub use collectives::{
    BitAnd, BitOr, BitXor, Custom, Integer, Max, Min, Number, Operator, PredefinedOperator, Product, Root, Sum,
    algorithm, associative, commutative,
};
pub use communicator::{Communicator, Group, Port};
#[doc(hidden)]
pub use data::derived;
pub use data::{Cursor, Data, DataMut, Element, Input, Layout, Output, Pointer, Ragged, Selection};
pub use file::File;
pub use forms::{Blocking, Form, Lend, Nonblocking, Persistent, Prepared, Request, Scoped, wait_all, wait_any};
#[cfg(feature = "serde")]
pub use interface::Serialized;
pub use interface::{Content, Interface, Room};
pub use partitioned::{Partition, PartitionedReceive, PartitionedSend};
pub use point_to_point::{Any, Source, Status, Tag};
pub use start::{init, parent};
pub use tutti_base::{Class, Error, Result, ensure, error};
pub use tutti_derive::Element;
pub use tutti_io::{OpenMode, Permission, Place, Whence};
pub use tutti_world::{Axis, Cartesian, DistributedGraph, Edge, Graph, Info, Likeness, Neighbor, Program, Resource};
pub use window::{Access, Window};

mod sealed {
    /// Keeps a trait's implementations to this crate.
    pub trait Sealed {}
}
