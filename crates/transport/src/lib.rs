//! Bytes between processes.
