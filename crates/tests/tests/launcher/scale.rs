//! A rank's start costs the same in a job of any size.

use crate::mpiexec;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::{Barrier, Mutex};
use tutti_bootstrap::wire::{MAPPING_KEY, Message};
use tutti_tests::{compile, run, scratch};

const RANKS_PER_NODE: usize = 4;
/// For what differs by chance, such as whether a thread has started. One byte a rank would exceed it at 100,000.
const HEAP_SLACK: usize = 16 << 10;

/// The most heap bytes that any rank has printed.
fn heap_bytes<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    lines.map(|line| line.split(' ').next().unwrap().parse().unwrap()).max().unwrap()
}

/// A PMI-1 server for the first node of a job whose other nodes do not exist.
struct Pretence {
    size: usize,
    store: Mutex<HashMap<String, String>>,
    barrier: Barrier,
}

impl Pretence {
    /// Gives the number of requests.
    fn serve(&self, socket: &UnixStream) -> usize {
        let answer = |line: String| {
            let request = Message::parse(&line).unwrap();
            let (granted, word) = (request.granted(), |key| request.field::<String>(key).unwrap());
            let reply = match request.command() {
                "init" => granted.with("pmi_version", 1),
                "get_my_kvsname" => granted.with("kvsname", "job"),
                "put" => {
                    self.store.lock().unwrap().insert(word("key"), word("value"));
                    granted
                }
                "get" => granted.with("value", &self.store.lock().unwrap()[&word("key")]),
                "barrier_in" => {
                    self.barrier.wait();
                    granted
                }
                _ => granted,
            };
            (&mut &*socket).write_all(reply.encode().as_bytes()).unwrap();
        };
        BufReader::new(socket).lines().map_while(Result::ok).map(answer).count()
    }

    /// Gives the rank's output, and the number of its requests.
    fn run_rank(&self, program: &Path, rank: usize) -> (String, usize) {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut command = Command::new(program);
        command.stdin(OwnedFd::from(theirs)).env_remove("LD_LIBRARY_PATH").env("TUTTI_INTERFACES", "lo");
        command.envs(
            [("PMI_FD", 0), ("PMI_RANK", rank), ("PMI_SIZE", self.size)].map(|(name, value)| (name, value.to_string())),
        );
        std::thread::scope(|scope| {
            let server = scope.spawn(|| self.serve(&ours));
            let outcome = run(&mut { command });
            (outcome.succeeds().output, server.join().unwrap())
        })
    }
}

/// The most heap bytes of any rank on the first node, and each one's requests.
fn simulate(program: &Path, size: usize) -> (usize, Vec<usize>) {
    let mapping = format!("(vector,(0,{},{RANKS_PER_NODE}))", size / RANKS_PER_NODE);
    let store = Mutex::new(HashMap::from([(MAPPING_KEY.to_owned(), mapping)]));
    let job = &Pretence { size, store, barrier: Barrier::new(RANKS_PER_NODE) };
    let (outputs, requests): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
        let ranks = Vec::from_iter((0..RANKS_PER_NODE).map(|rank| scope.spawn(move || job.run_rank(program, rank))));
        ranks.into_iter().map(|rank| rank.join().unwrap()).unzip()
    });
    println!("{size} ranks: requests {requests:?}; heap, resident KiB and descriptors {outputs:?}");
    (heap_bytes(outputs.iter().map(String::as_str)), requests)
}

#[test]
fn a_node_of_a_hundred_thousand_ranks_starts_like_one_of_eight() {
    let folder = scratch();
    let program = compile("mpicc", "tests/cluster/footprint.c", folder.path(), &[]);
    let [(small, few), (large, many)] = [8, 100_000].map(|size| simulate(&program, size));
    assert_eq!(few, many);
    assert!(large <= small + HEAP_SLACK, "{large} bytes against {small}");
}

#[test]
fn five_hundred_ranks_start_like_thirty_two() {
    let folder = scratch();
    let program = compile("mpicc", "tests/cluster/footprint.c", folder.path(), &[]);
    let [small, large] = [2, 32].map(|hosts| {
        let names = Vec::from_iter((0..hosts).map(|host| format!("h{host}"))).join(",");
        let mut command = mpiexec(&format!("-hosts {names} -ppn 16"));
        let job = run(command.arg(&program).arg("ring").env("TUTTI_INTERFACES", "lo")).succeeds();
        assert_eq!(job.output.lines().count(), 16 * hosts);
        let most = heap_bytes(job.output.lines());
        println!("{} ranks: at most {most} bytes of heap", 16 * hosts);
        most
    });
    assert!(large <= small + HEAP_SLACK, "{large} bytes against {small}");
}
