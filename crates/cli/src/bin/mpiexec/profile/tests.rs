//! Made-up ranks, for sizes and clocks that no test machine has. Their ticks are half nanoseconds.

use super::*;
use serde_json::Value;
use tutti_profile::records::{Amounts, Envelope, Kind, Peer, Reading, Subject, Thread, Way, What};

const SECOND: u64 = 1_000_000_000;
const ENVELOPE: Envelope = Envelope { context: 64, source: 0, tag: 0 };

fn sends_to(rank: usize, bytes: u64) -> (Subject, Amounts) {
    let subject = Subject::Traffic(Kind::PointToPoint, Way::Out, Peer { job: 9, rank: rank as u32 });
    (subject, Amounts { count: 1, bytes, ..Amounts::default() })
}

fn calls(name: &str, place: &str, ticks: u64, waited: u64) -> (Subject, Amounts) {
    (Subject::Call { name: name.into(), place: Some(place.into()) }, Amounts { count: 1, bytes: 0, ticks, waited })
}

/// A rank that runs for ten seconds from `start`.
fn member(rank: usize, start: u64, threads: Vec<Vec<(Subject, Amounts)>>) -> Member {
    let span = [start, start + 10 * SECOND].map(|nanoseconds| Reading { ticks: 2 * nanoseconds, nanoseconds });
    let threads = threads.into_iter().map(|counters| Thread { counters, unfinished: None }).collect();
    let summary = Some(Summary { job: 9, span, is_final: true, threads, ..Summary::default() });
    Member { id: RankId { job: 0, rank }, host: (0, "here".into()), greeted: 0, summary, events: Vec::new() }
}

fn page_of(digest: &Digest) -> String {
    let mut page = Vec::new();
    page::write(&mut page, digest).unwrap();
    String::from_utf8(page).unwrap()
}

#[test]
fn a_thousand_ranks_that_all_differ_fit_a_screen() {
    let rank = |rank: usize| {
        let ticks = rank as u64 * 7919 % 1000 * SECOND / 100;
        let algorithm = Subject::Algorithm { collective: "bcast".into(), name: format!("number{}", rank % 30) };
        let call = calls(&format!("MPI_Call{}", rank % 50), &format!("place {rank}"), ticks, ticks / 2);
        member(rank, 0, vec![vec![call, sends_to((rank + 1) % 1000, rank as u64), (algorithm, Amounts::default())]])
    };
    let text = screen::show(&Digest::of("a.out".into(), &Vec::from_iter((0..1000).map(rank))));
    assert!(text.lines().count() <= 45 && text.lines().all(|line| line.chars().count() <= 100), "{text}");
    for expected in ["1,000 ranks", "(200 in all)", "999 -> 0", "(996 others)", "(41 others)"] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
}

#[test]
fn time_splits_into_three_by_the_thread_that_is_longest_in_mpi() {
    let threads =
        vec![vec![calls("MPI_Send", "a", 2 * SECOND, 0)], vec![calls("MPI_Recv", "a", 12 * SECOND, 8 * SECOND)]];
    let members = [member(0, 5, threads), member(1, 0, vec![]), Member { summary: None, ..member(2, 0, vec![]) }];
    let text = screen::show(&Digest::of("a.out".into(), &members));
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    for expected in [
        "time: computing 70.0%, moving 10.0%, waiting 20.0%",
        "imbalance: rank 1 is busy 1.43 times as long as the mean, or 3.00 s longer",
        "rank 2: ended before any report, and left out",
        "rank 0 4.00 s 2.00 s 4.00 s",
        "MPI_Recv 1 6.00 s 85.7% 66.7% - 6.00 s (0)",
        "a 2 7.00 s 100.0% 57.1% - 7.00 s (0)",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}: {text}");
    }
}

#[test]
fn a_dense_matrix_is_coarsened_and_loses_no_byte() {
    let size = page::MOST_CELLS.isqrt() + 1;
    let mut digest = Digest::of(String::new(), &Vec::from_iter((0..size).map(|rank| member(rank, 0, vec![]))));
    let flow = |cell: usize| digest::Flow {
        from: (cell / size) as u32,
        to: (cell % size) as u32,
        kind: Kind::Collective,
        count: 1,
        bytes: 3,
    };
    digest.flows = (0..size * size).map(flow).collect();
    let data: Value =
        serde_json::from_str(page_of(&digest).split("data-profile='").nth(1).unwrap().split('\'').next().unwrap())
            .unwrap();
    let bytes = data["cells"].as_array().unwrap().chunks(5).map(|cell| cell[4].as_u64().unwrap() as usize);
    assert_eq!((&data["block"], bytes.len(), bytes.sum()), (&2.into(), size.div_ceil(2).pow(2), 3 * size * size));
}

