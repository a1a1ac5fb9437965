//! The right-looking factorisation over a block-cyclic grid of ranks.
//!
//! Each step finishes and sends the next column before it updates the rest, so that tiles travel while ranks compute.

use crate::inbox::{Inbox, Position};
use crate::tile::Tile;
use crate::{Mode, Problem};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use tutti::{Communicator, Result, Scoped};

/// This rank's tiles that are not yet finished. With none, a sweep only repeats the transfers.
pub type Unfinished = BTreeMap<Position, Tile>;

/// This rank's part of the lower factor.
pub struct Factor<'a> {
    comm: &'a Communicator,
    problem: Problem,
    mode: Mode,
    /// The rows and the columns of ranks.
    grid: [usize; 2],
    tiles: BTreeMap<Position, OnceCell<Tile>>,
}

impl<'a> Factor<'a> {
    pub fn new(comm: &'a Communicator, problem: Problem, mode: Mode) -> Result<Self> {
        let grid = comm.grid()?.axes();
        let mut factor = Self { comm, problem, mode, grid: [grid[0].length, grid[1].length], tiles: BTreeMap::new() };
        let own = (0..problem.tiles()).flat_map(|column| factor.own_tiles(column));
        factor.tiles = own.map(|position| (position, OnceCell::new())).collect();
        Ok(factor)
    }

    /// This rank's tiles of the matrix.
    pub fn matrix(&self) -> Unfinished {
        self.tiles.keys().map(|&position| (position, self.problem.tile(position))).collect()
    }

    /// This rank's finished tiles.
    pub fn tiles(&self) -> impl Iterator<Item = (Position, &Tile)> {
        self.tiles.iter().filter_map(|(&position, tile)| Some((position, tile.get()?)))
    }

    fn owner(&self, (row, column): Position) -> usize {
        row % self.grid[0] * self.grid[1] + column % self.grid[1]
    }

    fn column(&self, column: usize) -> impl Iterator<Item = Position> + use<> {
        (column..self.problem.tiles()).map(move |row| (row, column))
    }

    fn own_tiles(&self, column: usize) -> impl Iterator<Item = Position> {
        self.column(column).filter(|&position| self.owner(position) == self.comm.rank())
    }

    /// The other ranks that need a finished tile: for the rest of its row, and for the column where that row ends.
    fn readers(&self, position @ (row, column): Position) -> Vec<usize> {
        let users = (column + 1..row).map(|later| (row, later)).chain(self.column(row));
        let mut readers: Vec<_> =
            users.map(|user| self.owner(user)).filter(|&rank| rank != self.owner(position)).collect();
        readers.sort_unstable();
        readers.dedup();
        readers
    }

    fn tag(&self, (row, column): Position) -> i32 {
        (row * self.problem.tiles() + column) as i32
    }

    fn finished<'b>(&'b self, position: Position, inbox: &'b Inbox) -> &'b Tile {
        self.tiles.get(&position).and_then(OnceCell::get).unwrap_or_else(|| inbox.get(position))
    }

    /// Factorises `unfinished`. The scope lets finished tiles be sent from where they lie, and waits for those sends.
    pub fn sweep(&self, mut unfinished: Unfinished, inbox: &mut Inbox) -> Result<()> {
        self.comm.scope(|comm| {
            self.expect_column(0, inbox)?;
            self.finish_column(0, &mut unfinished, inbox, comm)?;
            for step in 0..self.problem.tiles() {
                self.expect_column(step + 1, inbox)?;
                self.update_column(step + 1, step, &mut unfinished, inbox)?;
                self.finish_column(step + 1, &mut unfinished, inbox, comm)?;
                for column in step + 2..self.problem.tiles() {
                    self.update_column(column, step, &mut unfinished, inbox)?;
                }
                inbox.release(step);
            }
            Ok(())
        })
    }

    fn expect_column(&self, column: usize, inbox: &mut Inbox) -> Result<()> {
        let mut needed = self.column(column).filter(|&position| self.readers(position).contains(&self.comm.rank()));
        needed.try_for_each(|position| inbox.expect(position, self.owner(position), self.tag(position)))
    }

    fn update_column(&self, column: usize, step: usize, unfinished: &mut Unfinished, inbox: &mut Inbox) -> Result<()> {
        for position @ (row, _) in self.own_tiles(column) {
            inbox.fetch((row, step))?;
            inbox.fetch((column, step))?;
            if let Some(tile) = unfinished.get_mut(&position) {
                tile.update(self.finished((row, step), inbox), self.finished((column, step), inbox));
                inbox.make_progress()?;
            }
        }
        Ok(())
    }

    fn finish_column<'scope>(
        &'scope self,
        column: usize,
        unfinished: &mut Unfinished,
        inbox: &mut Inbox,
        comm: &Communicator<Scoped<'scope, '_>>,
    ) -> Result<()> {
        for position @ (row, _) in self.own_tiles(column) {
            inbox.fetch((column, column))?;
            if let Some(mut tile) = unfinished.remove(&position) {
                if row == column {
                    tile.factorise()?;
                } else {
                    tile.solve(self.finished((column, column), inbox));
                }
                if row != column && self.mode == Mode::Compressed {
                    tile.compress(self.problem.tolerance);
                }
                tile.is_packed = self.mode == Mode::Packed;
                self.tiles[&position].get_or_init(|| tile);
            }
            let tile = self.tiles[&position].get().expect("the first sweep has finished it");
            for reader in self.readers(position) {
                match self.mode {
                    Mode::BuiltIn => drop(comm.send(&tile.left, reader, self.tag(position))?),
                    _ => drop(comm.send_object(tile, reader, self.tag(position))?),
                }
            }
        }
        Ok(())
    }
}
