//! `libmpi_abi.so.1`, the library for the standard ABI.

use tutti_capi::Standard as This;

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
