//! Starting, ending and asking about the environment.

pub(crate) mod enquiries;
