//! Grids and tori, in row-major order.

use super::placement::compact_order;
use super::{Topology, missing};
use crate::Communicator;
use tutti_base::{Result, ensure, error};
use tutti_collective::Neighbors;
use tutti_engine::Members;

/// One dimension of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The number of processes along it.
    pub length: usize,
    /// Whether its ends meet.
    pub periodic: bool,
}

impl Axis {
    /// `coordinate`, wrapped if the axis is periodic; none if it falls off an end.
    fn place(self, coordinate: i64) -> Option<usize> {
        let wrapped = coordinate.rem_euclid(self.length as i64);
        (self.periodic || wrapped == coordinate).then_some(wrapped as usize)
    }
}

/// A grid. With no axes it is one point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cartesian {
    axes: Vec<Axis>,
    size: usize,
}

impl Cartesian {
    /// The grid with these axes, the slowest first.
    pub fn new(axes: Vec<Axis>) -> Result<Self> {
        let size = axes.iter().try_fold(1_i32, |size, axis| size.checked_mul(axis.length.try_into().ok()?));
        let size =
            size.ok_or_else(|| error!(Arg, "the product of dims is over 2^31 - 1; give a grid that fits comm"))?;
        ensure!(size > 0, Dims, "an entry of dims is 0; give positive lengths, or have MPI_Dims_create choose them");
        Ok(Self { axes, size: size as usize })
    }

    /// Its dimensions.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Each axis with the difference in rank between neighbours along it.
    pub(super) fn strides(&self) -> impl Iterator<Item = (Axis, usize)> {
        self.axes.iter().scan(self.size, |stride, &axis| {
            *stride /= axis.length;
            Some((axis, *stride))
        })
    }

    /// The coordinates of `rank`.
    pub fn coordinates(&self, rank: usize) -> Result<impl Iterator<Item = usize>> {
        ensure!(rank < self.size, Rank, "there is no rank {rank} in a grid of {}", self.size);
        Ok(self.strides().map(move |(axis, stride)| rank / stride % axis.length))
    }

    /// The rank at `coordinates`, which wrap around periodic axes.
    pub fn rank(&self, coordinates: impl ExactSizeIterator<Item = i64>) -> Result<usize> {
        let (given, needed) = (coordinates.len(), self.axes.len());
        ensure!(given == needed, Dims, "there are {given} coordinates for a grid of {needed} dimensions");
        self.axes.iter().zip(coordinates).enumerate().try_fold(0, |rank, (index, (axis, coordinate))| {
            let outside =
                || error!(Arg, "coords[{index}] is {coordinate}; give 0 to {}, or make it periodic", axis.length - 1);
            Ok(rank * axis.length + axis.place(coordinate).ok_or_else(outside)?)
        })
    }

    /// The ranks `displacement` steps before and after `rank` along the axis `direction`; none past an end.
    pub fn shift(&self, rank: usize, direction: usize, displacement: i32) -> Result<[Option<usize>; 2]> {
        let along = self.strides().nth(direction).ok_or_else(|| {
            error!(Dims, "direction is {direction}, but the grid has {} dimensions, counted from 0", self.axes.len())
        })?;
        Ok(around(rank, along, displacement))
    }

    /// The lower and then the upper neighbour of `rank` along each axis.
    pub(super) fn adjacent(&self, rank: usize) -> impl Iterator<Item = Option<usize>> {
        self.strides().flat_map(move |along| around(rank, along, 1))
    }

    pub(super) fn neighbors(&self, rank: usize) -> Neighbors {
        let ranks: Vec<_> = self.adjacent(rank).collect();
        Neighbors { sources: ranks.clone(), destinations: ranks, cartesian: true }
    }

    /// The grid of the kept axes, and the old ranks of the copy of it that holds `rank`.
    fn slice(&self, rank: usize, keep: &[bool]) -> Result<(Self, Vec<usize>)> {
        let (given, needed) = (keep.len(), self.axes.len());
        ensure!(given == needed, Dims, "remain_dims has {given} entries for a grid of {needed} dimensions");
        let (mut axes, mut ranks) = (Vec::new(), vec![rank]);
        for ((axis, stride), _) in self.strides().zip(keep).filter(|&(_, &kept)| kept) {
            let offset = rank / stride % axis.length * stride;
            let line = |&through: &usize| (0..axis.length).map(move |step| through - offset + step * stride);
            ranks = ranks.iter().flat_map(line).collect();
            axes.push(axis);
        }
        Ok((Self { axes, size: ranks.len() }, ranks))
    }
}

