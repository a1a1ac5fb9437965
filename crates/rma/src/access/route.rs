//! From a target to its memory, by the best route that reaches it.

use super::{Action, Mapped, Place, Target, Work, kernel, overflow};
use crate::shared::Control;
use crate::window::{Peer, Route};
use crate::{Flavor, Window};
use std::ops::Range;
use tutti_base::{Error, Result, error};
use tutti_engine::SharedAddress;

/// From this length on, the kernel's one copy is faster than an errand's two.
const WIDE_REGION: usize = 1 << 20;

impl Window {
    /// The short way, if the target is a row of a predefined type in mapped memory, and all is in order.
    #[inline(always)]
    pub(super) fn mapped(&self, target: Target<'_>) -> Option<Mapped<'_>> {
        let peer = self.peers.get(target.rank).filter(|peer| self.epochs.admit(peer))?;
        let (Route::Mapped(start), Some(control)) = (&peer.route, peer.control) else { return None };
        let element = target.datatype.as_predefined().filter(|element| element.size() == element.extent())?;
        let offset = usize::try_from(target.displacement).ok()?.checked_mul(peer.unit)?;
        let bytes = target.count.checked_mul(element.size())?;
        (offset.checked_add(bytes)? <= peer.size).then(|| Mapped {
            control,
            start: std::ptr::with_exposed_provenance_mut(start + offset),
            bytes,
        })
    }

    /// The general way.
    #[inline(never)]
    pub(super) fn perform(&self, work: &Work, target: Target<'_>) -> Result<()> {
        let peer = self.accessible(target.rank)?;
        let (bytes, room) = (work.action.reach(work.input.len(), work.output.len()), target.bytes()?);
        if bytes > room {
            return Err(overflow("origin", bytes, "target", room));
        }
        if bytes == 0 {
            return Ok(());
        }
        let (place, span) = self.locate(peer, target, bytes)?;
        let shift = match peer.route {
            Route::Mapped(start) => Some(start.wrapping_sub(peer.base)),
            _ if self.flavor() == Flavor::Dynamic => self.find_attached(peer, target, place, span)?,
            _ if target.rank == self.rank() => Some(0),
            _ => None,
        };
        // SAFETY: the place is exposed, as was checked above.
        unsafe {
            match (peer.control, shift, &peer.route) {
                (Some(control), Some(shift), _) => {
                    if work.action != Action::Copy {
                        // Earlier updates of it may have gone by message, along with memory that is not mapped.
                        peer.link.get().map_or(Ok(()), |link| link.flush())?;
                    }
                    self.apply_here(work, place, shift, control)
                }
                (Some(control), None, Route::Kernel(errands)) if !control.directory.has_device_memory() => {
                    let is_wide_copy = work.action == Action::Copy && place.mean_region() >= WIDE_REGION;
                    let errands = errands.as_ref().filter(|_| !is_wide_copy);
                    let done = errands.map_or(0, |errands| errands.offer(self.engine(), peer.process, work, place));
                    kernel::apply(self.engine(), peer.process, work, place, done, &control.guard)
                }
                _ => self.link(target.rank).issue(work, place, self.epochs.lock_is_deferred(peer)),
            }
        }
    }

    /// The first `bytes` of the target, and the addresses that all of it spans.
    fn locate<'a>(&self, peer: &Peer, target: Target<'a>, bytes: usize) -> Result<(Place<'a>, Range<usize>)> {
        let Target { rank, displacement, count, datatype } = target;
        let (lowest, length) = datatype.span(count)?;
        let offset = i128::from(displacement) * peer.unit as i128;
        let (first, end) = (offset + lowest as i128, offset + lowest as i128 + length as i128);
        let size = if self.flavor() == Flavor::Dynamic { isize::MAX as usize } else { peer.size };
        if first < 0 || end > size as i128 {
            return Err(match self.flavor() {
                Flavor::Dynamic => unattached(target),
                _ => error!(
                    RmaRange,
                    "target_disp: the target spans bytes {first} to {end} of rank {rank}'s window, which has {size}; \
                     check the displacement, its unit and the count"
                ),
            });
        }
        let (address, layout) = (peer.base.wrapping_add(offset as usize), datatype.layout());
        let place = match layout.contiguous_start(bytes) {
            Some(start) => Place { address: address.wrapping_add_signed(start), bytes, layout: None },
            None => Place { address, bytes, layout: Some(layout) },
        };
        Ok((place, peer.base + first as usize..peer.base + end as usize))
    }

    /// Checks a place in a neighbour's dynamic window. If it is mapped, gives how much further on it lies here.
    fn find_attached(&self, peer: &Peer, target: Target, place: Place, span: Range<usize>) -> Result<Option<usize>> {
        let (engine, Some(control)) = (self.engine(), peer.control) else { return Ok(None) };
        let region = control.directory.find(engine, peer.process, span.start, span.len())?;
        if region.is_none() && !control.directory.covers(engine, peer.process, place)? {
            return Err(unattached(target));
        }
        if target.rank == self.rank() {
            return Ok(Some(0));
        }
        let shared = region
            .and_then(|region| SharedAddress::from_bits(region.shared?.to_bits() + (span.start - region.start) as u64));
        let start = shared.map(|shared| engine.resolve(peer.process, shared, span.len())).transpose()?;
        Ok(start.map(|start| start.expose_provenance().wrapping_sub(span.start)))
    }

    /// # Safety
    /// The place must be exposed, and lie `shift` bytes further on in this process.
    unsafe fn apply_here(&self, work: &Work, place: Place<'_>, shift: usize, control: &Control) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            let memory = place.buffer(shift)?;
            if let Some(start) = memory.contiguous().filter(|_| work.action != Action::Copy)
                && (Mapped { control, start, bytes: place.bytes }).try_update(
                    work.action,
                    &work.input,
                    &work.output,
                    self.control(),
                )
            {
                return Ok(());
            }
            let counters = self.controls().map(|control| &*control.unguarded);
            work.apply_guarded(&memory, &control.guard, counters)
        }
    }
}

#[cold]
fn unattached(Target { rank, displacement, .. }: Target<'_>) -> Error {
    error!(
        RmaRange,
        "target_disp: the target at {displacement:#x} is not all attached on rank {rank}; call MPI_Win_attach there first"
    )
}
