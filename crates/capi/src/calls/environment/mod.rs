//! Starting, ending, allocating memory, and asking about the environment.

pub(crate) mod enquiries;
pub(crate) mod init;
pub(crate) mod launch_info;
pub(crate) mod memory;
