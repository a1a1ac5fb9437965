//! Subarrays and distributed arrays, expanded into simpler constructors.

use super::{Constructor, Datatype, Unit};
use tutti_base::{Result, ensure, error};

/// Which index of an array varies fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last.
    C,
    /// The first.
    Fortran,
}

/// One dimension of a subarray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The length of the whole array.
    pub size: i64,
    /// The length of the subarray.
    pub length: i64,
    /// Where the subarray starts.
    pub start: i64,
}

/// How one dimension is dealt out to processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// One block each.
    Block,
    /// Blocks in turn.
    Cyclic,
    /// Not at all.
    None,
}

/// One dimension of a distributed array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The length of the whole array.
    pub size: i64,
    /// How it is dealt out.
    pub distribution: Distribution,
    /// The length of a block; `None` for the default.
    pub block: Option<i64>,
    /// The length of the process grid.
    pub processes: i64,
}

/// The indices that are chosen in one dimension: `blocks` runs of `length`, `period` apart, and then a shorter `tail`.
struct Selection {
    size: i64,
    start: i64,
    blocks: i64,
    length: i64,
    period: i64,
    tail: i64,
}

pub(super) fn subarray(axes: &[Axis], order: Order, inner: &Datatype) -> Result<Datatype> {
    let selections = axes.iter().enumerate().map(|(dimension, &Axis { size, length, start })| {
        ensure!(size >= 0, Arg, "the size of dimension {dimension} is {size}; it must not be negative");
        ensure!(
            (0..=size).contains(&length),
            Arg,
            "the subsize of dimension {dimension} is {length}; it must be from 0 to its size, {size}"
        );
        ensure!(
            (0..=size - length).contains(&start),
            Arg,
            "the start of dimension {dimension} is {start}; it must be from 0 to {}, its size less its subsize",
            size - length
        );
        Ok(Selection { size, start, blocks: 1, length, period: 0, tail: 0 })
    });
    select(selections.collect::<Result<_>>()?, order, inner)
}

pub(super) fn distributed(
    processes: i64,
    rank: i64,
    shares: &[Share],
    order: Order,
    inner: &Datatype,
) -> Result<Datatype> {
    ensure!(processes > 0, Arg, "size is {processes}; it must be positive");
    ensure!((0..processes).contains(&rank), Rank, "rank is {rank}; it must be from 0 to {}", processes - 1);
    let grid = shares
        .iter()
        .try_fold(1_i64, |product, share| product.checked_mul(share.processes).filter(|&product| product > 0));
    ensure!(grid == Some(processes), Arg, "array_of_psizes must be positive and multiply to size, {processes}");
    // The process grid is in C order, whatever the array's order.
    let mut below = processes;
    let selections = shares.iter().enumerate().map(|(dimension, share)| {
        below /= share.processes;
        deal(share, rank / below % share.processes).map_err(|error| error.within(format_args!("dimension {dimension}")))
    });
    select(selections.collect::<Result<_>>()?, order, inner)
}

/// The indices that the process at `coordinate` gets.
fn deal(&Share { size, distribution, block, processes }: &Share, coordinate: i64) -> Result<Selection> {
    ensure!(size >= 0, Arg, "the global size is {size}; it must not be negative");
    let even = (size as u64).div_ceil(processes as u64).max(1) as i64;
    let length = match distribution {
        Distribution::Block => block.unwrap_or(even),
        Distribution::Cyclic => block.unwrap_or(1),
        Distribution::None => size.max(1),
    };
    ensure!(length > 0, Arg, "the distribution argument is {length}; it must be positive or MPI_DISTRIBUTE_DFLT_DARG");
    ensure!(
        distribution != Distribution::Block || length >= even,
        Arg,
        "{processes} blocks of {length} do not cover {size} elements; use blocks of at least {even}"
    );
    ensure!(
        distribution != Distribution::None || processes == 1,
        Arg,
        "MPI_DISTRIBUTE_NONE needs a process count of 1, not {processes}"
    );
    let (start, period) = (coordinate.saturating_mul(length).min(size), processes.saturating_mul(length));
    let (rounds, rest) = ((size - start) / period, (size - start) % period);
    let (blocks, tail) = if rest >= length { (rounds + 1, 0) } else { (rounds, rest) };
    Ok(Selection { size, start, blocks, length, period, tail })
}

fn select(mut selections: Vec<Selection>, order: Order, inner: &Datatype) -> Result<Datatype> {
    ensure!(!selections.is_empty(), Dims, "ndims is 0; an array needs at least one dimension");
    if order == Order::C {
        selections.reverse();
    }
    selections.into_iter().try_fold(inner.clone(), |inner, Selection { size, start, blocks, length, period, tail }| {
        let extent = inner.extent() as i64;
        let whole = size
            .checked_mul(extent)
            .ok_or_else(|| error!(Count, "the whole array's extent does not fit in 64 bits"))?;
        let tail_start = if tail > 0 { start + blocks * period } else { 0 };
        let body =
            Constructor::Vector { count: blocks, length, stride: period, unit: Unit::Extents, inner: inner.clone() };
        let chosen =
            Datatype::structure([(1, start * extent, Datatype::new(body)?), (tail, tail_start * extent, inner)])?;
        chosen.resized(0, whole)
    })
}
