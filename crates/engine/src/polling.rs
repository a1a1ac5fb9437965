//! Futures with no waker: whoever makes progress polls them all again.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// The output of `future`, if one poll brings it to its end.
#[inline(always)]
pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Option<F::Output> {
    match future.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// Waits, in a future that the engine polls, until `attempt` gives something.
#[inline(always)]
pub fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> impl Future<Output = T> {
    std::future::poll_fn(move |_| attempt().map_or(Poll::Pending, Poll::Ready))
}
