use crate::{Particle, class, particle};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutti::algorithm::{Algorithm, Collective, Place, Round, register};
use tutti::testing::on_ranks;
use tutti::{BitOr, Class, Max, Min, Product, Ragged, Result, Root, Sum, associative, commutative};

fn ragged(parts: usize, part: impl Fn(usize) -> Vec<Particle>) -> Ragged<Particle> {
    (0..parts).map(part).collect()
}

#[test]
fn data_moves_with_its_counts_inferred() {
    on_ranks([1, 2, 5], |world| {
        let (rank, size) = (world.rank(), world.size());
        let (root, own) = (size - 1, |rank| vec![particle(rank); rank]);
        // Later calls go through shared memory.
        for _ in 0..12 {
            let mut word = [rank; 2];
            world.broadcast(&mut word, root)?;
            assert_eq!(word, [root; 2]);
            let everyone: Vec<_> = (0..size).map(particle).collect();
            assert_eq!(world.all_gather(&particle(rank))?, everyone);
            assert_eq!(world.gather(&particle(rank), root)?, (rank == root).then_some(everyone));
            assert_eq!(world.all_gather_varied(own(rank))?, ragged(size, own));
            assert_eq!(world.gather_varied(own(rank), root)?, (rank == root).then(|| ragged(size, own)));
            assert_eq!(world.scatter(if rank == root { ragged(size, own) } else { Ragged::new() }, root)?, own(rank));
            assert_eq!(
                world.scatter(Vec::from_iter(0..=size), 0)?,
                if rank == 0 { vec![0, 1] } else { vec![rank + 1] }
            );

            let mut table: Vec<_> = (0..size).map(|to| [rank, to]).collect();
            let turned: Vec<_> = (0..size).map(|from| [from, rank]).collect();
            assert_eq!(world.all_to_all(&table)?, turned);
            world.all_to_all_in_place(&mut table)?;
            assert_eq!(table, turned);
            world.all_gather_in_place(&mut table)?;
            assert!(table.iter().enumerate().all(|(rank, &entry)| entry == [rank; 2]));
            let varied = world.all_to_all_varied(&ragged(size, |to| vec![particle(rank); to]))?;
            assert_eq!(varied, ragged(size, |from| vec![particle(from); rank]));
        }
        Ok(())
    });
}

#[test]
fn reductions_combine_in_order() {
    on_ranks([1, 2, 5], |world| {
        let (rank, size) = (world.rank(), world.size());
        for _ in 0..12 {
            assert_eq!(world.all_reduce([rank as f64, 1.0], Sum)?, [(size * (size - 1) / 2) as f64, size as f64]);
            assert_eq!(world.all_reduce(1_u8 << rank, BitOr)?, (1 << size) - 1);
            assert_eq!(world.reduce(-(rank as i128), Min, 0)?, (rank == 0).then_some(1 - size as i128));
            assert_eq!((world.scan(2, Product)?, world.exclusive_scan(rank, Max)?), (2 << rank, rank.checked_sub(1)));
            assert_eq!((world.all(rank > 0)?, world.any(rank > 0)?), (false, size > 1));
            assert_eq!(
                world.reduce_scatter(Vec::from_iter(0..2 * size), Sum)?,
                [2 * rank * size, (2 * rank + 1) * size]
            );
            let uneven: Ragged<_> = (0..size).map(|part| vec![part; part]).collect();
            assert_eq!(world.reduce_scatter(uneven, Sum)?, vec![rank * size; rank]);

            let digits = associative(|[a, scale]: [u64; 2], [b, shift]: [u64; 2]| [a * shift + b, scale * shift]);
            assert_eq!(world.all_reduce([rank as u64 + 1, 10], digits)?[0], 12345 / 10_u64.pow(5 - size as u32));
            let mut particles = vec![particle(rank); 3000];
            let heavier = commutative(|a: Particle, b: Particle| if a.kind > b.kind { a } else { b });
            world.all_reduce_in_place(&mut particles, heavier)?;
            assert_eq!(particles, vec![particle(size - 1); 3000]);
        }
        Ok(())
    });
}

#[test]
fn buffers_that_do_not_fit_are_refused() {
    on_ranks([2], |world| {
        assert_eq!(class(world.all_to_all(&[0; 3])), Some(Class::Count));
        assert_eq!(class(world.all_reduce_into(&[0; 3], &mut [0; 2], Sum)), Some(Class::Count));
        assert_eq!(class(world.all_gather_into(&0, Ragged::zeroed([1; 3])?)), Some(Class::Count));
        assert_eq!(class(world.reduce_scatter_into(&[0; 4], &mut [0; 1], Sum)), Some(Class::Count));
        assert!(world.all_gather_into(&[0; 3], &mut [0; 4]).is_err());
        assert_eq!(class(world.broadcast(&mut 0, 2)), Some(Class::Root));
        assert_eq!(class(world.broadcast(&mut 0, Root::Here)), Some(Class::Root));
        assert_eq!(class(world.neighbor_all_gather(&0)), Some(Class::Topology));
        world.barrier()
    });
}

#[test]
fn a_second_collective_at_once_is_refused() {
    on_ranks([2], |world| {
        let nested = commutative(|a: u8, b| {
            assert_eq!(class(world.barrier()), Some(Class::Comm));
            a + b
        });
        world.all_reduce(1, nested).map(|sum| assert_eq!(sum, 2))
    });
}

static ROUNDS: AtomicUsize = AtomicUsize::new(0);

/// Rank 0 combines what each of the others sends it, and then answers them all.
struct Star;

impl Algorithm for Star {
    type State = Vec<Place>;

    fn round(&self, round: &mut Round<'_, '_>, theirs: &mut Vec<Place>) -> Result<()> {
        ROUNDS.fetch_add(1, Relaxed);
        let (input, output) = (round.input(0), round.output(0));
        assert_eq!(class(round.bytes_mut(input)), Some(Class::Buffer));
        match (round.number(), round.rank()) {
            (0, 0) => (1..round.size()).try_for_each(|from| {
                theirs.push(round.scratch(input.size())?);
                round.receive(theirs[from - 1], from)
            }),
            (0, _) => round.send(input, 0).and_then(|()| round.receive(output, 0)),
            (1, 0) => {
                round.copy(input, output)?;
                theirs.iter().try_for_each(|&place| round.reduce(place, output))?;
                (1..round.size()).try_for_each(|to| round.send(output, to))
            }
            _ => Ok(()),
        }
    }
}

struct Overlapping;

impl Algorithm for Overlapping {
    type State = ();

    fn round(&self, round: &mut Round<'_, '_>, (): &mut ()) -> Result<()> {
        let place = round.scratch(8)?;
        round.send(place, 0).and_then(|()| round.receive(place.part(7..8), 0))
    }
}

#[test]
fn a_registered_algorithm_serves_every_form() {
    on_ranks([3], |world| {
        register(Collective::Allreduce, "star", &[], Star)?;
        assert_eq!(world.all_reduce(world.rank(), Sum)?, 3);
        assert_eq!(world.nonblocking().all_reduce_in_place(vec![2.0; 9], Product)?.wait()?, [8.0; 9]);
        assert_eq!(ROUNDS.load(Relaxed), if world.rank() == 0 { 6 } else { 4 });
        register(Collective::Barrier, "overlapping", &[], Overlapping)?;
        assert_eq!(class(world.barrier()), Some(Class::Buffer));
        Ok(())
    });
}
