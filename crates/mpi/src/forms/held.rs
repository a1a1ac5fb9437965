//! Owning buffers while the engine uses them.

use crate::unwinding::discard;
use std::mem::{ManuallyDrop, MaybeUninit};
use tutti_engine::{Context, Engine, Request};

/// Buffers that may be in flight. Moving a `&mut` or a `Box` would assert that nothing else points to its target;
/// moving this asserts nothing.
pub struct Held<B>(MaybeUninit<B>);

impl<B> Held<B> {
    #[inline(always)]
    pub fn new(buffers: B) -> Self {
        Self(MaybeUninit::new(buffers))
    }

    /// The buffers, before they are in flight.
    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut B {
        // SAFETY: it is always initialised.
        unsafe { self.0.assume_init_mut() }
    }

    /// The buffers, once they are no longer in flight.
    #[inline(always)]
    pub fn into_inner(self) -> B {
        // SAFETY: it is always initialised, and is not dropped here too.
        unsafe { ManuallyDrop::new(self).0.assume_init_read() }
    }

    /// What must still be dropped of it, if anything.
    ///
    /// # Safety
    /// The result must be dropped, if ever, while `B` is valid, and on this thread unless `B` is `Send`.
    pub unsafe fn into_leftover(self) -> Option<Leftover> {
        let boxed: Box<dyn Anything + '_> = std::mem::needs_drop::<B>().then(|| Box::new(self))?;
        // SAFETY: only the lifetime changes, for which the caller vouches.
        Some(Leftover { _buffers: unsafe { std::mem::transmute::<Box<dyn Anything + '_>, Box<dyn Anything>>(boxed) } })
    }
}

impl<B> Drop for Held<B> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it is always initialised.
        unsafe { self.0.assume_init_drop() }
    }
}

trait Anything {}

impl<T> Anything for T {}

/// Buffers of any type, with nothing left to do but to be dropped.
pub struct Leftover {
    _buffers: Box<dyn Anything>,
}

// SAFETY: its maker vouches for the thread that drops it.
unsafe impl Send for Leftover {}

/// Lets `request` finish unobserved, and then drops `buffers`.
///
/// # Safety
/// `B` must be `Send` and `'static`.
#[cold]
pub unsafe fn keep_until_complete<B>(engine: &'static Engine, request: Request, buffers: Held<B>) {
    if engine.take(request).is_some() {
        return;
    }
    // SAFETY: as the caller promises. If the future cannot start, the buffers leak, and are not freed in flight.
    let leftover = ManuallyDrop::new(unsafe { buffers.into_leftover() });
    let finish = async move {
        _ = engine.completion(request).await;
        discard(ManuallyDrop::into_inner(leftover));
        Ok(())
    };
    _ = engine.spawn(Context::from_bits(request.lane() as u64), finish).and_then(|keeper| engine.abandon(keeper));
}
