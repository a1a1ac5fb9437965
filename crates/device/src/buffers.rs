//! What a `Buffer` does when its memory is on a device.

use crate::memory::Allocation;
use crate::relay::Stream;
use crate::{Formula, Relay, Work, presence};
use tutti_base::Result;
use tutti_datatype::device::{Device, Place};
use tutti_datatype::{Buffer, Reduction};

pub struct Cuda;

/// Calls `work` with the stream that `buffer` is a part of, and where it starts in that.
fn with_stream(buffer: &Buffer, work: impl FnOnce(&mut Stream, usize) -> Result<()>) -> Result<()> {
    match buffer.device_place() {
        Some(Place::Relayed { relay, skip }) => {
            // SAFETY: whoever had the relay make this buffer keeps it alive.
            unsafe { &*relay.cast::<Relay>() }.with_stream(|stream| work(stream, skip))
        }
        _ => work(&mut Stream::of(buffer)?, 0),
    }
}

fn is_relayed(buffer: &Buffer) -> bool {
    matches!(buffer.device_place(), Some(Place::Relayed { .. }))
}

impl Device for Cuda {
    fn holds(&self, address: *const u8) -> bool {
        let Some(driver) = presence::driver() else { return false };
        Allocation::at(driver, address as u64).inspect(|it| it.make_copies_synchronous(driver)).is_some()
    }

    unsafe fn pack(&self, buffer: &Buffer, to: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        with_stream(buffer, |stream, skip| unsafe { stream.read(skip, to, buffer.len()) })
    }

    unsafe fn unpack(&self, buffer: &Buffer, from: *const u8) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        with_stream(buffer, |stream, skip| unsafe { stream.write(skip, from, buffer.len()) })
    }

    fn copy(&self, from: &Buffer, to: &Buffer) -> Result<bool> {
        if is_relayed(from) || is_relayed(to) {
            return Ok(false);
        }
        let (mut work, target) = Work::on(to)?;
        let Some(source) = work.view(from)? else { return Ok(false) };
        work.copy(&source, &target)?;
        work.wait().map(|()| true)
    }

    fn reduce(&self, reduction: &Reduction, input: &Buffer, inout: &Buffer) -> Result<bool> {
        let Some(formula) = Formula::of(reduction) else { return Ok(false) };
        let (mut work, right) = Work::on(inout)?;
        let Some(left) = work.view(input)? else { return Ok(false) };
        let step = Work::REDUCTION_PIECE / reduction.unit() * reduction.unit();
        for at in (0..input.len()).step_by(step) {
            let [left, right] = [left, right].map(|view| view.slice(at, step.min(input.len() - at)));
            let result = work.combine(formula, &left, &right, Some(&right))?;
            work.copy(&result, &right)?;
            work.wait()?;
        }
        Ok(true)
    }
}
