//! The individual and the shared pointer, in etypes.

use super::File;
use crate::agreement::once;
use crate::{View, lock};
use tutti_base::Result;

/// What a seek counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whence {
    /// The start of the view.
    Start,
    /// The pointer.
    Current,
    /// The end of the file.
    End,
}

impl File {
    /// The position in the stream that a seek from `current` leads to.
    fn target(&self, view: &View, current: usize, offset: i64, whence: Whence) -> Result<usize> {
        let origin = match whence {
            Whence::Start => 0,
            Whence::Current => (current / view.unit()) as i64,
            Whence::End => view.end_of(self.size()?),
        };
        view.position_of(origin.saturating_add(offset))
    }

    /// Moves this rank's own pointer.
    pub fn seek(&self, offset: i64, whence: Whence) -> Result<()> {
        self.mode.allow_random_access()?;
        let mut state = lock(&self.state);
        state.position = self.target(&state.view, state.position, offset, whence)?;
        Ok(())
    }

    /// This rank's own pointer.
    pub fn position(&self) -> Result<i64> {
        self.mode.allow_random_access()?;
        let state = lock(&self.state);
        Ok((state.position / state.view.unit()) as i64)
    }

    /// Collective: moves the shared pointer.
    pub fn seek_shared(&self, offset: i64, whence: Whence) -> Result<()> {
        let same = ("offset or whence", (offset as u64) << 2 | whence as u64);
        once(self.team(), self.mode.allow_random_access(), same, |()| {
            let target =
                self.target(&self.view(), self.shared.update(|position| position)? as usize, offset, whence)?;
            self.shared.update(|_| target as u64).map(drop)
        })
    }

    /// The shared pointer.
    pub fn shared_position(&self) -> Result<i64> {
        Ok((self.shared.update(|position| position)? / self.view().unit() as u64) as i64)
    }

    /// The byte of the file at which etype number `offset` of the view starts.
    pub fn byte_offset(&self, offset: i64) -> Result<i64> {
        let view = self.view();
        Ok(view.place_of(view.position_of(offset)?)? as i64)
    }
}
