//! A distributed Cholesky factorisation whose tiles are the user's own objects.
//!
//! It factorises one matrix four times, moving the tiles in another way each time, and checks each factor.
//!
//! ```sh
//! cargo build --release && mpiexec -n 4 target/release/cholesky --size 8192
//! ```

mod factor;
mod inbox;
mod tile;

use factor::Factor;
use faer::Mat;
use inbox::{Inbox, Position};
use std::time::Instant;
use tile::Tile;
use tutti::{Communicator, Max, Result, Sum, ensure};

const USAGE: &str = "usage: cholesky [--size 4096] [--tile 512] [--tolerance 1e-8]";
/// The number of random vectors on which the residual is measured.
const PROBES: usize = 8;

/// How tiles travel.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    BuiltIn,
    Packed,
    InPlace,
    Compressed,
}

const MODES: [(Mode, &str); 4] = [
    (Mode::BuiltIn, "built-in datatype"),
    (Mode::Packed, "interface, pack and unpack"),
    (Mode::InPlace, "interface, regions"),
    (Mode::Compressed, "interface, regions, compressed"),
];

#[derive(Clone, Copy)]
struct Problem {
    size: usize,
    side: usize,
    /// The largest entry that compression may drop.
    tolerance: f64,
}

impl Problem {
    fn from_arguments() -> Result<Self, lexopt::Error> {
        use lexopt::prelude::*;
        let (mut problem, mut arguments) =
            (Self { size: 4096, side: 512, tolerance: 1e-8 }, lexopt::Parser::from_env());
        while let Some(argument) = arguments.next()? {
            match argument {
                Long("size") => problem.size = arguments.value()?.parse()?,
                Long("tile") => problem.side = arguments.value()?.parse()?,
                Long("tolerance") => problem.tolerance = arguments.value()?.parse()?,
                other => return Err(other.unexpected()),
            }
        }
        let fits = problem.size > 0 && problem.size.is_multiple_of(problem.side) && problem.tiles() <= 1 << 15;
        if fits { Ok(problem) } else { Err("the size must be from 1 to 32768 whole tiles".into()) }
    }

    /// The tiles along one side of the matrix.
    fn tiles(self) -> usize {
        self.size / self.side
    }

    /// A tile of a covariance that falls with distance, plus noise. Tiles off the diagonal are smooth, so of low rank.
    fn tile(self, (row, column): Position) -> Tile {
        let entry = |at: usize| {
            let distance = (row * self.side + at % self.side).abs_diff(column * self.side + at / self.side);
            1.0 / (1.0 + distance as f64) + f64::from(distance == 0)
        };
        Tile::dense(self.side, (0..self.side * self.side).map(entry).collect())
    }

    /// `‖(A - LLᵀ)X‖ / ‖AX‖` for random signs `X`, which estimates `‖A - LLᵀ‖ / ‖A‖` in the Frobenius norm.
    fn residual(self, comm: &Communicator, factor: &Factor<'_>) -> Result<f64> {
        let sign = |at: usize| {
            if (at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        let probes = Mat::from_fn(self.size, PROBES, |row, column| sign(row * PROBES + column));
        let multiply = |tile: &Tile, is_transposed, (row, column): Position, by: &Mat<f64>, to: &mut Mat<f64>| {
            let (into, from) = if is_transposed { (column, row) } else { (row, column) };
            let (by, to) = (by.subrows(from * self.side, self.side), to.subrows_mut(into * self.side, self.side));
            tile.multiply(is_transposed, 1.0, by, to);
        };
        let add_up = |matrix: &mut Mat<f64>| {
            (0..PROBES).try_for_each(|column| comm.all_reduce_in_place(matrix.col_as_slice_mut(column), Sum))
        };
        let [mut exact, mut half, mut whole] = [(); 3].map(|()| Mat::zeros(self.size, PROBES));
        for (position, tile) in factor.tiles() {
            let original = self.tile(position);
            multiply(&original, false, position, &probes, &mut exact);
            if position.0 != position.1 {
                multiply(&original, true, position, &probes, &mut exact);
            }
            multiply(tile, true, position, &probes, &mut half);
        }
        add_up(&mut half)?;
        factor.tiles().for_each(|(position, tile)| multiply(tile, false, position, &half, &mut whole));
        add_up(&mut exact).and(add_up(&mut whole))?;
        Ok((&exact - &whole).norm_l2() / exact.norm_l2())
    }
}

/// The seconds that the slowest rank takes for `work`.
fn time(comm: &Communicator, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    comm.barrier()?;
    let start = Instant::now();
    work()?;
    comm.all_reduce(start.elapsed().as_secs_f64(), Max)
}

fn experiment(world: &Communicator, problem: Problem) -> Result<()> {
    let comm = &world.balanced_grid(&[false; 2])?;
    let say = |line: String| (comm.rank() == 0).then(|| println!("{line}"));
    say(format!("N = {}, tiles of {}, {} ranks", problem.size, problem.side, comm.size()));
    say(format!("{:32}{:>9}{:>14}{:>13}{:>10}", "tiles move by", "total s", "transfer ms", "factor MiB", "residual"));
    for (mode, name) in MODES {
        let (factor, mut inbox) = (Factor::new(comm, problem, mode)?, Inbox::new(comm, problem.side, mode));
        let matrix = factor.matrix();
        let total = time(comm, || factor.sweep(matrix, &mut inbox))?;
        // Amid the computing, a transfer cannot be told from a wait for it. So the same messages are sent again alone.
        let again =
            |best: f64, _| time(comm, || factor.sweep(Default::default(), &mut inbox)).map(|took| best.min(took));
        let transfer = 1e3 * (0..5).try_fold(f64::INFINITY, again)?;
        let mebibytes = comm.all_reduce(factor.tiles().map(|(_, tile)| tile.bytes()).sum::<usize>(), Sum)? >> 20;
        let residual = problem.residual(comm, &factor)?;
        say(format!("{name:32}{total:9.3}{transfer:14.2}{mebibytes:13}{residual:10.1e}"));
        let limit = 1e-12 + if mode == Mode::Compressed { problem.tolerance * problem.size as f64 } else { 0.0 };
        ensure!(residual < limit, Other, "the residual is not under {limit:e}");
    }
    Ok(())
}

fn main() -> Result<()> {
    let problem = Problem::from_arguments().map_err(|cause| tutti::error!(Arg, "{cause}; {USAGE}"))?;
    experiment(tutti::init()?, problem)
}

#[test]
fn every_mode_factorises_on_any_grid() {
    tutti::testing::on_ranks([1, 2, 4, 6], |world| experiment(world, Problem { size: 336, side: 48, tolerance: 1e-8 }));
}
