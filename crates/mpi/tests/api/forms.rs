use crate::{class, ring};
use std::sync::Arc;
use tutti::testing::on_ranks;
use tutti::{Any, Class, Sum, error, wait_all, wait_any};

const LONG: usize = 100_000;

#[test]
fn requests_give_their_buffers_back() {
    on_ranks([1, 3], |world| {
        let ((next, previous), later) = (ring(world), world.nonblocking());
        let mut receives =
            (0..4).map(|tag| later.receive_into(vec![0; LONG], Any, tag)).collect::<Result<Vec<_>, _>>()?;
        assert!(!receives[0].is_complete());
        world.barrier()?;
        let shared: Arc<[usize]> = vec![world.rank(); LONG].into();
        let first = later.send(shared.clone(), next, 2)?;
        assert_eq!(wait_any(&receives), Some(2));
        assert_eq!(receives.remove(2).wait_with_status()?.1.source(), Some(previous));
        first.wait()?;
        world.barrier()?;
        wait_all([0, 1, 3].map(|tag| later.send(shared.clone(), next, tag).unwrap()))?;
        assert_eq!(wait_all(receives)?, vec![vec![previous; LONG]; 3]);
        assert_eq!(*later.all_reduce_into(Box::new(1), Box::new(0), Sum)?.wait()?.1, world.size());
        Ok(())
    });
}

#[test]
fn a_dropped_send_arrives_and_a_dropped_receive_takes_nothing() {
    on_ranks([2], |world| {
        let (peer, data) = (1 - world.rank(), Arc::new(vec![7_u32; LONG]));
        drop(world.nonblocking().receive_into(vec![0_u32; LONG], peer, 0)?);
        drop(world.nonblocking().receive_object(Box::new(Vec::<u32>::new()), peer, 0)?);
        let cancelled = world.nonblocking().receive_into(vec![0_u32], peer, 0)?;
        cancelled.cancel()?;
        assert!(cancelled.wait_with_status()?.1.is_cancelled());
        world.barrier()?;
        drop(world.nonblocking().send(data.clone(), peer, 0)?);
        assert_eq!(world.receive::<Vec<u32>>(peer, 0)?.0, *data);
        while Arc::strong_count(&data) > 1 {
            world.try_probe(Any, Any)?;
        }
        Ok(())
    });
}

#[test]
fn a_send_that_nobody_waits_for_outlives_main() {
    on_ranks([2], |world| match world.rank() {
        0 => world.nonblocking().send(vec![5_u8; 8 << 20], 1, 0).map(std::mem::forget),
        _ => world.receive::<Vec<u8>>(0, 0).map(|(seen, _)| assert!(seen == vec![5; 8 << 20])),
    });
}

#[test]
fn a_scope_waits_even_for_leaked_requests() {
    on_ranks([2], |world| {
        let (peer, mut rooms) = (1 - world.rank(), [(); 3].map(|()| vec![9; LONG]));
        let [leaked, dropped, waited] = &mut rooms;
        world.scope(|world| {
            std::mem::forget(world.receive_into(leaked, peer, 0)?);
            world.receive_into(dropped, peer, 1)?;
            let request = world.receive_into(waited, peer, 2)?;
            (0..3).try_for_each(|tag| world.send(vec![tag; LONG], peer, tag).map(drop))?;
            request.wait().map(|waited| waited[0] += 1)
        })?;
        assert_eq!(rooms.map(|room| (room[0], room[LONG - 1])), [(0, 0), (1, 1), (3, 2)]);
        Ok(())
    });
}

#[test]
fn a_scope_that_fails_cancels_and_one_that_ends_reports() {
    on_ranks([1], |world| {
        let mut room = 0_u8;
        let failed = world.scope(|world| world.receive_into(&mut room, 0, 0).and(Err::<(), _>(error!(Io, "no"))));
        assert_eq!(class(failed), Some(Class::Io));
        let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            world.scope(|world| world.receive_into(&mut room, 0, 0).map(|_| panic!("as planned")))
        }));
        assert!(panicked.is_err());
        world.send(&[1_u8, 2], 0, 0)?;
        assert_eq!(class(world.scope(|world| world.receive_into(&mut room, 0, 0).map(drop))), Some(Class::Truncate));
        Ok(())
    });
}

#[test]
fn persistent_operations_repeat() {
    on_ranks([1, 3], |world| {
        let (next, previous) = ring(world);
        let mut send = world.persistent().send(vec![0; 5], next, 0)?;
        let mut receive = world.persistent().receive_into(vec![0; 5], previous, 0)?;
        let mut gather = world.persistent().all_gather_into(vec![0], vec![0; world.size()])?;
        for round in 0..40 {
            send.buffers().fill(round + world.rank());
            let request = receive.start()?;
            send.run()?;
            receive = request.wait()?;
            assert_eq!(receive.buffers(), [round + previous; 5]);
            gather.buffers().0[0] = round * world.rank();
            gather.run()?;
            assert_eq!(gather.buffers().1, Vec::from_iter((0..world.size()).map(|rank| round * rank)));
        }
        Ok(())
    });
}
