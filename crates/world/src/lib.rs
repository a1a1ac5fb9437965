//! Sessions, groups, communicators, topologies and attributes.

mod attribute;
mod communicator;
mod dynamic;
mod group;
mod hardware;
mod info;
mod memory_kinds;
mod point_to_point;
mod session;
mod topology;

pub use attribute::{AttributeKey, Attributes};
pub use communicator::{Communicator, SplitType};
pub use dynamic::{Program, close_port, open_port};
pub use group::{Group, Likeness, RankRange};
pub use hardware::{Resource, hardware_info};
pub use info::Info;
pub use point_to_point::{Allowance, Message, SendBuffer, SendMode, Source};
pub use session::{ProcessSet, Session, ThreadLevel};
pub use topology::{Axis, Cartesian, DistributedGraph, Edge, Graph, Neighbor, Topology, dims_create};
