//! Tests that hold the crate to a naive type map.

mod constructors;
mod external32;
mod guarded;
mod kernels;
mod model;
mod properties;
mod reductions;

use crate::{Buffer, Datatype, Predefined};

fn named(predefined: Predefined) -> Datatype {
    predefined.into()
}

/// `count` of `datatype` at the start of `memory`, which the test keeps alive.
fn buffer<T>(memory: &mut [T], count: usize, datatype: &Datatype) -> Buffer {
    let (lowest, span) = datatype.span(count).unwrap();
    assert!(lowest >= 0 && lowest as usize + span <= size_of_val(memory));
    // SAFETY: the span was just checked.
    unsafe { Buffer::new(memory.as_mut_ptr().cast(), count, datatype.commit()) }.unwrap()
}

/// Bytes that depend on `salt` and have no short period.
fn noise(bytes: usize, salt: u64) -> Vec<u8> {
    (0..bytes as u64)
        .map(|index| ((index + (salt << 24)).wrapping_pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect()
}
