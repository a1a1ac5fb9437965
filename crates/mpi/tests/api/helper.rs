//! A test on several ranks fails when it should, and a rank that fails leaves none waiting.

use std::time::Duration;
use tutti::testing::{on_ranks, on_ranks_within};
use tutti::{commutative, ensure};

#[test]
#[should_panic(expected = "on 3 ranks: rank 2 failed (exit status: 101)")]
fn a_panic_fails_the_test() {
    on_ranks(1..=3, |world| {
        assert_ne!(world.rank(), 2);
        world.barrier()
    });
}

#[test]
#[should_panic(expected = "on 2 ranks: rank 1 failed (exit status: 1)")]
fn an_error_in_a_later_call_fails_the_test() {
    on_ranks([2], |world| world.barrier());
    on_ranks([2], |world| {
        ensure!(world.rank() == 0, Other, "as planned");
        world.barrier()
    });
}

#[test]
#[should_panic(expected = "did not end within")]
fn a_deadlock_fails_the_test() {
    on_ranks_within(Duration::from_millis(200), [2], |world| world.receive_value::<u8>(0, 0).map(drop));
}

#[test]
#[should_panic(expected = "aborted the job with code 101")]
fn a_panic_in_an_operator_ends_the_job() {
    on_ranks([2], |world| world.all_reduce(0, commutative(|_: u8, _| panic!("as planned"))).map(drop));
}

#[test]
#[should_panic(expected = "rank 0 aborted the job with code 101")]
fn a_panic_cannot_free_a_buffer_in_flight() {
    on_ranks([2], |world| match world.rank() {
        0 => world.scope(|world| world.all_reduce_in_place(vec![0], tutti::Sum).map(|_| panic!("as planned"))),
        _ => world.receive_value::<u8>(0, 0).map(drop),
    });
}
