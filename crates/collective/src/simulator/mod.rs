//! Runs any number of ranks in one thread, in a seeded random order, and counts what they do.
//!
//! It is as unkind as MPI allows: no send completes before its receive is posted, and a rank that waits is polled
//! again only if a transfer of its own has completed or somebody has woken it.

mod tests;

use crate::call::Call;
use crate::hierarchy::{Level, Placement, Spread};
use crate::link::{Link, mismatch};
use crate::memory::Scratch;
use crate::registry::{Algorithm, Boxed, Shape, algorithm_at, dispatch, fallback};
use crate::sample::Recipe;
use crate::shared::{Board, Geometry};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::rc::Rc;
use tutti_base::{Error, Result};
use tutti_datatype::Buffer;
use tutti_engine::{poll_once, until};

/// The worst that any rank did.
#[derive(Clone, Copy, Debug, Default)]
struct Costs {
    /// The longest chain of messages of which each was sent after the one before arrived.
    rounds: usize,
    messages: usize,
    bytes_sent: usize,
    scratch: usize,
    /// The messages between nodes, of all ranks together.
    crossings: usize,
}

struct Transfer {
    buffer: Buffer,
    /// The round of a send; once it is matched, of the receive too.
    round: Cell<usize>,
    done: Cell<bool>,
    is_receive: bool,
}

type Queue = VecDeque<Rc<Transfer>>;

#[derive(Default)]
struct Network {
    /// Transfers of one kind that wait for the other kind, by sender and receiver.
    waiting: RefCell<HashMap<(usize, usize), Queue>>,
    /// Each rank's node.
    hosts: Vec<usize>,
    crossings: Cell<usize>,
    runnable: RefCell<Vec<usize>>,
    is_runnable: RefCell<Vec<bool>>,
}

impl Network {
    fn rouse(&self, rank: usize) {
        if !std::mem::replace(&mut self.is_runnable.borrow_mut()[rank], true) {
            self.runnable.borrow_mut().push(rank);
        }
    }

    fn post(&self, from: usize, to: usize, transfer: Transfer) -> Rc<Transfer> {
        let (transfer, mut waiting) = (Rc::new(transfer), self.waiting.borrow_mut());
        let queue = waiting.entry((from, to)).or_default();
        let Some(other) = queue.pop_front_if(|other| other.is_receive != transfer.is_receive) else {
            queue.push_back(transfer.clone());
            return transfer;
        };
        if queue.is_empty() {
            waiting.remove(&(from, to));
        }
        let (send, receive) = if transfer.is_receive { (&other, &transfer) } else { (&transfer, &other) };
        assert_eq!(
            send.buffer.len(),
            receive.buffer.len(),
            "{}",
            mismatch(from, send.buffer.len(), receive.buffer.len())
        );
        receive.buffer.copy_from(&send.buffer, send.buffer.len());
        receive.round.set(send.round.get());
        [send, receive].into_iter().for_each(|transfer| transfer.done.set(true));
        [from, to].into_iter().for_each(|rank| self.rouse(rank));
        transfer
    }
}

struct Rank<'a> {
    network: &'a Network,
    /// The rank over both groups.
    id: usize,
    /// The ids of the own group and then of the other, which is how a link counts its peers.
    peers: Vec<usize>,
    rank: usize,
    size: usize,
    segment: usize,
    board: Option<Board>,
    placement: Option<Placement>,
    costs: Rc<Cell<Costs>>,
}

impl Rank<'_> {
    fn count(&self, change: impl FnOnce(&mut Costs)) {
        let mut costs = self.costs.get();
        change(&mut costs);
        self.costs.set(costs);
    }
}

