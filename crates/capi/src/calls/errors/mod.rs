//! Error handlers, classes, codes and strings.

pub(crate) mod codes;
pub(crate) mod handlers;
