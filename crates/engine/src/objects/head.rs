//! The head of an object's message: a preamble, the user's header, and perhaps the content.

use crate::Context;
use tutti_base::{Error, Result, ensure, error};

/// The most bytes in a user's header.
pub const LONGEST_HEADER: usize = 1024;
/// The most bytes in a head that holds the content too. It is well within one frame.
pub(super) const LONGEST_HEAD: usize = 8 << 10;
/// Two words: the [`Route`] beside the header's length, and the channel.
const PREAMBLE: usize = 16;

/// How the content travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// After the header.
    Within,
    /// As the message's body, unless the receiver wants pieces.
    Body,
    /// Only as pieces.
    Pieces,
    /// Not at all. In place of the header is the reason.
    Failed,
}

/// A head as it was received.
pub(super) struct Parts<'a> {
    pub route: Route,
    pub channel: Context,
    pub header: &'a [u8],
    pub content: &'a [u8],
}

/// A head to which the header is still to be appended.
pub(super) fn begin() -> Vec<u8> {
    let mut head = Vec::with_capacity(256);
    head.resize(PREAMBLE, 0);
    head
}

/// Fills in the preamble, once the header has been appended.
pub(super) fn seal(head: &mut [u8], route: Route, channel: Context) -> Result<()> {
    let length = head.len() - PREAMBLE;
    ensure!(
        length <= LONGEST_HEADER,
        Count,
        "the object's header has {length} bytes, and the limit is {LONGEST_HEADER}; move the rest into its content"
    );
    let words = [route as u64 | (length as u64) << 8, channel.to_bits()];
    head[..PREAMBLE].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    Ok(())
}

/// The head that tells a receiver of `error`.
pub(super) fn failure(error: &Error) -> Result<Vec<u8>> {
    let (mut head, reason) = (begin(), error.to_string());
    head.extend(&reason.as_bytes()[..reason.floor_char_boundary(LONGEST_HEADER)]);
    seal(&mut head, Route::Failed, Context::from_bits(0)).map(|()| head)
}

impl<'a> Parts<'a> {
    pub(super) fn of(head: &'a [u8]) -> Result<Self> {
        let parse = || {
            let (first, rest) = head.split_first_chunk()?;
            let (channel, rest) = rest.split_first_chunk()?;
            let route = *[Route::Within, Route::Body, Route::Pieces, Route::Failed].get(usize::from(first[0]))?;
            let (header, content) = rest.split_at_checked((u64::from_le_bytes(*first) >> 8) as usize)?;
            let channel = Context::from_bits(u64::from_le_bytes(*channel));
            (header.len() <= LONGEST_HEADER).then_some(Self { route, channel, header, content })
        };
        match parse().ok_or_else(|| error!(Intern, "an object's head is garbled"))? {
            Self { route: Route::Failed, header, .. } => {
                Err(error!(Other, "the sender's data interface failed: {}", String::from_utf8_lossy(header)))
            }
            parts => Ok(parts),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_comes_apart_as_it_was_made() {
        let mut head = begin();
        head.extend(b"shape");
        seal(&mut head, Route::Within, Context::from_bits(77)).unwrap();
        head.extend(b"content");
        let parts = Parts::of(&head).unwrap();
        assert!(parts.route == Route::Within && parts.channel.to_bits() == 77);
        assert_eq!((parts.header, parts.content), (&b"shape"[..], &b"content"[..]));
        assert!(Parts::of(&head[..PREAMBLE + 2]).is_err());
    }

    #[test]
    fn a_long_reason_is_cut_between_characters() {
        let head = failure(&error!(Other, "x{}", "é".repeat(LONGEST_HEADER))).unwrap();
        assert!(Parts::of(&head).is_err_and(|error| error.to_string().ends_with('é')));
    }
}
