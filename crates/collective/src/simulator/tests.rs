use super::{Costs, Simulation};
use crate::Collective::{self, *};
use crate::hierarchy::{Placement, Spread};
use crate::registry::{algorithm_at, find};
use crate::sample::Recipe;
use crate::{Algorithm, Need, Round, Shape, UserAlgorithm, algorithms, register};
use tutti_base::Result;
use tutti_datatype::Buffer;

const ROOMY: Simulation = Simulation { segment: 1 << 21, crowded: false, seed: 1, host_of: |_| 0 };

fn applies(algorithm: &Algorithm, recipe: &Recipe) -> bool {
    let size = recipe.groups(0).0.len();
    let spread = if recipe.split.is_none() { Spread::OneNode } else { Spread::Flat };
    let shape = Shape::new(recipe.sample(0).unwrap().call(), size, recipe.ranks - size, spread);
    algorithm.unmet_need(&shape).is_none() && !(recipe.ordered && algorithm.needs.contains(&Need::Commutative))
}

fn built_in() -> impl Iterator<Item = (&'static Algorithm, Collective)> {
    algorithms()
        .filter(|it| !it.is_users())
        .flat_map(|it| it.collectives.iter().map(move |&collective| (it, collective)))
}

/// Every combination of a recipe's flags, with the root moving along.
fn variants(plain: Recipe) -> impl Iterator<Item = Recipe> {
    (0..16).map(move |bits| {
        let [in_place, uneven, gaps, ordered] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        Recipe { root: (bits + plain.count) % plain.ranks, in_place, uneven, gaps, ordered, ..plain }
    })
}

#[test]
fn every_algorithm_is_right_on_few_ranks_in_tiny_segments() {
    for (algorithm, collective) in built_in().filter(|(it, _)| !it.needs.contains(&Need::Nodes)) {
        let mut ran = 0;
        for (ranks, count) in (1..=9).flat_map(|ranks| [0, 1, 5, 37].map(|count| (ranks, count))) {
            for split in [None, Some(1), Some(ranks / 2 + 1)].into_iter().filter(|&split| split < Some(ranks)) {
                let recipes = variants(Recipe { split, ..Recipe::new(collective, count, ranks) });
                let calls: Vec<_> = recipes.filter(|it| applies(algorithm, it)).map(|it| (algorithm, it)).collect();
                if !calls.is_empty() {
                    Simulation { segment: 100, seed: ran, ..ROOMY }.run(&calls);
                    ran += 1;
                }
            }
        }
        assert!(ran >= 16, "{} of {collective:?} ran {ran} times", algorithm.name);
    }
}

#[test]
fn mixed_calls_share_a_board_while_ranks_run_ahead() {
    let shared: Vec<_> = built_in().filter(|(algorithm, _)| algorithm.uses_board()).collect();
    for (ranks, crowded, counts) in [
        (2, false, &[1, 6, 14, 15, 128, 129, 512, 600, 8192, 8200, 20_000][..]),
        (3, true, &[1, 1, 1, 200, 200, 200, 40_000]),
        (5, false, &[1, 20, 134, 2100, 9000]),
        (21, false, &[1, 2, 30, 450]),
    ] {
        let mut dice = Simulation { crowded, seed: ranks as u64, ..ROOMY };
        let mut calls = Vec::new();
        for &(algorithm, collective) in shared.iter().cycle().take(5 * shared.len()) {
            let count = counts[dice.random(counts.len())];
            let recipe = variants(Recipe::new(collective, count, ranks)).nth(dice.random(16)).unwrap();
            let repeats = if count == 1 && dice.random(4) == 0 { 70 } else { 1 };
            calls.extend(std::iter::repeat_n((algorithm, recipe), repeats));
        }
        dice.run(&calls);
    }
}

#[test]
fn trees_on_the_board_keep_the_order_with_many_ranks() {
    for (ranks, crowded) in [(16, false), (31, false), (64, false), (130, false), (130, true), (200, false)] {
        let call = |collective| {
            (
                algorithm_at(find(collective, "shared_tree").unwrap()),
                Recipe { ordered: true, ..Recipe::new(collective, 3, ranks) },
            )
        };
        Simulation { crowded, ..ROOMY }.run(&[call(Barrier), call(Allreduce), call(Barrier)]);
    }
}

