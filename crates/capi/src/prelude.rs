//! What bodies and wrappers need.

pub use crate::constants::*;
pub use crate::kinds::types::*;
pub use crate::objects::*;
pub use crate::{Call, Constant, Flavor, Word};
pub use tutti_base::{Class, Error, Result, ensure, error, lock, memory};
pub use tutti_datatype::{Buffer, Datatype};
pub use tutti_engine::Request;
pub use tutti_io::File;
pub use tutti_world::Info;
pub use tutti_world::{Communicator, Group, Message, Session, Source};
