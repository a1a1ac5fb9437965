use crate::{Particle, class, particle, ring};
use tutti::testing::on_ranks;
use tutti::{Class, Max, Sum};

#[test]
fn structs_go_round_a_ring_in_every_epoch() {
    on_ranks([1, 3], |world| {
        let (rank, (next, previous)) = (world.rank(), ring(world));
        let mut window = world.window::<Particle>(3)?;
        let (given, mut seen) = ([particle(rank), particle(rank + 10)], Particle::default());
        window.fence(|access| access.put(&given, next, 1))?;
        let own = window.lock_shared(rank, |access| access.get(rank, 0..3))?;
        assert_eq!(own, [Particle::default(), particle(previous), particle(previous + 10)]);
        world.barrier()?;

        let (origins, targets) = (world.group().include([previous])?, world.group().include([next])?);
        window.exchange(&origins, &targets, |access| access.get_into(&mut seen, next, 2))?;
        assert_eq!(seen, particle(rank + 10));
        Ok(())
    });
}

#[test]
fn updates_are_atomic() {
    on_ranks([4], |world| {
        let mut window = world.window::<i64>(if world.rank() == 0 { 4 } else { 0 })?;
        let rank = world.rank() as i64;
        let (ticket, won) = window.lock_all(|access| {
            access.accumulate(Max, &rank, 0, 1)?;
            access.flush(0)?;
            Ok((access.fetch_and(Sum, 1, 0, 0)?, access.compare_and_swap(0, 7, 0, 2)? == 0))
        })?;
        window.lock(0, |access| access.swap(access.load(0, 3)? + 10, 0, 3))?;
        assert_eq!(world.all_reduce([1 << ticket, i32::from(won)], Sum)?, [0b1111, 1]);
        assert_eq!(window.fence(|access| access.get(0, 0..4))?, [4, 3, 7, 40]);
        Ok(())
    });
}

#[test]
fn a_mistake_is_an_error_and_ends_its_epoch() {
    on_ranks([2], |world| {
        let mut window = world.window::<[f32; 2]>(1)?;
        assert_eq!(class(window.lock(1, |access| access.get(1, 0..2))), Some(Class::RmaRange));
        assert_eq!(class(window.lock(1, |access| access.load(0, 0))), Some(Class::RmaSync));
        assert_eq!(class(window.lock_all(|access| access.load(1, usize::MAX))), Some(Class::RmaRange));
        assert_eq!(class(window.lock_all(|access| access.load(2, 0))), Some(Class::Rank));
        window.fence(|access| access.fetch_and(Sum, [1.0, 2.0], 1, 0))?;
        assert_eq!(window.lock_all(|access| access.load(1, 0))?, [2.0, 4.0]);
        Ok(())
    });
}

#[test]
fn a_window_outlives_its_owners_drop() {
    on_ranks([2], |world| {
        let mut window = world.window::<u8>(1)?;
        window.fence(|access| access.put(&[9], world.rank(), 0))?;
        if world.rank() == 0 {
            drop(window);
            // It would take the same memory, and clear it.
            let _next = world.create(&world.group().include([0])?)?.unwrap().window::<u8>(1)?;
            return world.barrier();
        }
        world.create(&world.group().include([0])?)?;
        world.barrier()?;
        assert_eq!(window.lock(0, |access| access.load(0, 0))?, 9);
        Ok(())
    });
}
