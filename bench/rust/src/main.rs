//! The cases of `groups/rust.c`, through the Rust API. `compare.py` builds and runs it.

mod harness;

use harness::Harness;
use std::hint::black_box;
use tutti::{Communicator, Content, Cursor, Element, Interface, Max, Min, Result, Room};

const WINDOW: usize = 64;
/// As in `tiles.h`, but in elements.
const SECOND_FACTOR: usize = 1 << 19;

/// Two buffers. As in `bench.h`, rank 0 takes each reply in its other one, and sends that one next.
struct Legs<T> {
    world: &'static Communicator,
    buffers: [Vec<T>; 2],
    trips: usize,
}

impl<T: Element + From<u8>> Legs<T> {
    fn new(world: &'static Communicator) -> Self {
        let values = || (0..(8 << 20) / size_of::<T>()).map(|at| T::from((at * (3 + world.rank())) as u8)).collect();
        Self { world, buffers: [values(), values()], trips: 0 }
    }

    /// Runs `leg(buffer, sends, peer)` there and back.
    #[inline(always)]
    fn round_trip(&mut self, mut leg: impl FnMut(&mut [T], bool, usize) -> Result<()>) -> Result<()> {
        let rank = self.world.rank();
        self.trips += 1;
        (0..2).try_for_each(|from| {
            leg(&mut self.buffers[if rank == 0 { (self.trips + from) % 2 } else { 0 }], rank == from, 1 - rank)
        })
    }

    fn bounce(&mut self, count: usize) -> Result<()> {
        let world = self.world;
        self.round_trip(|buffer, sends, peer| match sends {
            true => world.send(&buffer[..count], peer, 0),
            false => world.receive_into(&mut buffer[..count], peer, 0).map(drop),
        })
    }

    fn stream(&mut self, count: usize) -> Result<()> {
        let world = self.world;
        self.round_trip(|buffer, sends, peer| {
            world.scope(|world| {
                for (slot, tag) in buffer.chunks_exact_mut(count).zip(0..WINDOW as i32) {
                    match sends {
                        true => drop(world.send(&*slot, peer, tag)?),
                        false => drop(world.receive_into(slot, peer, tag)?),
                    }
                }
                Ok(())
            })
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Datatype,
    Regions,
    Pieces,
}

struct Tile<'a> {
    /// The side, and the rank or 0 if it is dense.
    shape: [usize; 2],
    way: Way,
    memory: &'a mut [f64],
}

impl Tile<'_> {
    fn lengths(&self) -> [usize; 2] {
        let [side, rank] = self.shape;
        if rank == 0 { [side * side, 0] } else { [side * rank; 2] }
    }
}

impl Interface for Tile<'_> {
    type Header = [usize; 2];

    fn describe(&self) -> Result<([usize; 2], Content<'_>)> {
        let [first, second] = self.lengths();
        let (first, second) = (&self.memory[..first], &self.memory[SECOND_FACTOR..][..second]);
        let pack = move |offset, piece: &mut _| Cursor::new(first).pack(offset, piece).map(drop);
        let content = match self.way {
            Way::Datatype => Content::of(first),
            Way::Regions => Content::of(first).and(second),
            Way::Pieces => Content::streamed(size_of_val(first), pack),
        };
        Ok((self.shape, content))
    }

    fn prepare(&mut self, shape: [usize; 2], _bytes: usize) -> Result<Room<'_>> {
        self.shape = shape;
        let ([first, second], (lower, upper)) = (self.lengths(), self.memory.split_at_mut(SECOND_FACTOR));
        let (first, second) = (&mut lower[..first], &mut upper[..second]);
        Ok(match self.way {
            Way::Datatype => Room::of(first),
            Way::Regions => Room::of(first).and(second),
            Way::Pieces => {
                Room::streamed(move |offset, piece| Cursor::new(&mut *first).unpack(offset, piece).map(drop))
            }
        })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = tutti::init()?;
    assert_eq!(world.size(), 2, "the cases need two ranks");
    let (mut harness, mut bytes, mut doubles) = (Harness::new(world)?, Legs::<u8>::new(world), Legs::<f64>::new(world));
    for length in black_box([8, 512, 32 << 10]) {
        harness.case(&format!("roundtrip/{length}"), || bytes.bounce(length))?;
        harness.case(&format!("window64/{length}"), || bytes.stream(length))?;
        let [a, b] = doubles.buffers.each_mut().map(|buffer| &mut buffer[..length / 8]);
        harness.case(&format!("allreduce-twice/{length}"), || {
            world.all_reduce_into(&*a, &mut *b, Max)?;
            world.all_reduce_into(&*b, &mut *a, Min)
        })?;
    }
    harness.case("dense-tile/built-in", || doubles.bounce(512 * 512))?;
    for (name, way, rank) in [
        ("dense-tile/by-datatype", Way::Datatype, 0),
        ("dense-tile/by-regions", Way::Regions, 0),
        ("dense-tile/by-pieces", Way::Pieces, 0),
        ("rank-32-tile/by-regions", Way::Regions, 32),
    ] {
        harness.case(name, || {
            doubles.round_trip(|memory, sends, peer| match sends {
                true => world.send_object(&Tile { shape: [512, rank], way, memory }, peer, 0),
                false => world.receive_object(&mut Tile { shape: [0; 2], way, memory }, peer, 0).map(drop),
            })
        })?;
    }
    Ok(())
}
