//! What a reduction computes, apart from any datatype.

use crate::Datatype;
use std::fmt;
use std::sync::Arc;

macro_rules! operators {
    ($($variant:ident $name:literal)*) => {
        /// A predefined operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Operator {
            $(#[doc = concat!("`", $name, "`.")] $variant,)*
        }

        impl Operator {
            /// Every operator, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in C.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

operators! {
    Max "MPI_MAX"
    Min "MPI_MIN"
    Sum "MPI_SUM"
    Product "MPI_PROD"
    LogicalAnd "MPI_LAND"
    BitAnd "MPI_BAND"
    LogicalOr "MPI_LOR"
    BitOr "MPI_BOR"
    LogicalXor "MPI_LXOR"
    BitXor "MPI_BXOR"
    MinLocation "MPI_MINLOC"
    MaxLocation "MPI_MAXLOC"
    Replace "MPI_REPLACE"
    NoOp "MPI_NO_OP"
}

impl Operator {
    /// Whether the operands may be swapped.
    #[inline]
    pub fn is_commutative(self) -> bool {
        !matches!(self, Self::Replace | Self::NoOp)
    }
}

/// A user's operation: `function(input, inout, count, datatype)` sets `inout[i] = input[i] ∘ inout[i]`,
/// on arrays laid out as the datatype says.
pub type UserFunction = dyn Fn(*const u8, *mut u8, usize, &Datatype) + Send + Sync;

/// A predefined operation or a user's. Clones are cheap.
#[derive(Clone)]
pub enum Operation {
    /// One of the standard's.
    Predefined(Operator),
    /// One from `MPI_Op_create`.
    User {
        /// What it computes.
        function: Arc<UserFunction>,
        /// Whether the operands may be swapped.
        commutative: bool,
    },
}

impl Operation {
    /// A user's operation: see [`UserFunction`].
    pub fn user(
        commutative: bool,
        function: impl Fn(*const u8, *mut u8, usize, &Datatype) + Send + Sync + 'static,
    ) -> Self {
        Self::User { function: Arc::new(function), commutative }
    }

    /// Whether the operands may be swapped.
    #[inline]
    pub fn is_commutative(&self) -> bool {
        match self {
            Self::Predefined(operator) => operator.is_commutative(),
            Self::User { commutative, .. } => *commutative,
        }
    }
}

impl From<Operator> for Operation {
    #[inline]
    fn from(operator: Operator) -> Self {
        Self::Predefined(operator)
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Predefined(operator) => operator.name(),
            Self::User { .. } => "a user's operation",
        })
    }
}
