//! The crate as its users see it, on several ranks.
#![deny(unsafe_code)]

mod collectives;
mod communicators;
mod data;
mod files;
mod forms;
mod helper;
mod objects;
mod point_to_point;
mod windows;

use tutti::{Class, Communicator, Element, Result};

/// It has padding, and the compiler reorders its fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
struct Particle {
    kind: u8,
    position: [f64; 3],
    charge: i16,
}

fn particle(seed: usize) -> Particle {
    Particle { kind: seed as u8, position: [seed as f64, 0.5, -1.0], charge: !(seed as i16) }
}

/// The next rank of a ring, and the previous one.
fn ring(world: &Communicator) -> (usize, usize) {
    ((world.rank() + 1) % world.size(), (world.rank() + world.size() - 1) % world.size())
}

fn class<T>(result: Result<T>) -> Option<Class> {
    result.err().map(|error| error.class())
}
