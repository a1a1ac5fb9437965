//! Reordering a grid's ranks so that each machine holds a compact block of it.

use super::dims::prime_factors;
use super::{Axis, Cartesian};

/// For each place in `grid`, the old rank to put there, given each old rank's machine. None if the machines hold
/// unequal numbers of ranks, or if no fewer edges would cross between them.
pub(super) fn compact_order(grid: &Cartesian, machines: &[usize]) -> Option<Vec<usize>> {
    let mut by_machine: Vec<_> = (0..machines.len()).collect();
    by_machine.sort_by_key(|&rank| machines[rank]);
    let groups: Vec<_> = by_machine.chunk_by(|&left, &right| machines[left] == machines[right]).collect();
    if groups.len() < 2 || groups.iter().any(|group| group.len() != groups[0].len()) {
        return None;
    }
    let block = block_shape(grid.axes(), groups[0].len())?;
    let old_rank = |place: usize| {
        let (mut machine, mut slot) = (0, 0);
        for ((axis, stride), &side) in grid.strides().zip(&block) {
            let coordinate = place / stride % axis.length;
            (machine, slot) = (machine * (axis.length / side) + coordinate / side, slot * side + coordinate % side);
        }
        groups[machine][slot]
    };
    let order: Vec<_> = (0..grid.size()).map(old_rank).collect();
    (crossings(grid, |place| machines[order[place]]) < crossings(grid, |place| machines[place])).then_some(order)
}

/// The sides of a block of `volume` places that tiles the grid. Each prime lengthens the shortest side that can grow.
fn block_shape(axes: &[Axis], volume: usize) -> Option<Vec<usize>> {
    let mut block = vec![1; axes.len()];
    for prime in prime_factors(volume.try_into().ok()?).into_iter().rev().map(|prime| prime as usize) {
        let growing = block.iter_mut().zip(axes).filter(|(side, axis)| axis.length.is_multiple_of(**side * prime));
        *growing.min_by_key(|(side, axis)| (**side, axis.length))?.0 *= prime;
    }
    Some(block)
}

/// The number of the grid's edges whose ends are on different machines.
fn crossings(grid: &Cartesian, machine_at: impl Fn(usize) -> usize) -> usize {
    let edges = (0..grid.size()).flat_map(|place| grid.adjacent(place).flatten().map(move |other| (place, other)));
    edges.filter(|&(place, other)| machine_at(place) != machine_at(other)).count() / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(lengths: &[usize]) -> Cartesian {
        Cartesian::new(lengths.iter().map(|&length| Axis { length, periodic: false }).collect()).unwrap()
    }

    #[test]
    fn rows_become_blocks() {
        let cube = grid(&[8, 8, 8]);
        for machines in [(0..512).map(|rank| rank / 64).collect::<Vec<_>>(), (0..512).map(|rank| rank % 8).collect()] {
            let mut order = compact_order(&cube, &machines).unwrap();
            assert_eq!(crossings(&cube, |place| machines[order[place]]), 3 * 64);
            order.sort_unstable();
            assert!(order.into_iter().eq(0..512));
        }
    }

    #[test]
    fn the_order_stays_when_nothing_is_gained() {
        for machines in [[0; 6], [0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 2]] {
            assert_eq!(compact_order(&grid(&[3, 2]), &machines), None);
        }
    }
}
