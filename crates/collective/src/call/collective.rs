//! The kinds of collective.

macro_rules! collectives {
    ($($variant:ident $name:literal $what:literal)*) => {
        /// A kind of collective, whatever its form. Each has algorithms of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Collective {
            $(#[doc = $what] $variant,)*
        }

        impl Collective {
            /// Every kind, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in settings and rules.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

collectives! {
    Barrier "barrier" "`MPI_Barrier`."
    Broadcast "bcast" "`MPI_Bcast`."
    Gather "gather" "`MPI_Gather`."
    Gatherv "gatherv" "`MPI_Gatherv` and `MPIX_Gatherw`."
    Scatter "scatter" "`MPI_Scatter`."
    Scatterv "scatterv" "`MPI_Scatterv` and `MPIX_Scatterw`."
    Allgather "allgather" "`MPI_Allgather`."
    Allgatherv "allgatherv" "`MPI_Allgatherv` and `MPIX_Allgatherw`."
    Alltoall "alltoall" "`MPI_Alltoall`."
    Alltoallv "alltoallv" "`MPI_Alltoallv` and `MPI_Alltoallw`."
    Reduce "reduce" "`MPI_Reduce`."
    Allreduce "allreduce" "`MPI_Allreduce`."
    ReduceScatter "reduce_scatter" "`MPI_Reduce_scatter` and `MPI_Reduce_scatter_block`."
    Scan "scan" "`MPI_Scan`."
    Exscan "exscan" "`MPI_Exscan`."
    Neighbor "neighbor" "Every `MPI_Neighbor_` collective."
}

impl Collective {
    /// Whether only the two ends of a block know its length, so that no choice may depend on it.
    #[inline]
    pub const fn has_private_lengths(self) -> bool {
        matches!(self, Self::Gatherv | Self::Scatterv | Self::Alltoallv | Self::Neighbor)
    }

    /// Whether it applies an operation.
    pub const fn reduces(self) -> bool {
        matches!(self, Self::Reduce | Self::Allreduce | Self::ReduceScatter | Self::Scan | Self::Exscan)
    }
}

impl std::str::FromStr for Collective {
    type Err = tutti_base::Error;

    fn from_str(name: &str) -> tutti_base::Result<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            tutti_base::error!(Arg, "{name:?} is not a collective; use one of {}", names.join(", "))
        })
    }
}
