//! The analysis of made-up runs, whose records arrive in many orders.

use super::*;
use crate::Signature;
use crate::record::{Collective, Fate, Site, Transfer};
use tutti_datatype::Predefined;

const INTS: Data = Data { signature: 0, bytes: 8 };
const FLOATS: Data = Data { signature: 1, bytes: 8 };
const CALLS: [&str; 4] = ["MPI_Send", "MPI_Recv", "MPI_Bcast", "MPI_Barrier"];

/// The records of one rank.
struct Script {
    place: Place,
    records: Vec<Record>,
}

fn job<const SIZE: usize>() -> [Script; SIZE] {
    std::array::from_fn(|rank| {
        let sites = CALLS.map(|call| Record::Site(Site { call: call.into(), frames: Vec::new() }));
        let signatures = [Predefined::Int, Predefined::Float].map(|one| Record::Signature(Signature::of(&one.into())));
        let records = sites.into_iter().chain(signatures).chain([Record::Name("W".into())]).collect();
        Script { place: Place { rank: rank as u32, size: SIZE as u32, is_one_job: true, ..Place::default() }, records }
    })
}

impl Script {
    fn post(&mut self, way: Way, peer: Option<u32>, data: Data) -> Id {
        let (id, site, place) = (self.records.len() as Id, Index::from(way == Way::Receive), self.place);
        let transfer = Transfer { id, site, way, place, peer, peer_in_job: peer, tag: Some(0), data: Some(data) };
        self.records.push(Record::Transfer(transfer));
        id
    }

    fn end(&mut self, id: Id, fate: Fate, ending: Ending) {
        self.records.extend([Record::Fate(id, fate), Record::End(id, ending)]);
    }

    fn send(&mut self, to: u32, data: Data) {
        let id = self.post(Way::Send, Some(to), data);
        self.end(id, Fate::AsPosted, Ending::Awaited(0));
    }

    fn receive(&mut self, from: u32, data: Data, ending: Ending) {
        let id = self.post(Way::Receive, Some(from), data);
        self.end(id, Fate::Received(from, 0, data.bytes), ending);
    }

    fn collective(&mut self, site: Index, sequence: u64) {
        let (id, place) = (self.records.len() as Id, self.place);
        let call = Collective { id, site, place, sequence, ..Collective::default() };
        self.records.extend([Record::Collective(call), Record::End(id, Ending::Awaited(site))]);
    }
}

/// The report's headlines, which must not depend on how the ranks' records interleave.
fn headlines(scripts: &[Script]) -> Vec<String> {
    let in_order = |seed: u64| {
        let (mut analysis, mut state) = (Analysis::new(Box::new(|_| Vec::new())), seed);
        let closed = [Record::Closed(Vec::new())];
        let mut left = Vec::from_iter(scripts.iter().map(|script| script.records.iter().chain(&closed)).enumerate());
        while !left.is_empty() {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let turn = if seed < 2 { seed as usize * (left.len() - 1) } else { (state >> 33) as usize % left.len() };
            let who = Who { job: 0, rank: left[turn].0 };
            match left[turn].1.next() {
                Some(record) => analysis.read(who, &postcard::to_allocvec(record).unwrap()).unwrap(),
                None => _ = left.remove(turn),
            }
        }
        let report = analysis.conclude().0;
        Vec::from_iter(report.lines().filter_map(|line| line.strip_prefix("  error: ")).map(str::to_owned))
    };
    let first = in_order(0);
    (1..20).for_each(|seed| assert_eq!(in_order(seed), first, "seed {seed}"));
    first
}

#[test]
fn a_ring_of_sends_is_one_finding_and_one_receiver_cures_it() {
    let ring = |receiver| {
        let mut ranks = job::<5>();
        for (script, rank) in ranks.iter_mut().zip(0..) {
            for _ in 0..3 {
                let mut steps: [&dyn Fn(&mut Script); 2] = [&|script| script.send((rank + 1) % 5, INTS), &|script| {
                    script.receive((rank + 4) % 5, INTS, Ending::Awaited(1))
                }];
                steps.rotate_left(usize::from(Some(rank) == receiver));
                steps.iter().for_each(|step| step(script));
            }
        }
        headlines(&ranks)
    };
    assert_eq!(ring(None), ["this would deadlock if sends were not buffered (3 times)"]);
    assert_eq!(ring(Some(2)), [""; 0]);
}

#[test]
fn a_message_that_overtook_a_buffered_one_is_no_deadlock_if_the_receiver_had_the_choice() {
    let run = |ending| {
        let mut ranks = job::<3>();
        ranks[1].send(0, INTS);
        ranks[1].send(2, INTS);
        ranks[2].receive(1, INTS, Ending::Awaited(1));
        ranks[2].send(0, INTS);
        [2, 1].into_iter().for_each(|from| ranks[0].receive(from, INTS, ending));
        headlines(&ranks).len()
    };
    assert_eq!([run(Ending::Chosen), run(Ending::Awaited(1))], [0, 1]);
}

#[test]
fn receives_pair_in_the_order_of_posting_and_not_of_completion() {
    let mut ranks = job::<2>();
    let cancelled = ranks[0].post(Way::Send, Some(1), FLOATS);
    [INTS, FLOATS].into_iter().for_each(|data| ranks[0].send(1, data));
    ranks[0].end(cancelled, Fate::Void, Ending::Awaited(0));
    let (withdrawn, wildcard) = (ranks[1].post(Way::Receive, Some(0), FLOATS), ranks[1].post(Way::Receive, None, INTS));
    ranks[1].receive(0, FLOATS, Ending::Chosen);
    ranks[1].end(wildcard, Fate::Received(0, 0, 8), Ending::Chosen);
    ranks[1].end(withdrawn, Fate::Void, Ending::Awaited(1));
    assert_eq!(headlines(&ranks), [""; 0]);
    ranks[0].send(1, INTS);
    ranks[1].receive(0, FLOATS, Ending::Awaited(1));
    assert_eq!(headlines(&ranks), ["data are sent as one type and received as another"]);
}

#[test]
fn nothing_is_guessed_after_a_wildcard_was_given_up() {
    let mut ranks = job::<2>();
    [INTS, FLOATS].into_iter().for_each(|data| ranks[0].send(1, data));
    let freed = ranks[1].post(Way::Receive, None, INTS);
    ranks[1].end(freed, Fate::AsPosted, Ending::Unseen);
    ranks[1].receive(0, FLOATS, Ending::Awaited(1));
    assert_eq!(headlines(&ranks), [""; 0]);
}

#[test]
fn ranks_that_are_out_of_step_are_reported_once() {
    let mut ranks = job::<3>();
    for (script, rank) in ranks.iter_mut().zip(0..) {
        (0..4).for_each(|sequence| script.collective(2 + (sequence + Index::from(rank == 1)) % 2, sequence.into()));
    }
    assert_eq!(headlines(&ranks), ["ranks make different collective calls"]);
}

#[test]
fn records_that_make_no_sense_are_refused() {
    let (mut analysis, who) = (Analysis::new(Box::new(|_| Vec::new())), Who { job: 0, rank: 0 });
    assert!(analysis.read(who, &[0xff; 9]).is_err());
    assert!(analysis.read(who, &postcard::to_allocvec(&Record::End(1, Ending::Awaited(3))).unwrap()).is_err());
}