#[test]
fn commands_and_hosts_stay_text() {
    let hostile = "'><script>\"&amp;\x1b[2J";
    let members = [Member { host: (0, hostile.into()), ..member(0, 0, vec![vec![calls("MPI_Send", hostile, 1, 0)]]) }];
    let digest = Digest::of(hostile.into(), &members);
    let page = page_of(&digest);
    assert_eq!((page.matches("<script>").count(), page.matches("'>").count()), (1, 1));
    assert!(!page.contains('\x1b') && !screen::show(&digest).contains('\x1b'));
}

/// When rank 0 sends at 1 s and rank 1, on a host whose clock says 500 s more, receives `flight` later, the
/// microseconds between the two in the trace. Its soundings are `error` late.
fn flight_in_trace(flight: u64, error: u64) -> f64 {
    let (mut home, mut away) = (member(0, 0, vec![vec![sends_to(1, 8)]]), member(1, 500 * SECOND, vec![vec![]]));
    let event = |nanoseconds: u64, what| vec![Event { thread: 0, start: 2 * nanoseconds, bytes: 8, what }];
    home.events = event(SECOND, What::Send { counter: 0, envelope: ENVELOPE });
    (away.events, away.host) = (event(501 * SECOND + flight, What::Receive { envelope: ENVELOPE }), (1, "away".into()));
    let sounding = |at: u64| Reading { ticks: 2 * (500 * SECOND + at + error), nanoseconds: at };
    away.summary.as_mut().unwrap().soundings = vec![sounding(0), sounding(10 * SECOND)];
    let [sent, received] = arrows(vec![home, away])[0];
    received - sent
}

/// The microseconds at both ends of each arrow in the trace.
fn arrows(members: Vec<Member>) -> Vec<[f64; 2]> {
    let mut text = Vec::new();
    trace::write(&mut text, members).unwrap();
    let trace: Value = serde_json::from_slice(&text).unwrap();
    let mut ends = Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["bind_id"].is_u64()));
    ends.sort_by_key(|end| (end["bind_id"].as_u64(), end["flow_in"].as_bool()));
    Vec::from_iter(ends.iter().map(|end| end["ts"].as_f64().unwrap())).as_chunks().0.to_vec()
}

#[test]
fn a_short_message_may_be_complete_before_a_long_one_and_a_truncated_one_has_its_arrow() {
    let (mut sender, mut receiver) = (member(0, 0, vec![vec![sends_to(1, 0)]]), member(1, 0, vec![vec![]]));
    let event = |what| move |(micros, bytes): (u64, u64)| Event { thread: 0, start: 2000 * micros, bytes, what };
    let (send, receive) = (What::Send { counter: 0, envelope: ENVELOPE }, What::Receive { envelope: ENVELOPE });
    sender.events = [(1, 900), (2, 8), (3, 50), (4, 8)].map(event(send)).into();
    receiver.events = [(5, 8), (6, 20), (7, 8), (8, 900)].map(event(receive)).into();
    assert_eq!(arrows(vec![sender, receiver]), [[1.0, 8.0], [2.0, 5.0], [3.0, 6.0], [4.0, 7.0]]);
}

#[test]
fn soundings_align_a_host_and_messages_correct_them() {
    assert!((flight_in_trace(30_000, 0) - 30.0).abs() < 0.01);
    assert!((flight_in_trace(30_000, 10_000) - 20.0).abs() < 0.01);
    assert!((0.0..0.01).contains(&flight_in_trace(30_000, 900_000)));
}

#[test]
fn all_jobs_together_get_at_most_twice_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let mut profile = Profile::new(&Wishes { trace: Some(folder.path().join("trace")), ..Wishes::default() }).unwrap();
    let ids = (0..20).flat_map(|job| (0..7).map(move |rank| RankId { job, rank }));
    let shares = Vec::from_iter(ids.map(|id| profile.greet(id, || (String::new(), vec![Host::default(); 7]))));
    assert!(
        shares.iter().all(|&share| share > 1000) && shares.iter().sum::<usize>() <= 2 * settings::TRACE_EVENTS.get()
    );
}
