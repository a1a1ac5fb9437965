//! Work on a neighbour's private memory through the kernel, which needs nothing from the neighbour.

use super::Place;
use super::work::{Action, LONGEST_TURN, Work, buffer_over};
use crate::shared::Guard;
use tutti_base::Result;
use tutti_engine::{Engine, Process};

/// Does `work` on `place` of `owner`, from byte `done` on; an update under `guard`, which must be required.
///
/// # Safety
/// `owner` must have exposed the place.
pub(super) unsafe fn apply(
    engine: &Engine,
    owner: Process,
    work: &Work,
    place: Place<'_>,
    done: usize,
    guard: &Guard,
) -> Result<()> {
    if done == place.bytes {
        return Ok(());
    }
    let is_copy = work.action == Action::Copy;
    let origin = if work.reads() { &work.output } else { &work.input };
    if let Some(start) = origin.contiguous().filter(|_| is_copy) {
        let (regions, start) = (place.regions(done, place.bytes - done), start.wrapping_add(done));
        // SAFETY: the origin has as many bytes as the place.
        return unsafe {
            if work.reads() {
                engine.gather_remote(owner, regions, start)
            } else {
                engine.scatter_remote(owner, regions, start)
            }
        };
    }
    let mut stage = vec![0; place.bytes.min(LONGEST_TURN)];
    for range in work.action.cut(done..place.bytes, LONGEST_TURN) {
        let (piece, stage) = (work.piece(&range), &mut stage[..range.len()]);
        let _turn = (!is_copy).then(|| guard.take([]));
        // SAFETY: the stage has as many bytes as the range, and outlives the buffer over it.
        unsafe {
            if piece.reads() {
                engine.gather_remote(owner, place.regions(range.start, range.len()), stage.as_mut_ptr())?;
            }
            piece.apply(&buffer_over(stage))?;
            let changed = piece.input.len().min(range.len());
            engine.scatter_remote(owner, place.regions(range.start, changed), stage.as_ptr())?;
        }
    }
    Ok(())
}