impl Link for Rank<'_> {
    type Transfer = Rc<Transfer>;

    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn remote_size(&self) -> usize {
        self.peers.len() - self.size
    }

    fn start_send(&self, buffer: &Buffer, to: usize) -> Rc<Transfer> {
        self.count(|costs| (costs.messages, costs.bytes_sent) = (costs.messages + 1, costs.bytes_sent + buffer.len()));
        let leaves_node = self.network.hosts[self.id] != self.network.hosts[self.peers[to]];
        self.network.crossings.set(self.network.crossings.get() + usize::from(leaves_node));
        let round = Cell::new(self.costs.get().rounds + 1);
        let transfer = Transfer { buffer: buffer.clone(), round, done: false.into(), is_receive: false };
        self.network.post(self.id, self.peers[to], transfer)
    }

    fn start_receive(&self, buffer: &Buffer, from: usize) -> Rc<Transfer> {
        let transfer = Transfer { buffer: buffer.clone(), round: 0.into(), done: false.into(), is_receive: true };
        self.network.post(self.peers[from], self.id, transfer)
    }

    async fn finish(&self, transfer: Rc<Transfer>) {
        until(|| transfer.done.get().then_some(())).await;
        if transfer.is_receive {
            self.count(|costs| costs.rounds = costs.rounds.max(transfer.round.get()));
        }
    }

    fn fail(&self, error: Error) {
        panic!("rank {}: {error}", self.id);
    }

    fn accept_short_messages(&self) {}

    fn segment(&self) -> usize {
        self.segment
    }

    fn scratch(&self, bytes: usize) -> Result<Scratch> {
        self.count(|costs| costs.scratch += bytes);
        Scratch::new(bytes)
    }

    fn board(&self) -> &Board {
        self.board.as_ref().expect("the algorithm did not declare that it needs shared memory")
    }

    fn placement(&self) -> &Placement {
        self.placement.as_ref().expect("the algorithm did not declare that it needs several nodes")
    }

    fn run_at<'a>(&'a self, level: Level, call: &'a Call) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>> {
        let peers = self.placement().ranks(level).to_vec();
        let (rank, size, costs) = (peers.binary_search(&self.id).unwrap(), peers.len(), self.costs.clone());
        let link = Rank { peers, rank, size, costs, board: None, placement: None, ..*self };
        let choice = fallback(&Shape::new(call, size, 0, Spread::Flat)).unwrap();
        Box::pin(async move { dispatch(algorithm_at(choice.index).leaf, &link, call, Boxed).await })
    }

    fn must_wake(&self) -> bool {
        true
    }

    fn wake(&self, rank: Option<usize>) {
        rank.map_or(0..self.size, |rank| rank..rank + 1).for_each(|rank| self.network.rouse(self.peers[rank]));
    }
}

/// The conditions of a run.
#[derive(Clone, Copy, Debug)]
struct Simulation {
    segment: usize,
    crowded: bool,
    seed: u64,
    host_of: fn(usize) -> usize,
}

impl Simulation {
    /// Runs the calls one after another on every rank, with nothing in between, and checks every result.
    fn run(mut self, calls: &[(&Algorithm, Recipe)]) -> Costs {
        let ranks = calls[0].1.ranks;
        let geometry = Geometry { ranks, crowded: self.crowded };
        let memory =
            calls.iter().any(|(algorithm, _)| algorithm.uses_board()).then(|| Scratch::new(geometry.bytes()).unwrap());
        let network = Network {
            hosts: (0..ranks).map(self.host_of).collect(),
            is_runnable: vec![false; ranks].into(),
            ..Network::default()
        };
        let links: Vec<_> = (0..ranks)
            .map(|id| {
                // SAFETY: the memory outlives the links, and is cleared below.
                let board =
                    memory.as_ref().map(|memory| unsafe { Board::new(memory.span().start(), geometry, id) }.unwrap());
                let (own, other) = calls[0].1.groups(id);
                let (rank, size, placement) = (id - own.start, own.len(), Placement::new(ranks, id, self.host_of));
                let peers = own.chain(other).take(ranks).collect();
                Rank {
                    network: &network,
                    id,
                    peers,
                    rank,
                    size,
                    segment: self.segment,
                    board,
                    placement,
                    costs: Rc::default(),
                }
            })
            .collect();
        links[0].board.iter().for_each(Board::clear);

        let program = async |link: &Rank| {
            for (algorithm, recipe) in calls {
                let sample = recipe.sample(link.id).unwrap();
                dispatch(algorithm.leaf, link, sample.call(), Boxed).await.unwrap();
                assert!(sample.is_right(), "{} is wrong on rank {}: {recipe:?}", algorithm.name, link.id);
            }
        };
        let mut programs: Vec<_> = links.iter().map(|link| Some(Box::pin(program(link)))).collect();
        (0..ranks).for_each(|rank| network.rouse(rank));
        while let Some(rank) = self.pick(&network) {
            programs[rank].take_if(|program| poll_once(program.as_mut()).is_some());
        }
        let stuck = programs.iter().position(Option::is_some);
        assert_eq!(stuck, None, "a rank is stuck in {}: {:?}", calls[0].0.name, calls[0].1);
        assert!(network.waiting.borrow().is_empty(), "{} left a message behind: {:?}", calls[0].0.name, calls[0].1);
        let worst = |cost: fn(Costs) -> usize| links.iter().map(|link| cost(link.costs.get())).max().unwrap_or(0);
        Costs {
            rounds: worst(|costs| costs.rounds),
            messages: worst(|costs| costs.messages),
            bytes_sent: worst(|costs| costs.bytes_sent),
            scratch: worst(|costs| costs.scratch),
            crossings: network.crossings.get(),
        }
    }

    fn random(&mut self, below: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % below
    }

    fn pick(&mut self, network: &Network) -> Option<usize> {
        let mut runnable = network.runnable.borrow_mut();
        let index = (!runnable.is_empty()).then(|| self.random(runnable.len()))?;
        let rank = runnable.swap_remove(index);
        network.is_runnable.borrow_mut()[rank] = false;
        Some(rank)
    }
}
