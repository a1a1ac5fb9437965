use super::*;

/// Two sockets that take the cores in turns; core `c` has the threads `c` and `c + 4`.
fn siblings(processor: usize, unit: Unit) -> Option<Processors> {
    let period = match unit {
        Unit::Thread => 8,
        Unit::Core => 4,
        Unit::Numa | Unit::Socket => 2,
        Unit::Cache => return None,
    };
    Some((processor % period..8).step_by(period).collect())
}

fn placed(policy: Policy, ranks: usize, allowed: &[usize], busy: &[usize]) -> Vec<Processors> {
    let claim = |unit: &[usize]| !unit.iter().any(|processor| busy.contains(processor));
    place(policy, ranks, allowed, |unit| topology::units(allowed, unit, siblings), claim)
}

const ALL: &[usize] = &[0, 1, 2, 3, 4, 5, 6, 7];

#[test]
fn shares_are_whole_neighbouring_cores_and_leave_none_idle() {
    assert_eq!(placed(Policy::Auto, 2, ALL, &[]), [[0, 4, 2, 6], [1, 5, 3, 7]]);
    assert_eq!(placed(Policy::Auto, 3, ALL, &[]), [&[0, 4, 2, 6][..], &[1, 5], &[3, 7]]);
    assert_eq!(placed(Policy::Auto, 8, ALL, &[]).concat(), [0, 4, 2, 6, 1, 5, 3, 7]);
    assert_eq!(placed(Policy::Auto, 2, &[1, 2, 5], &[]), [&[1, 5][..], &[2]]);
}

#[test]
fn a_lone_rank_a_crowd_and_a_second_job_are_not_bound() {
    for (ranks, busy) in [(1, &[][..]), (9, &[]), (2, &[6])] {
        assert!(placed(Policy::Auto, ranks, ALL, busy).is_empty());
    }
}

#[test]
fn binding_to_cores_takes_free_ones_first() {
    assert_eq!(placed(Policy::To(Unit::Core), 2, ALL, &[0, 4]), [[2, 6], [1, 5]]);
    assert_eq!(placed(Policy::To(Unit::Core), 3, &[0, 1], &[0]), [[1], [0], [1]]);
}

#[test]
fn larger_units_take_ranks_in_blocks() {
    let (even, odd) = ([0, 2, 4, 6], [1, 3, 5, 7]);
    assert_eq!(placed(Policy::To(Unit::Socket), 4, ALL, &[]), [even, even, odd, odd]);
    assert_eq!(placed(Policy::To(Unit::Cache), 2, ALL, &[]), [even, odd]);
}

#[test]
fn a_claim_lasts_as_long_as_its_holder() {
    let processor = CpuSet::MAX_CPU + std::process::id() as usize;
    let first = claim(processor);
    assert!(first.is_some() && claim(processor).is_none());
    drop(first);
    assert!(claim(processor).is_some());
}
