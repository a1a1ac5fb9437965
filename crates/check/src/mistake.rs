//! The kinds of finding.

use serde::{Deserialize, Serialize};

macro_rules! mistakes {
    ($($variant:ident $headline:literal $cure:literal;)*) => {
        /// A kind of finding. A report lists them in this order, so that causes come before their effects.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Mistake {
            $(#[doc = $headline] $variant,)*
        }

        impl Mistake {
            /// What is wrong, and what to do about it.
            pub(crate) fn words(self) -> (&'static str, &'static str) {
                match self { $(Self::$variant => ($headline, $cure),)* }
            }
        }
    };
}

mistakes! {
    Order "ranks make different collective calls"
        "make the same collective calls, in the same order, on every rank";
    Root "the ranks of a collective name different roots"
        "name the same root on every rank";
    Operation "the ranks of a reduction give different operations"
        "give the same operation on every rank";
    Size "the ranks of a collective disagree about the amount of data"
        "receive exactly as much as the other rank sends";
    Absence "some ranks never make a collective call"
        "make the call on every rank, even one that has no data";
    Types "data are sent as one type and received as another"
        "use the same sequence of basic types on both sides";
    Truncation "a message is longer than its receive"
        "give a larger count, or ask MPI_Probe for the length";
    ReceivesOverlap "two receives write to the same memory"
        "complete the first before the second starts, or give each its own buffer";
    SendOverlapsReceive "a receive writes to memory that a send reads"
        "complete the one before the other starts, or use separate buffers";
    Aliasing "one call's send and receive buffers overlap"
        "use separate buffers, or else MPI_IN_PLACE or MPI_Sendrecv_replace";
    SelfOverlap "a receive buffer overlaps itself"
        "choose a datatype and displacements that name each byte only once";
    BufferChanged "a send buffer was changed in flight"
        "leave the buffer alone until a wait or a test has completed the request";
    BufferFreed "a send buffer was freed in flight"
        "keep the buffer until a wait or a test has completed the request";
    NeverReceived "a message is never received"
        "receive it before MPI_Finalize; check its destination, tag and communicator";
    NeverCompleted "a request is never completed"
        "complete it with a wait or a test, or give it up with MPI_Request_free";
    NeedsBuffering "this would deadlock if sends were not buffered"
        "post the receive first, or use MPI_Sendrecv or MPI_Isend";
    NeedsEarlyReturn "this would deadlock if collectives waited for all ranks"
        "make these calls in the same order on every rank, or use nonblocking ones";
    LooseTypes "data are sent and received as types that only happen to be stored alike"
        "use the same basic types on both sides; MPI_BYTE matches only MPI_BYTE";
    Leak "a handle is never freed"
        "free it before MPI_Finalize";
}

impl Mistake {
    /// Whether it can give a wrong result or a hang. The others are warnings.
    pub fn is_error(self) -> bool {
        self < Self::LooseTypes
    }
}
