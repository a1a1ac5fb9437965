//! Grids.

use super::store;
use crate::calls::communicators::{as_rank, deliver, naturals};
use crate::prelude::*;
use tutti_world::{Axis, Cartesian};

pub(crate) fn dims_create(nodes: i32, dims: &mut [i32]) -> Result<()> {
    ensure!(nodes >= 0, Dims, "nnodes is {nodes}; give a positive number");
    let mut chosen: Vec<_> = naturals("dims", Class::Dims, dims)?.into_iter().map(|entry| entry as u32).collect();
    tutti_world::dims_create(nodes as u32, &mut chosen)?;
    store(dims, chosen.into_iter().map(|entry| entry as usize));
    Ok(())
}

fn grid(dims: &[i32], periods: &[i32]) -> Result<Cartesian> {
    let axes = naturals("dims", Class::Dims, dims)?.into_iter().zip(periods);
    Cartesian::new(axes.map(|(length, &period)| Axis { length, periodic: period != 0 }).collect())
}

pub(crate) fn cart_create(
    comm: &Comm,
    dims: &[i32],
    periods: &[i32],
    reorder: bool,
    made: New<Communicator>,
) -> Result<()> {
    deliver(grid(dims, periods).and_then(|grid| comm.create_cartesian(grid, reorder)), None, made)
}

pub(crate) fn cart_map(comm: &Comm, dims: &[i32], periods: &[i32], rank: Out<Option<usize>>) -> Result<()> {
    comm.rank_in_grid(&grid(dims, periods)?).map(|mapped| rank.set(mapped))
}

pub(crate) fn cart_sub(comm: &Comm, keep: Lazy, made: New<Communicator>) -> Result<()> {
    // SAFETY: `remain_dims` has an entry for each dimension.
    let keep = unsafe { keep.slice::<i32>(comm.cartesian()?.axes().len()) }?;
    deliver(comm.cartesian_slice(&keep.iter().map(|&kept| kept != 0).collect::<Vec<_>>()), None, made)
}

pub(crate) fn cartdim_get(comm: &Comm, dimensions: Out<usize>) -> Result<()> {
    comm.cartesian().map(|grid| dimensions.set(grid.axes().len()))
}

pub(crate) fn cart_get(comm: &Comm, dims: &mut [i32], periods: &mut [i32], coordinates: &mut [i32]) -> Result<()> {
    cart_coords(comm, comm.rank() as i32, coordinates)?;
    let axes = comm.cartesian()?.axes();
    store(dims, axes.iter().map(|axis| axis.length));
    store(periods, axes.iter().map(|axis| axis.periodic.into()));
    Ok(())
}

pub(crate) fn cart_coords(comm: &Comm, rank: i32, coordinates: &mut [i32]) -> Result<()> {
    let grid = comm.cartesian()?;
    let (room, needed) = (coordinates.len(), grid.axes().len());
    ensure!(room >= needed, Arg, "maxdims is {room}, but the grid has {needed} dimensions; give room for all");
    store(coordinates, grid.coordinates(as_rank("rank", rank)?)?);
    Ok(())
}

pub(crate) fn cart_rank(comm: &Comm, coordinates: Lazy, rank: Out<usize>) -> Result<()> {
    let grid = comm.cartesian()?;
    // SAFETY: `coords` has an entry for each dimension.
    let coordinates = unsafe { coordinates.slice::<i32>(grid.axes().len()) }?;
    grid.rank(coordinates.iter().map(|&coordinate| coordinate.into())).map(|found| rank.set(found))
}

pub(crate) fn cart_shift(comm: &Comm, direction: usize, steps: i32, source: Out<Peer>, to: Out<Peer>) -> Result<()> {
    let [before, after] = comm.cartesian()?.shift(comm.rank(), direction, steps)?;
    source.set(Peer(before));
    to.set(Peer(after));
    Ok(())
}