fn around(rank: usize, (axis, stride): (Axis, usize), displacement: i32) -> [Option<usize>; 2] {
    let coordinate = rank / stride % axis.length;
    [-1, 1].map(|sign| {
        let moved = axis.place(coordinate as i64 + sign * i64::from(displacement))?;
        Some(rank - coordinate * stride + moved * stride)
    })
}

impl Communicator {
    /// Arranges the first processes as `grid`; the rest get no communicator. It is collective, but sends nothing.
    /// With `reorder`, their ranks may change so that fewer neighbours are on different machines.
    pub fn create_cartesian(&self, grid: Cartesian, reorder: bool) -> Result<Option<Self>> {
        Ok(self.arrange(self.grid_members(&grid, reorder)?, Topology::Cartesian(grid)))
    }

    /// The rank that a reordering [`Communicator::create_cartesian`] would give this process, if any.
    pub fn rank_in_grid(&self, grid: &Cartesian) -> Result<Option<usize>> {
        Ok(self.grid_members(grid, true)?.rank_of(self.engine().me()))
    }

    fn grid_members(&self, grid: &Cartesian, reorder: bool) -> Result<Members> {
        let members = self.first_members(grid.size)?;
        let machines = || members.iter().map(|process| self.engine().node_of(process)).collect::<Vec<_>>();
        let order = (reorder && self.is_one_job()).then(|| compact_order(grid, &machines())).flatten();
        Ok(order.map_or(members.clone(), |order| order.into_iter().map(|rank| members.get(rank)).collect()))
    }

    /// Its grid.
    pub fn cartesian(&self) -> Result<&Cartesian> {
        match self.topology() {
            Some(Topology::Cartesian(grid)) => Ok(grid),
            _ => Err(missing("a Cartesian", "MPI_Cart_create or MPI_Cart_sub")),
        }
    }

    /// The grid through this process along the axes to `keep`. It is collective, but sends nothing.
    pub fn cartesian_slice(&self, keep: &[bool]) -> Result<Self> {
        let (grid, ranks) = self.cartesian()?.slice(self.rank(), keep)?;
        let members = ranks.into_iter().map(|rank| self.members().get(rank)).collect();
        let slice = self.arrange(members, Topology::Cartesian(grid));
        slice.ok_or_else(|| error!(Intern, "this process is not in its own slice of the grid"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_base::Class;

    fn grid(axes: &[(usize, bool)]) -> Result<Cartesian> {
        Cartesian::new(axes.iter().map(|&(length, periodic)| Axis { length, periodic }).collect())
    }

    #[test]
    fn ranks_and_coordinates_are_inverse() -> Result<()> {
        let grid = grid(&[(2, false), (3, true), (4, false)])?;
        assert!(grid.coordinates(17)?.eq([1, 1, 1]));
        for rank in 0..24 {
            let coordinates: Vec<_> = grid.coordinates(rank)?.map(|coordinate| coordinate as i64).collect();
            assert_eq!(grid.rank(coordinates.into_iter())?, rank);
        }
        assert_eq!(grid.rank([1, -4, 3].into_iter())?, 23);
        assert_eq!(grid.rank([2, 0, 0].into_iter()).unwrap_err().class(), Class::Arg);
        Ok(())
    }

    #[test]
    fn shifts_wrap_only_periodic_axes() -> Result<()> {
        let grid = grid(&[(2, false), (3, true), (1, true)])?;
        assert_eq!(grid.neighbors(0).sources, [None, Some(3), Some(2), Some(1), Some(0), Some(0)]);
        assert_eq!(grid.shift(3, 1, i32::MIN)?, [Some(5), Some(4)]);
        assert_eq!(grid.shift(3, 0, 0)?, [Some(3); 2]);
        assert!(grid.shift(0, 3, 1).is_err());
        Ok(())
    }

    #[test]
    fn slices_pass_through_the_rank() -> Result<()> {
        let whole = grid(&[(2, false), (3, true), (2, true)])?;
        assert_eq!(whole.slice(9, &[true, false, true])?, (grid(&[(2, false), (2, true)])?, vec![2, 3, 8, 9]));
        assert_eq!(whole.slice(9, &[false; 3])?, (grid(&[])?, vec![9]));
        Ok(())
    }

    #[test]
    fn empty_and_enormous_grids_are_refused() {
        assert_eq!(grid(&[(2, false), (0, false)]).unwrap_err().class(), Class::Dims);
        assert_eq!(grid(&[(1 << 16, false); 4]).unwrap_err().class(), Class::Arg);
    }
}
