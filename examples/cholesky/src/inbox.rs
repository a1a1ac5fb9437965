//! Other ranks' finished tiles: those on their way, and those that are here.

use crate::Mode;
use crate::tile::Tile;
use std::collections::BTreeMap;
use tutti::{Any, Communicator, Request, Result};

/// A tile's row and column.
pub type Position = (usize, usize);

enum Incoming {
    Numbers(Request<Vec<f64>>),
    Object(Request<Box<Tile>>),
}

pub struct Inbox {
    comm: Communicator,
    side: usize,
    mode: Mode,
    expected: BTreeMap<Position, Incoming>,
    arrived: BTreeMap<Position, Tile>,
    /// Tiles whose memory can be received into again.
    spare: Vec<Tile>,
}

impl Inbox {
    pub fn new(comm: &Communicator, side: usize, mode: Mode) -> Self {
        let (expected, arrived, spare) = Default::default();
        Self { comm: comm.clone(), side, mode, expected, arrived, spare }
    }

    /// Posts a receive. Only for built-in datatypes must this rank know the tile's size.
    pub fn expect(&mut self, position: Position, from: usize, tag: i32) -> Result<()> {
        let (mut tile, later) = (self.spare.pop().unwrap_or_default(), self.comm.nonblocking());
        let incoming = if self.mode == Mode::BuiltIn {
            tile.left.resize(self.side * self.side, 0.0);
            Incoming::Numbers(later.receive_into(tile.left, from, tag)?)
        } else {
            tile.is_packed = self.mode == Mode::Packed;
            Incoming::Object(later.receive_object(Box::new(tile), from, tag)?)
        };
        self.expected.insert(position, incoming);
        Ok(())
    }

    /// Lets transfers get on between two kernels.
    pub fn make_progress(&self) -> Result<()> {
        self.comm.try_probe(Any, Any).map(drop)
    }

    /// Waits for a tile, if it is on its way.
    pub fn fetch(&mut self, position: Position) -> Result<()> {
        let tile = match self.expected.remove(&position) {
            None => return Ok(()),
            Some(Incoming::Numbers(request)) => Tile::dense(self.side, request.wait()?),
            Some(Incoming::Object(request)) => *request.wait()?,
        };
        self.arrived.insert(position, tile);
        Ok(())
    }

    /// A tile that has been fetched.
    pub fn get(&self, position: Position) -> &Tile {
        &self.arrived[&position]
    }

    /// Is done with the tiles of a column.
    pub fn release(&mut self, column: usize) {
        self.spare.extend(self.arrived.extract_if(.., |position, _| position.1 == column).map(|(_, tile)| tile));
    }
}
