//! Point-to-point communication.

pub(crate) mod buffers;
pub(crate) mod partitioned;
pub(crate) mod receive;
pub(crate) mod send;
