use crate::{Particle, class, particle, ring};
use std::collections::BTreeMap;
use tutti::testing::on_ranks;
use tutti::{Class, Content, Interface, Layout, Result, Room, Serialized, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Regions,
    Layout,
    Stream,
    Refuse,
    Panic,
}

const WAYS: [Way; 3] = [Way::Regions, Way::Layout, Way::Stream];

/// Bytes that move back half first, in whichever way it is told to.
#[derive(Debug)]
struct Halves {
    way: Way,
    label: Particle,
    bytes: Vec<u8>,
}

impl Halves {
    fn new(way: Way, length: usize) -> Self {
        Self { way, label: particle(length % 100), bytes: (0..2 * length).map(|at| (at % 251) as u8).collect() }
    }

    fn layout(&self) -> Result<Layout<u8>> {
        Layout::ranges([self.bytes.len() / 2..self.bytes.len(), 0..self.bytes.len() / 2])
    }

    fn check(&self, length: usize) {
        let sent = Self::new(self.way, length);
        assert!(self.label == sent.label && self.bytes == sent.bytes, "{:?}, {length}", self.way);
    }
}

impl Interface for Halves {
    type Header = Particle;

    fn describe(&self) -> Result<(Particle, Content<'_>)> {
        let (length, half) = (self.bytes.len(), self.bytes.len() / 2);
        ensure!(self.way != Way::Refuse, Io, "as planned");
        let content = match self.way {
            Way::Regions => Content::of(&self.bytes[half..]).and(&self.bytes[..half]),
            Way::Layout => Content::of(self.layout()?.of(&self.bytes)?),
            _ => Content::streamed(length, move |offset, piece| {
                assert_ne!(self.way, Way::Panic, "as planned");
                piece.iter_mut().zip(offset + half..).for_each(|(byte, at)| *byte = self.bytes[at % length]);
                Ok(())
            }),
        };
        Ok((self.label, content))
    }

    fn prepare(&mut self, label: Particle, length: usize) -> Result<Room<'_>> {
        ensure!(self.way != Way::Refuse, Io, "as planned");
        (self.label, self.bytes) = (label, vec![0; length]);
        Ok(match self.way {
            Way::Regions => <[_; 2]>::from(self.bytes.split_at_mut(length / 2)).into_iter().rev().collect(),
            Way::Layout => Room::of(self.layout()?.of(&mut self.bytes)?),
            _ => Room::streamed(move |offset, piece| {
                assert_ne!(self.way, Way::Panic, "as planned");
                piece.iter().zip(offset + length / 2..).for_each(|(&byte, at)| self.bytes[at % length] = byte);
                Ok(())
            }),
        })
    }
}

#[test]
fn every_way_of_sending_meets_every_way_of_receiving() {
    on_ranks([1, 3], |world| {
        let (next, previous) = ring(world);
        for length in [0, 50, 70_000] {
            for (sent, received) in WAYS.into_iter().flat_map(|sent| WAYS.map(|received| (sent, received))) {
                let request = world.nonblocking().receive_object(Box::new(Halves::new(received, 1)), previous, 0)?;
                world.send_object(&Halves::new(sent, length), next, 0)?;
                let (seen, status) = request.wait_with_status()?;
                assert_eq!(status.bytes(), 2 * length);
                seen.check(length);
            }
        }
        Ok(())
    });
}

#[test]
fn objects_are_broadcast() {
    on_ranks([5], |world| {
        let own = |root| Halves::new(WAYS[world.rank() % 3], if root == world.rank() { 9000 * root } else { 3 });
        let mut objects: Vec<_> = (0..5).map(own).collect();
        world.scope(|world| {
            objects.iter_mut().enumerate().try_for_each(|(root, object)| world.broadcast_object(object, root).map(drop))
        })?;
        objects.iter().enumerate().for_each(|(root, object)| object.check(9000 * root));
        Ok(())
    });
}

#[test]
fn an_error_or_a_panic_in_an_interface_leaves_nobody_waiting() {
    on_ranks([2], |world| {
        for (length, (fault, own)) in [50, 70_000]
            .into_iter()
            .flat_map(|length| [(Way::Refuse, Class::Io), (Way::Panic, Class::Other)].map(|fault| (length, fault)))
        {
            let (mut faulty, mut sound) = (Halves::new(fault, length), Halves::new(Way::Regions, length));
            if world.rank() == 0 {
                assert_eq!(class(world.send_object(&faulty, 1, 0)), Some(own));
                world.send_object(&sound, 1, 0)?;
                world.send(&sound.bytes, 1, 0)?;
            } else {
                assert_eq!(class(world.receive_object(&mut sound, 0, 0)), Some(Class::Other));
                assert_eq!(class(world.receive_object(&mut faulty, 0, 0)), Some(own));
                assert_eq!(class(world.receive_object(&mut sound, 0, 0)), Some(Class::Type));
            }
        }
        Ok(())
    });
}

#[test]
fn serialisable_values_travel() {
    on_ranks([1], |world| {
        let table = BTreeMap::from([(String::from("on"), (true, Some('é'))), (String::new(), (false, None))]);
        let request = world.nonblocking().receive_object(Box::new(Serialized(BTreeMap::new())), 0, 0)?;
        (0..2).try_for_each(|_| world.send_serialized(&table, 0, 0))?;
        world.send_object(&Serialized(table.clone()), 0, 0)?;
        assert_eq!(request.wait()?.0, table);
        assert_eq!(class(world.receive_serialized::<bool>(0, 0)), Some(Class::Type));
        world.receive_serialized(0, 0).map(|(seen, _)| assert_eq!(table, seen))
    });
}
