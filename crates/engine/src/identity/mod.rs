//! Who is who: processes, ordered sets of them, and the contexts that keep their traffic apart.

mod context;
mod members;
mod process;

pub use context::Context;
pub use members::Members;
pub use process::{Identity, Process};

/// Folds `value` into `state`. It is a bijection in either argument, and the same on every machine.
#[inline]
fn mix(state: u64, value: u64) -> u64 {
    let scramble = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    scramble(scramble(state.wrapping_add(0x9e37_79b9_7f4a_7c15)) ^ value)
}
