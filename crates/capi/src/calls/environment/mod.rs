//! Starting, ending and asking about the environment.

pub(crate) mod enquiries;
pub(crate) mod init;
pub(crate) mod launch_info;
