use crate::{class, ring};
use tutti::testing::on_ranks;
use tutti::{Class, DistributedGraph, Likeness, Neighbor, Port, Ragged, Root, Sum};

#[test]
fn communicators_come_from_splits_and_groups() {
    on_ranks([5], |world| {
        let rank = world.rank();
        assert_eq!(world.duplicate().compare(world), Likeness::Congruent);
        let half = world.split(rank % 2, -(rank as i32))?.unwrap();
        assert_eq!(half.all_gather(&rank)?, if rank % 2 == 0 { vec![4, 2, 0] } else { vec![3, 1] });
        assert!(world.split(None, 0)?.is_none());
        assert_eq!(world.split_shared()?.unwrap().size(), 5);

        let (ends, odd) = (world.group().include([4, 0])?, world.group().exclude([0, 2, 4])?);
        assert_eq!((ends.union(&odd).size(), ends.intersection(&odd).size()), (4, 0));
        assert_eq!(ends.translate(0, &world.group())?, Some(4));
        assert_eq!(world.create(&ends)?.map(|made| made.rank()), ends.rank());
        assert_eq!(class(world.group().include([0, 0])), Some(Class::Rank));
        Ok(())
    });
}

#[test]
fn two_groups_talk() {
    on_ranks([5], |world| {
        let side = world.rank() % 2;
        let both = world.split(side, 0)?.unwrap().join(0, world, 1 - side, 0)?;
        assert_eq!(both.all_gather(&world.rank())?, Vec::from_iter((1 - side..5).step_by(2)));
        assert_eq!(both.all_reduce(1, Sum)?, both.peer_count());
        let root = match (side, both.rank()) {
            (0, 1) => Root::Here,
            (0, _) => Root::Elsewhere,
            _ => Root::Rank(1),
        };
        assert_eq!(both.reduce(world.rank(), Sum, root)?, (root == Root::Here).then_some(4));
        let gathered = both.gather_varied(vec![7; world.rank()], root)?;
        assert_eq!(gathered, (root == Root::Here).then(|| Ragged::from_iter([vec![7], vec![7; 3]])));
        assert_eq!(both.scatter(&[10, 11], root)?, if side == 1 { vec![10 + both.rank()] } else { vec![] });
        let mut name = if root == Root::Here { String::from("root") } else { String::new() };
        both.broadcast_object(&mut name, root)?;
        assert_eq!(name.is_empty(), root == Root::Elsewhere);
        assert_eq!(class(both.scan(0, Sum)), Some(Class::Comm));
        assert_eq!(both.merge(side == 1)?.all_gather(&world.rank())?, [0, 2, 4, 1, 3]);
        Ok(())
    });
}

#[test]
fn neighbours_exchange() {
    on_ranks([6], |world| {
        let grid = world.balanced_grid(&[true, false])?;
        let (rank, sources) = (grid.rank(), grid.sources()?);
        assert_eq!(grid.coordinates()?, [rank / 2, rank % 2]);
        assert_eq!(sources, [grid.shift(0, 1)?, grid.shift(1, 1)?].as_flattened());
        assert_eq!(grid.subgrid(&[true, false])?.size(), 3);
        let theirs = sources.iter().map(|source| source.map_or(vec![], |source| vec![source; source]));
        assert_eq!(grid.neighbor_all_gather_varied(vec![rank; rank])?, theirs.collect());

        let ((next, previous), edge) = (ring(world), |rank| vec![Neighbor { rank, weight: 1 }]);
        let circle = world.with_neighbors(DistributedGraph {
            sources: edge(previous),
            destinations: edge(next),
            weighted: false,
        })?;
        let seen = circle.neighbor_all_to_all_varied(&Ragged::from_iter([vec![1.5; world.rank()]]))?;
        assert_eq!(seen.flat(), vec![1.5; previous]);
        Ok(())
    });
}

#[test]
fn groups_meet_at_a_port_until_it_is_dropped() {
    on_ranks([3], |world| {
        let is_host = world.rank() == 0;
        let side = world.split(usize::from(is_host), 0)?.unwrap();
        let port = Port::open()?;
        // All ports' names are equally long, and rank 0's comes first.
        let name = world.all_gather(port.name().as_bytes())?;
        let name = String::from_utf8_lossy(&name[..port.name().len()]).into_owned();
        let met = if is_host { side.accept(0, Some(&port))? } else { side.connect(0, &name)? };
        assert_eq!(met.all_gather(&world.rank())?, if is_host { vec![1, 2] } else { vec![0] });
        drop(port);
        world.barrier()?;
        assert_eq!(class(side.connect(0, &name)), Some(Class::Port));
        Ok(())
    });
}
