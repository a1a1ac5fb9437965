use super::configuration::Configuration;
use super::selection::select_with;
use super::*;
use crate::hierarchy::Spread;
use crate::sample::Recipe;
use crate::{Round, UserAlgorithm, Verdict, register};
use Collective::*;

fn shape(recipe: Recipe, one_node: bool) -> Shape {
    let size = recipe.groups(0).0.len();
    Shape::new(
        recipe.sample(0).unwrap().call(),
        size,
        recipe.ranks - size,
        if one_node { Spread::OneNode } else { Spread::Flat },
    )
}

/// The explanation of a choice, or the error.
fn outcome(shape: Shape, warm: bool, info: &str, setting: &str, rules: &str) -> String {
    let configuration =
        Box::leak(Box::new(Configuration { forced: setting.parse().unwrap(), rules: rules.parse().unwrap() }));
    let situation = Situation { shape, warm, choices: Some(&info.parse().unwrap()) };
    select_with(configuration, &situation).map_or_else(|error| error.to_string(), |choice| choice.explanation())
}

#[test]
fn each_voice_yields_only_to_those_before_it() {
    let shape = shape(Recipe::new(Allgather, 1, 4), true);
    let rules = "[[rule]]\ncollective = 'allgather'\nalgorithm = 'recursive_doubling'\nmax_bytes = 8";
    for (warm, info, setting, rules, expected) in [
        (true, "allgather=ring", "allgather=bruck", rules, "ring: forced by tutti_coll_algorithms"),
        (true, "bcast=binomial", " Allgather = BRUCK, ", rules, "bruck: forced by TUTTI_COLL_ALGORITHMS"),
        (true, "", "", rules, "recursive_doubling: rule 1 of TUTTI_COLL_RULES (any ranks, up to 8 bytes)"),
        (true, "", "", "", "shared: offered by shared memory"),
        (false, "", "", "", "bruck: default rule"),
        (false, "allgather=shared", "", "", "shared: forced"),
    ] {
        let outcome = outcome(shape, warm, info, setting, rules);
        assert!(outcome.starts_with(expected), "{outcome}");
    }
}

#[test]
fn teams_on_several_nodes_are_offered_the_hierarchy_where_it_keeps_rank_order() {
    for (spread, ordered, expected) in [
        (Spread::Blocks, true, "hierarchical: offered by the hierarchy of nodes"),
        (Spread::Scattered, false, "hierarchical: offered"),
        (Spread::Scattered, true, "recursive_doubling: default"),
    ] {
        let sample = Recipe { ordered, ..Recipe::new(Allreduce, 1, 6) }.sample(0).unwrap();
        assert!(outcome(Shape::new(sample.call(), 6, 0, spread), false, "", "", "").starts_with(expected));
    }
}

#[test]
fn a_forced_algorithm_that_cannot_apply_is_reported() {
    let three = shape(Recipe::new(Allgather, 1, 3), false);
    assert!(outcome(three, true, "allgather=recursive_doubling", "", "").ends_with("it needs a power of two of ranks"));
    assert!(outcome(three, true, "", "allgather=shared", "").contains("share memory"));
    assert!(outcome(three, true, "", "allgather=rung", "").contains("use one of bruck, recursive_doubling, ring"));
    assert!("allgather".parse::<Choices>().is_err() && "algather=ring".parse::<Choices>().is_err());
}

#[test]
fn the_default_rules_cover_every_call_and_keep_the_order_of_reductions() {
    for (_, index) in defaults::SHARED_MEMORY.iter().chain(defaults::MESSAGES) {
        assert!(!algorithm_at(*index).needs.contains(&Need::Commutative));
    }
    for (&collective, ranks) in Collective::ALL.iter().flat_map(|it| [1, 2, 7, 300].map(|ranks| (it, ranks))) {
        for (in_place, split, bytes) in
            [(false, None, 0), (true, None, 1 << 40), (false, None, 1 << 40), (false, Some(1), 0)]
        {
            let recipe = Recipe { in_place, split: split.filter(|_| ranks > 1), ..Recipe::new(collective, 1, ranks) };
            let mut shape = shape(recipe, false);
            shape.bytes = bytes;
            let is_defined = !(shape.two_groups && matches!(collective, Scan | Exscan | Neighbor));
            assert_eq!(fallback(&shape).is_ok(), is_defined, "{shape:?}");
        }
    }
}

#[test]
fn rules_read_as_people_save_them_and_mistakes_are_named() {
    let clean = "[[rule]]\ncollective = \"bcast\"\nalgorithm = \"knomial\"\nmin_ranks = 4\n";
    let rules: Rules = clean.parse().unwrap();
    assert_eq!(format!("\u{feff}\n{clean}\n").replace('\n', "\r\n").parse::<Rules>().unwrap(), rules);
    assert_eq!(rules.to_string(), clean);
    assert!(clean.replace("min_ranks", "minranks").parse::<Rules>().unwrap_err().to_string().contains("minranks"));
    assert!(clean.replace("bcast", "cast").parse::<Rules>().unwrap_err().to_string().contains("not a collective"));
    let wrong = outcome(shape(Recipe::new(Broadcast, 1, 4), true), true, "", "", &clean.replace("knomial", "x"));
    assert!(wrong.starts_with("rule 1 of TUTTI_COLL_RULES") && wrong.contains("no algorithm \"x\""), "{wrong}");
}

/// It has a say only on 11 ranks, so that other tests do not notice it.
struct Picky;

impl UserAlgorithm for Picky {
    fn judge(&self, shape: &Shape) -> Verdict {
        match (shape.ranks, shape.bytes) {
            (11, 8) => Verdict::Accept,
            (11, 16) => Verdict::Delegate("pairwise".into()),
            (11, 24) => Verdict::Delegate("picky".into()),
            _ => Verdict::Decline,
        }
    }

    fn round(&self, _: &mut Round<'_>) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_users_algorithm_may_accept_delegate_or_decline() {
    register(Alltoall, "picky", "", &[], Picky).unwrap();
    assert!(register(Alltoall, "Picky", "", &[], Picky).is_err() && register(Alltoall, "a=b", "", &[], Picky).is_err());
    let outcome = |count, info| outcome(shape(Recipe::new(Alltoall, count, 11), true), true, info, "", "");
    assert!(outcome(1, "").starts_with("picky: registered by the user"));
    assert!(outcome(2, "").starts_with("pairwise: registered") && outcome(2, "").contains("picky delegated"));
    assert!(outcome(3, "").contains("is not built in"));
    assert!(outcome(4, "").starts_with("shared: offered") && outcome(4, "").contains("picky declined"));
    assert!(outcome(4, "alltoall=picky").contains("declined this call"));
}
