//! Queue depths and running totals.

use crate::{Context, Engine};

macro_rules! measures {
    ($($variant:ident $name:literal $description:literal)*) => {
        /// A number that describes this process's traffic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Measure {
            $(#[doc = $description] $variant,)*
        }

        impl Measure {
            /// Every measure, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name for tools.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it counts.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }
        }
    };
}

measures! {
    PostedReceives "posted_receives" "Receives that wait for a message."
    UnexpectedMessages "unexpected_messages" "Messages that were taken in and wait for a receive."
    UnexpectedBytes "unexpected_bytes" "Bytes that are held for unexpected messages."
    OpenRequests "open_requests" "Operations under way, or complete and not yet waited for."
    UnexpectedArrivals "unexpected_arrivals" "Messages that came before their receive."
    PipelinedBytes "pipelined_bytes" "Bytes received of medium messages, which leave in pieces before they are matched."
    RendezvousBytes "rendezvous_bytes" "Bytes received of long or synchronous messages through two copies."
    WrittenBytes "written_bytes" "Bytes received that the sender wrote straight into the receive buffer."
    PulledBytes "pulled_bytes" "Bytes received that were read straight from the send buffer."
}

impl Measure {
    /// Whether it only ever grows, and is not the length of a queue.
    pub const fn is_total(self) -> bool {
        self as usize >= Self::UnexpectedArrivals as usize
    }
}

/// One lane's share of the measures that are totals.
#[derive(Default)]
pub(crate) struct Totals([u64; Measure::ALL.len()]);

impl Totals {
    #[inline(always)]
    pub(crate) fn add(&mut self, measure: Measure, amount: usize) {
        self.0[measure as usize] += amount as u64;
    }

    pub(crate) fn get(&self, measure: Measure) -> u64 {
        self.0[measure as usize]
    }
}

impl Engine {
    /// The present value of `measure`.
    pub fn measure(&self, measure: Measure) -> u64 {
        (0..Context::LANES).map(|lane| self.enter(lane).protocol.measure(measure)).sum()
    }
}
