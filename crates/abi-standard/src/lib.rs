//! `libmpi_abi.so.1`, the library for the standard ABI.

/// The exported functions, generated from the API table.
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
mod exports {
    use tutti_capi::Standard as This;
    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}
