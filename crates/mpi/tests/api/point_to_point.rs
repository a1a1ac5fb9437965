use crate::{Particle, class, particle, ring};
use tutti::testing::on_ranks;
use tutti::{Any, Class, Ragged};

#[test]
fn values_slices_and_text_go_round() {
    on_ranks([1, 3], |world| {
        let (next, previous) = ring(world);
        world.send(&particle(world.rank()), next, 1)?;
        let (seen, status) = world.receive_value::<Particle>(Any, Any)?;
        assert_eq!((seen, status.source(), status.tag(), status.bytes()), (particle(previous), Some(previous), 1, 27));

        world.send(&[1_u16, 2, 3], next, 2)?;
        assert_eq!(world.probe(previous, 2)?.count::<u16>(), Some(3));
        let mut room = [9_u16; 4];
        assert_eq!(world.receive_into(&mut room, previous, 2)?.count::<u32>(), None);
        assert_eq!((room, world.try_probe(Any, 2)?), ([1, 2, 3, 9], None));

        world.send("grüße", next, 3)?;
        assert_eq!(world.receive::<String>(previous, 3)?.0, "grüße");

        let mut mine = vec![world.rank(); 100_000];
        world.exchange_in_place(&mut mine, next, previous, 4)?;
        assert!(mine.iter().all(|&rank| rank == previous));
        assert_eq!(world.exchange(&1, None, &mut 0, None, 0)?.source(), None);
        Ok(())
    });
}

#[test]
fn a_vector_takes_a_message_of_any_length() {
    on_ranks([2], |world| {
        for length in [0, 1, 300, 3000, 100_000] {
            let sent: Vec<_> = (0..length).map(particle).collect();
            if world.rank() == 0 {
                world.send(&sent, 1, 0)?;
                world.send_synchronous(&sent, 1, 0)?;
                world.send_object(&sent, 1, 0)?;
            } else {
                (0..3)
                    .try_for_each(|_| world.receive::<Vec<Particle>>(0, 0).map(|(seen, _)| assert_eq!(seen, sent)))?;
            }
        }
        Ok(())
    });
}

#[test]
fn wrong_bytes_and_arguments_are_errors() {
    on_ranks([1], |world| {
        let bytes = [0xff_u8; 5];
        (0..4).try_for_each(|_| world.send(&bytes, 0, 0))?;
        let mut text = String::from("kept");
        assert_eq!((class(world.receive_object(&mut text, 0, 0)), &*text), (Some(Class::Type), "kept"));
        assert_eq!(class(world.receive::<Vec<u32>>(0, 0)), Some(Class::Type));
        assert_eq!(class(world.receive_value::<u64>(0, 0)), Some(Class::Type));
        assert_eq!(class(world.receive_into(&mut [0_u8; 4], 0, 0)), Some(Class::Truncate));
        assert_eq!(class(world.receive_into(&mut 0, 0, -5)), Some(Class::Tag));
        let error = world.send(&0, 1, 0).unwrap_err();
        assert!(error.class() == Class::Rank && error.to_string().starts_with("send: "), "{error}");
        Ok(())
    });
}

#[test]
fn threads_share_a_communicator() {
    on_ranks([2], |world| {
        let peer = 1 - world.rank();
        let talk = |tag: i32| {
            for round in 0..200 {
                world.send(&vec![tag; round * 20], peer, tag).unwrap();
                assert_eq!(world.receive::<Vec<i32>>(peer, tag).unwrap().0, vec![tag; round * 20]);
            }
        };
        std::thread::scope(|threads| (0..3).for_each(|tag| _ = threads.spawn(move || talk(tag))));
        Ok(())
    });
}

#[test]
fn threads_fill_partitions() {
    on_ranks([2], |world| {
        let (next, previous) = ring(world);
        for unit in [1, 20_000] {
            let mut send = world.partitioned_send(Ragged::zeroed([unit, 0, 3 * unit])?, next, 0)?;
            let mut receive = world.partitioned_receive(Ragged::even(vec![particle(0); 4 * unit], 4), previous, 0)?;
            for round in 1..4 {
                receive.start()?;
                assert_eq!(class(receive.start()), Some(Class::Request));
                let partitions = send.start()?;
                std::thread::scope(|threads| {
                    for mut partition in partitions {
                        let value = particle(round + partition.index());
                        threads.spawn(move || partition.fill(value));
                    }
                });
                while receive.arrived(3)?.is_none() {}
                assert_eq!(receive.arrived(3)?, Some(&vec![particle(round + 2); unit][..]));
                assert_eq!(receive.wait()?[0], vec![particle(round); unit]);
                send.wait()?;
            }
            receive.start()?;
            std::mem::forget(send.start()?);
            send.wait()?;
            assert_eq!(receive.wait()?[0][0], particle(3));
        }
        Ok(())
    });
}
