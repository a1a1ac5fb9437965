//! Both queues against plain lists, searched from the front.

use super::{Key, Posted, Unexpected};
use crate::{Context, Envelope, Pattern};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
enum Step {
    Arrive(Envelope),
    Post(Pattern),
    Probe(Pattern),
    Cancel(prop::sample::Index),
}

fn step() -> impl Strategy<Value = Step> {
    let context = || (0..2_u64).prop_map(Context::from_bits);
    let envelope = (context(), 0..3, 0..8).prop_map(|(context, source, tag)| Envelope { context, source, tag });
    let pattern = || {
        (context(), prop::option::weighted(0.9, 0..3), prop::option::weighted(0.9, 0..8))
            .prop_map(|(context, source, tag)| Pattern { context, source, tag })
    };
    prop_oneof![
        10 => envelope.prop_map(Step::Arrive),
        10 => pattern().prop_map(Step::Post),
        2 => pattern().prop_map(Step::Probe),
        1 => any::<prop::sample::Index>().prop_map(Step::Cancel),
    ]
}

fn takes(pattern: &Pattern, envelope: &Envelope) -> bool {
    pattern.context == envelope.context
        && pattern.source.is_none_or(|source| source == envelope.source)
        && pattern.tag.is_none_or(|tag| tag == envelope.tag)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_queues_match_like_lists(steps in prop::collection::vec(step(), 0..600)) {
        let (mut posted, mut unexpected) = (Posted::default(), Unexpected::default());
        let (mut receives, mut messages) = (Vec::<(Pattern, u32)>::new(), Vec::<(Envelope, u32)>::new());
        for (step, id) in steps.into_iter().zip(0..) {
            match step {
                Step::Arrive(envelope) => {
                    let wanted = receives.iter().position(|(pattern, _)| takes(pattern, &envelope));
                    prop_assert_eq!(posted.take(envelope.into()), wanted.map(|at| receives.remove(at).1));
                    if wanted.is_none() {
                        unexpected.push(envelope.into(), id);
                        messages.push((envelope, id));
                    }
                }
                Step::Post(pattern) => {
                    let wanted = messages.iter().position(|(envelope, _)| takes(&pattern, envelope));
                    prop_assert_eq!(unexpected.take(pattern.into()), wanted.map(|at| messages.remove(at).1));
                    if wanted.is_none() {
                        posted.push(pattern.into(), id);
                        receives.push((pattern, id));
                    }
                }
                Step::Probe(pattern) => {
                    let wanted = messages.iter().find(|(envelope, _)| takes(&pattern, envelope));
                    prop_assert_eq!(unexpected.peek(pattern.into()), wanted.map(|(_, id)| id));
                }
                Step::Cancel(index) => {
                    if !receives.is_empty() {
                        let (pattern, id) = receives.remove(index.index(receives.len()));
                        prop_assert!(posted.withdraw(Key::from(pattern), id) && !posted.withdraw(pattern.into(), id));
                    }
                    if !messages.is_empty() {
                        let (_, id) = messages.remove(index.index(messages.len()));
                        prop_assert_eq!(unexpected.withdraw(|&other| other == id), Some(id));
                    }
                }
            }
            prop_assert_eq!((posted.is_empty(), unexpected.is_empty()), (receives.is_empty(), messages.is_empty()));
        }
    }
}
