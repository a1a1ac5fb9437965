//! Every program under `tests/c`, on both ABIs. `tests/c/check.h` says how to write one.

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
