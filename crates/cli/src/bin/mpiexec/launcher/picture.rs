//! What the ranks of a job are waiting for, on one screen. There is no I/O here.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use tutti_base::text::{name_ranks, printable};
use tutti_bootstrap::wire::{Blockage, Direction, Operation, Peer, Place};

/// The most lines of states, near misses and steps of a cycle that are shown.
const STATES_SHOWN: usize = 14;
const MISSES_SHOWN: usize = 4;
const STEPS_SHOWN: usize = 6;

/// What the launcher knows of one rank.
#[derive(Clone, Copy, Debug)]
pub enum State<'a> {
    Blocked(&'a Blockage),
    Active,
    Exited,
}

/// Lines that describe the ranks, a cycle of waits if there is one, and the messages that nearly match.
pub fn describe(ranks: &[State<'_>]) -> Vec<String> {
    let mut lines = fold(ranks);
    lines.extend(cycle(ranks));
    let misses = ranks.iter().enumerate().filter_map(|(rank, state)| near_miss(rank, *state));
    lines.extend(misses.take(MISSES_SHOWN));
    lines
}

/// Ranks share a line if their states are equal, or else if they are equal relative to each rank.
fn fold(ranks: &[State<'_>]) -> Vec<String> {
    let group = |members: &mut dyn Iterator<Item = usize>, relative: bool| {
        let mut groups: HashMap<String, Vec<usize>> = HashMap::new();
        for rank in members {
            groups.entry(sentence(ranks[rank], relative.then_some((rank, ranks.len())))).or_default().push(rank);
        }
        groups.into_iter().partition::<Vec<_>, _>(|(_, members)| members.len() > 1)
    };
    let (equal, rest) = group(&mut (0..ranks.len()), false);
    let mut rest = Vec::from_iter(rest.into_iter().map(|(_, members)| members[0]));
    rest.sort_unstable();
    // Two lines that name their peers are clearer than one that does not.
    let (alike, _) = group(&mut rest.iter().copied(), true);
    let alike = Vec::from_iter(alike.into_iter().filter(|(_, members)| members.len() > 2));
    rest.retain(|rank| !alike.iter().any(|(_, members)| members.binary_search(rank).is_ok()));
    let lone = rest.into_iter().map(|rank| (sentence(ranks[rank], None), vec![rank]));

    let groups = BTreeMap::from_iter(equal.into_iter().chain(alike).chain(lone).map(|(text, members)| (members, text)));
    let mut lines = Vec::from_iter(
        groups.iter().take(STATES_SHOWN).map(|(members, text)| format!("{}: {text}", name_ranks(members))),
    );
    let others: usize = groups.keys().skip(STATES_SHOWN).map(Vec::len).sum();
    lines.extend(
        (others > 0).then(|| format!("and {others} more ranks in {} other states", groups.len() - STATES_SHOWN)),
    );
    lines
}

fn pending(blockage: &Blockage) -> impl Iterator<Item = &Operation> {
    blockage.operations.iter().filter(|operation| operation.direction != Direction::Unmatched)
}

/// With `origin`, a rank and the size of its job, peers are given relative to that rank.
fn sentence(state: State<'_>, origin: Option<(usize, usize)>) -> String {
    let blockage = match state {
        State::Blocked(blockage) => blockage,
        State::Active => return "running".to_owned(),
        State::Exited => return "exited".to_owned(),
    };
    let mut text = format!("in {}", printable(&blockage.call));
    if let Some(place) = &blockage.collective {
        _ = write!(text, " on {}", name_place(place));
    }
    for operation in pending(blockage) {
        let verb = if operation.direction == Direction::Send { "sending to" } else { "receiving from" };
        let (peer, tag, place) =
            (name_peer(operation.peer, origin), name_tag(operation.tag), name_place(&operation.place));
        _ = write!(text, ", {verb} {peer} with {tag} on {place}");
    }
    if blockage.omitted > 0 {
        _ = write!(text, ", and {} more", blockage.omitted);
    }
    text
}

fn name_peer(peer: Peer, origin: Option<(usize, usize)>) -> String {
    match (peer, origin) {
        (Peer::Any, _) => "any rank".to_owned(),
        (Peer::Unknown, _) => "another process".to_owned(),
        (Peer::Rank(peer), None) => format!("rank {peer}"),
        (Peer::Rank(peer), Some((rank, size))) => match (peer % size + size - rank) % size {
            ahead if ahead <= size / 2 => format!("own rank + {ahead}"),
            ahead => format!("own rank - {}", size - ahead),
        },
    }
}

fn name_tag(tag: Option<i32>) -> String {
    tag.map_or_else(|| "any tag".to_owned(), |tag| format!("tag {tag}"))
}

fn name_place(place: &Place) -> String {
    printable(&place.name)
}

fn cycle(ranks: &[State<'_>]) -> Option<String> {
    let blockage =
        |rank: usize| if let Some(State::Blocked(blockage)) = ranks.get(rank) { Some(*blockage) } else { None };
    let collective =
        |rank: usize| blockage(rank).and_then(|blockage| Some((&blockage.call, blockage.collective.as_ref()?.id)));
    // A collective of the whole job waits for any rank that is elsewhere; the first will do.
    let unlike_rank_0 = (1..ranks.len()).find(|&rank| collective(rank) != collective(0));
    let awaited = |rank: usize| -> Vec<usize> {
        let Some(blockage) = blockage(rank) else { return Vec::new() };
        match &blockage.collective {
            Some(place) if !place.is_whole_job => Vec::new(),
            Some(_) => Vec::from_iter(if collective(rank) == collective(0) { unlike_rank_0 } else { Some(0) }),
            None => pending(blockage)
                .filter_map(|one| if let Peer::Rank(peer) = one.peer { Some(peer) } else { None })
                .collect(),
        }
    };

    // A depth-first search. `depths` has the place on the path of each rank that has been met, until it is left.
    let mut depths: HashMap<usize, Option<usize>> = HashMap::new();
    let mut path: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut starts = 0..ranks.len();
    let cycle = loop {
        let next = match path.last_mut() {
            Some((_, ahead)) => ahead.pop(),
            None => Some(starts.next()?),
        };
        match next.map(|rank| (rank, depths.get(&rank).copied())) {
            Some((_, Some(Some(depth)))) => break &path[depth..],
            Some((_, Some(None))) => {}
            Some((rank, None)) => {
                depths.insert(rank, Some(path.len()));
                path.push((rank, awaited(rank)));
            }
            None => depths.extend(path.pop().map(|(rank, _)| (rank, None))),
        }
    };
    let mut steps = Vec::from_iter(cycle.iter().take(STEPS_SHOWN).map(|(rank, _)| format!("rank {rank}")));
    steps.extend((cycle.len() > STEPS_SHOWN).then(|| format!("{} more", cycle.len() - STEPS_SHOWN)));
    Some(format!("cycle of waits: {} -> rank {}", steps.join(" -> "), cycle[0].0))
}

/// A message that a pending receive would take but for one of its source, its tag and its communicator.
fn near_miss(rank: usize, state: State<'_>) -> Option<String> {
    let State::Blocked(blockage) = state else { return None };
    let going = |direction| blockage.operations.iter().filter(move |operation| operation.direction == direction);
    let mut pairs = going(Direction::Unmatched)
        .flat_map(|message| going(Direction::Receive).map(move |receive| (message, receive)));
    pairs.find_map(|(message, receive)| {
        let same_peer = receive.peer == Peer::Any || receive.peer == message.peer;
        let same_tag = receive.tag.is_none() || receive.tag == message.tag;
        let (there, wanted) = match (same_peer, same_tag, receive.place.id == message.place.id) {
            (false, true, true) => (String::new(), format!("for {}", name_peer(receive.peer, None))),
            (true, false, true) => (String::new(), format!("for {}", name_tag(receive.tag))),
            (true, true, false) => {
                (format!(" on {}", name_place(&message.place)), format!("on {}", name_place(&receive.place)))
            }
            _ => return None,
        };
        let (peer, tag) = (name_peer(message.peer, None), name_tag(message.tag));
        Some(format!("rank {rank} has an unmatched message from {peer} with {tag}{there}; it is waiting {wanted}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn world() -> Place {
        Place { id: 1, name: "W".into(), is_whole_job: true }
    }

    fn operation(direction: Direction, peer: usize, tag: i32) -> Operation {
        Operation { direction, peer: Peer::Rank(peer), tag: Some(tag), place: world() }
    }

    fn receiving(peer: usize, tag: i32) -> Blockage {
        Blockage {
            call: "MPI_Recv".into(),
            operations: vec![operation(Direction::Receive, peer, tag)],
            ..Blockage::default()
        }
    }

    fn lines(blockages: &[Blockage]) -> Vec<String> {
        describe(&Vec::from_iter(blockages.iter().map(State::Blocked)))
    }

    #[test]
    fn a_ring_of_a_thousand_takes_two_lines() {
        let ring = Vec::from_iter((0..1000).map(|rank| receiving((rank + 1) % 1000, 0)));
        let cycle = "cycle of waits: rank 0 -> rank 1 -> rank 2 -> rank 3 -> rank 4 -> rank 5 -> 994 more -> rank 0";
        assert_eq!(lines(&ring), ["ranks 0-999: in MPI_Recv, receiving from own rank + 1 with tag 0 on W", cycle]);
    }

    #[test]
    fn a_thousand_different_states_still_fit_a_screen() {
        let report = lines(&Vec::from_iter((0..1000).map(|rank| receiving(0, rank))));
        assert!(
            report.len() < 24 && report.contains(&"and 986 more ranks in 986 other states".to_owned()),
            "{report:?}"
        );
    }

    #[test]
    fn a_collective_waits_for_the_rank_that_is_elsewhere() {
        let mut job =
            vec![Blockage { call: "MPI_Barrier".into(), collective: Some(world()), ..Blockage::default() }; 6];
        job[3] = receiving(5, 8);
        job[3].operations.push(operation(Direction::Unmatched, 5, 7));
        let expected = [
            "ranks 0-2, 4, 5: in MPI_Barrier on W",
            "rank 3: in MPI_Recv, receiving from rank 5 with tag 8 on W",
            "cycle of waits: rank 3 -> rank 5 -> rank 3",
            "rank 3 has an unmatched message from rank 5 with tag 7; it is waiting for tag 8",
        ];
        assert_eq!(lines(&job), expected);
    }

    #[test]
    fn waiting_for_a_rank_that_has_gone_is_no_cycle_and_names_stay_text() {
        let mut blockage = receiving(1, 0);
        blockage.operations[0].place.name = "\u{1b}[2J".into();
        let expected = ["rank 0: in MPI_Recv, receiving from rank 1 with tag 0 on \\u{1b}[2J", "rank 1: exited"];
        assert_eq!(describe(&[State::Blocked(&blockage), State::Exited]), expected);
    }
}