#[test]
fn hierarchical_algorithms_are_right_however_ranks_lie_on_nodes() {
    let layouts: [fn(usize) -> usize; 4] =
        [|rank| rank / 2, |rank| 9 - rank.div_ceil(4), |rank| rank % 3, |rank| rank * rank % 7];
    for (algorithm, collective) in built_in().filter(|(it, _)| it.needs.contains(&Need::Nodes)) {
        let mut ran = 0;
        for (host_of, ranks) in layouts.into_iter().flat_map(|layout| (3..=9).map(move |ranks| (layout, ranks))) {
            let Some(placement) = Placement::new(ranks, 0, host_of) else { continue };
            // With two ranks on each of a power of two of nodes, the order of association is the documented one.
            let keeps_order = ranks.is_power_of_two() && (0..ranks).all(|rank| placement.node_of(rank) == rank / 2);
            let recipes = [0, 1, 37].into_iter().flat_map(|count| variants(Recipe::new(collective, count, ranks)));
            let applies = |recipe: &Recipe| {
                let shape = Shape::new(recipe.sample(0).unwrap().call(), ranks, 0, placement.spread());
                algorithm.unmet_need(&shape).is_none() && (keeps_order || !recipe.ordered)
            };
            let calls: Vec<_> = recipes.filter(applies).map(|recipe| (algorithm, recipe)).collect();
            if !calls.is_empty() {
                Simulation { segment: 100, seed: ran, host_of, ..ROOMY }.run(&calls);
                ran += 1;
            }
        }
        assert!(ran >= 14, "{collective:?} ran {ran} times");
    }
}

#[test]
fn only_leaders_use_the_network() {
    const NODES: usize = 32;
    for (collective, crossings) in [
        (Barrier, 5 * NODES),
        (Broadcast, NODES - 1),
        (Reduce, NODES - 1),
        (Allreduce, 5 * NODES),
        (Allgather, 5 * NODES),
    ] {
        let call = (
            algorithm_at(find(collective, "hierarchical").unwrap()),
            Recipe { root: 617, ..Recipe::new(collective, 1, 1024) },
        );
        assert_eq!(
            Simulation { host_of: |rank| rank / 32, ..ROOMY }.run(&[call]).crossings,
            crossings,
            "{collective:?}"
        );
    }
}

fn costs(collective: Collective, name: &str, ranks: usize, count: usize, segment: usize) -> Costs {
    let algorithm = algorithm_at(find(collective, name).unwrap());
    let ordered = !algorithm.needs.contains(&Need::Commutative);
    Simulation { segment, ..ROOMY }
        .run(&[(algorithm, Recipe { root: 617 % ranks, ordered, ..Recipe::new(collective, count, ranks) })])
}

/// The figures here are those of the table in `docs/collectives.md`.
#[test]
fn rounds_and_messages_grow_as_documented_on_a_thousand_ranks() {
    const P: usize = 1001;
    const LOG: usize = 10;
    for (collective, name, count, rounds, messages) in [
        (Barrier, "dissemination", 0, LOG, LOG),
        (Broadcast, "binomial", 2, LOG, LOG),
        (Broadcast, "knomial", 2, LOG / 2, 3 * LOG / 2),
        (Broadcast, "scatter_allgather", P, LOG + P, LOG + P),
        (Gather, "binomial", 1, LOG, 1),
        (Gatherv, "linear", 1, 1, 1),
        (Scatter, "binomial", 1, LOG, LOG),
        (Scatterv, "linear", 1, 1, P),
        (Allgatherv, "bruck", 1, LOG, LOG),
        (Allgather, "ring", 1, P, P),
        (Alltoall, "bruck", 1, LOG, LOG),
        (Alltoall, "linear", 1, P.div_ceil(32), P),
        (Alltoallv, "pairwise", 1, P, P),
        (Reduce, "binomial", 2, LOG, 1),
        (Reduce, "rabenseifner", P, 2 * LOG, LOG + 1),
        (Allreduce, "recursive_doubling", 2, LOG + 1, LOG),
        (Allreduce, "rabenseifner", 16, 2 * LOG, 2 * LOG),
        (Allreduce, "ring", 8, 2 * P, 2 * P),
        (ReduceScatter, "recursive_halving", 1, LOG + 1, LOG),
        (ReduceScatter, "pairwise", 1, P, P),
        (Scan, "recursive_doubling", 2, LOG, LOG),
        (Exscan, "recursive_doubling", 2, LOG, LOG),
        (Neighbor, "linear", 2, 1, 2),
    ] {
        let costs = costs(collective, name, P, count, ROOMY.segment);
        assert!((1..=rounds).contains(&costs.rounds) && costs.messages <= messages, "{collective:?} {name}: {costs:?}");
        assert!(
            costs.scratch <= 3 * 8 * count.max(1) * if count == P { 1 } else { P },
            "{collective:?} {name}: {costs:?}"
        );
    }
    assert_eq!(costs(Allgather, "recursive_doubling", 1024, 1, ROOMY.segment).rounds, LOG);
    for collective in [Barrier, Broadcast, Reduce, Allreduce] {
        let algorithm = algorithm_at(find(collective, "leaders").unwrap());
        let costs =
            ROOMY.run(&[(algorithm, Recipe { split: Some(400), ordered: true, ..Recipe::new(collective, 2, P) })]);
        assert!(costs.rounds <= 2 * LOG + 1, "{collective:?} between groups: {costs:?}");
    }
}

#[test]
fn long_vectors_cost_each_rank_a_few_times_their_length() {
    for (collective, name) in [(Broadcast, "scatter_allgather"), (Allreduce, "rabenseifner"), (Allreduce, "ring")] {
        let costs = costs(collective, name, 64, 640, ROOMY.segment);
        assert!(costs.bytes_sent <= 2 * 8 * 640, "{name}: {costs:?}");
    }
}

#[test]
fn scratch_memory_is_three_segments_however_long_the_call() {
    for (algorithm, collective) in built_in().filter(|(it, _)| !it.uses_board()) {
        for (split, in_place) in [(None, false), (None, true), (Some(5), false)] {
            let recipe = Recipe { split, in_place, gaps: true, ..Recipe::new(collective, 500, 16) };
            if applies(algorithm, &recipe) {
                let costs = Simulation { segment: 1024, ..ROOMY }.run(&[(algorithm, recipe)]);
                assert!(costs.scratch <= 3 * 1024, "{collective:?} {}: {costs:?}", algorithm.name);
            }
        }
    }
}

/// Any collective, the slow way: every input goes to whoever needs it, and outputs add up what comes.
struct Direct(Collective);

impl UserAlgorithm for Direct {
    fn judge(&self, _: &Shape) -> crate::Verdict {
        crate::Verdict::Decline
    }

    fn round(&self, round: &mut Round<'_>) -> Result<()> {
        // SAFETY: blocks and scratch memory last as long as the call.
        let memory = |data, bytes| unsafe { Buffer::from_raw(data, bytes) };
        let needs = |from, to| match self.0 {
            Broadcast | Scatter | Scatterv => Some(from) == round.root,
            Gather | Gatherv | Reduce => Some(to) == round.root,
            Scan => from <= to,
            Exscan => from < to,
            _ => true,
        } && (self.0 != Broadcast || from != to);
        let ends = |peer: i32| if peer < 0 { 0..round.size } else { peer as usize..peer as usize + 1 };
        let sends = round
            .inputs
            .iter()
            .flat_map(|&it| ends(it.peer).filter(|&to| needs(round.rank, to)).map(move |to| (it, to)));
        let receives = round
            .outputs
            .iter()
            .flat_map(|&it| ends(it.peer).filter(|&from| needs(from, round.rank)).map(move |from| (it, from)));
        let (sends, receives): (Vec<_>, Vec<_>) = (sends.collect(), receives.collect());
        if round.number == 0 {
            round.state = round.scratch(receives.iter().map(|(block, _)| block.bytes).sum())?.cast();
            sends.into_iter().try_for_each(|(block, to)| round.send(memory(block.data, block.bytes), to))?;
        }
        let mut next = round.state.cast::<u8>();
        for (index, (block, from)) in receives.into_iter().enumerate() {
            let (arrived, output) = (memory(next, block.bytes), memory(block.data, block.bytes));
            next = next.wrapping_add(block.bytes);
            match round.number {
                0 => round.receive(arrived, from)?,
                _ if self.0.reduces() && index > 0 => round.reduce(&arrived, &output)?,
                _ => output.copy_from(&arrived, block.bytes),
            }
        }
        Ok(())
    }
}

#[test]
fn a_users_algorithm_sees_plain_blocks_in_every_collective() {
    for &collective in Collective::ALL {
        register(collective, "direct", "", &[Need::Commutative], Direct(collective)).unwrap();
        let algorithm = algorithm_at(find(collective, "direct").unwrap());
        for ranks in 1..=5 {
            let recipes = variants(Recipe::new(collective, 3, ranks)).filter(|recipe| !recipe.ordered);
            ROOMY.run(&recipes.map(|recipe| (algorithm, recipe)).collect::<Vec<_>>());
        }
    }
}
