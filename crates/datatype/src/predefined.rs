//! The predefined datatypes of both C ABIs, on 64-bit Linux with gfortran's default kinds.

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// A two's complement integer of this many bytes.
    Signed(u8),
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    /// IEEE binary16.
    Half,
    /// bfloat16.
    Brain,
    /// IEEE binary32.
    Single,
    /// IEEE binary64.
    Double,
    /// The x87's 80 bits, padded to 16 bytes.
    Extended,
    /// IEEE binary128.
    Quad,
}

impl Scalar {
    /// Its bytes in memory.
    pub const fn size(self) -> usize {
        match self {
            Self::Signed(bytes) | Self::Unsigned(bytes) => bytes as usize,
            Self::Half | Self::Brain => 2,
            Self::Single => 4,
            Self::Double => 8,
            Self::Extended | Self::Quad => 16,
        }
    }
}

const LONG_DOUBLE: Scalar = if cfg!(target_arch = "x86_64") { Scalar::Extended } else { Scalar::Quad };

/// The group that decides which reductions apply to a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Integers of any language. As in MPICH, `MPI_CHAR` and `MPI_CHARACTER` count too.
    Integer,
    /// Floating point.
    Real,
    /// Two floating-point numbers that make one basic element.
    Complex,
    /// Truth values.
    Logical,
    /// `MPI_BYTE`.
    Byte,
    /// A value and an index, laid out as a C struct: two basic elements.
    Pair(Predefined, Predefined),
    /// Nothing to compute with.
    Opaque,
}

macro_rules! predefined {
    ($($variant:ident $name:literal $family:expr, $scalar:expr, $external:literal;)*) => {
        /// A datatype that has a name in `mpi.h`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Predefined {
            $(#[doc = concat!("`", $name, "`.")] $variant,)*
        }

        impl Predefined {
            /// Every type, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in C.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Its group for reductions.
            #[inline]
            pub const fn family(self) -> Family {
                use Family::*;
                match self { $(Self::$variant => $family,)* }
            }

            /// How it is stored: each half of a complex number, or the value of a pair.
            #[inline]
            pub const fn scalar(self) -> Scalar {
                use Scalar::*;
                match self { $(Self::$variant => $scalar,)* }
            }

            /// Its bytes in the external32 representation.
            pub const fn external_size(self) -> usize {
                match self { $(Self::$variant => $external,)* }
            }
        }
    };
}

predefined! {
    Char "MPI_CHAR" Integer, Signed(1), 1;
    SignedChar "MPI_SIGNED_CHAR" Integer, Signed(1), 1;
    UnsignedChar "MPI_UNSIGNED_CHAR" Integer, Unsigned(1), 1;
    Short "MPI_SHORT" Integer, Signed(2), 2;
    UnsignedShort "MPI_UNSIGNED_SHORT" Integer, Unsigned(2), 2;
    Int "MPI_INT" Integer, Signed(4), 4;
    Unsigned "MPI_UNSIGNED" Integer, Unsigned(4), 4;
    Long "MPI_LONG" Integer, Signed(8), 4;
    UnsignedLong "MPI_UNSIGNED_LONG" Integer, Unsigned(8), 4;
    LongLong "MPI_LONG_LONG_INT" Integer, Signed(8), 8;
    UnsignedLongLong "MPI_UNSIGNED_LONG_LONG" Integer, Unsigned(8), 8;
    Int8 "MPI_INT8_T" Integer, Signed(1), 1;
    Int16 "MPI_INT16_T" Integer, Signed(2), 2;
    Int32 "MPI_INT32_T" Integer, Signed(4), 4;
    Int64 "MPI_INT64_T" Integer, Signed(8), 8;
    Uint8 "MPI_UINT8_T" Integer, Unsigned(1), 1;
    Uint16 "MPI_UINT16_T" Integer, Unsigned(2), 2;
    Uint32 "MPI_UINT32_T" Integer, Unsigned(4), 4;
    Uint64 "MPI_UINT64_T" Integer, Unsigned(8), 8;
    Aint "MPI_AINT" Integer, Signed(8), 8;
    Offset "MPI_OFFSET" Integer, Signed(8), 8;
    Count "MPI_COUNT" Integer, Signed(8), 8;
    Integer "MPI_INTEGER" Integer, Signed(4), 4;
    Integer1 "MPI_INTEGER1" Integer, Signed(1), 1;
    Integer2 "MPI_INTEGER2" Integer, Signed(2), 2;
    Integer4 "MPI_INTEGER4" Integer, Signed(4), 4;
    Integer8 "MPI_INTEGER8" Integer, Signed(8), 8;
    Integer16 "MPI_INTEGER16" Integer, Signed(16), 16;
    Character "MPI_CHARACTER" Integer, Signed(1), 1;
    Float "MPI_FLOAT" Real, Single, 4;
    Double "MPI_DOUBLE" Real, Double, 8;
    LongDouble "MPI_LONG_DOUBLE" Real, LONG_DOUBLE, 16;
    Float16 "MPIX_C_FLOAT16" Real, Half, 2;
    Bfloat16 "MPIX_BFLOAT16" Real, Brain, 2;
    Real "MPI_REAL" Real, Single, 4;
    DoublePrecision "MPI_DOUBLE_PRECISION" Real, Double, 8;
    Real2 "MPI_REAL2" Real, Half, 2;
    Real4 "MPI_REAL4" Real, Single, 4;
    Real8 "MPI_REAL8" Real, Double, 8;
    Real16 "MPI_REAL16" Real, Quad, 16;
    CFloatComplex "MPI_C_COMPLEX" Complex, Single, 8;
    CDoubleComplex "MPI_C_DOUBLE_COMPLEX" Complex, Double, 16;
    CLongDoubleComplex "MPI_C_LONG_DOUBLE_COMPLEX" Complex, LONG_DOUBLE, 32;
    CxxFloatComplex "MPI_CXX_FLOAT_COMPLEX" Complex, Single, 8;
    CxxDoubleComplex "MPI_CXX_DOUBLE_COMPLEX" Complex, Double, 16;
    CxxLongDoubleComplex "MPI_CXX_LONG_DOUBLE_COMPLEX" Complex, LONG_DOUBLE, 32;
    Complex "MPI_COMPLEX" Complex, Single, 8;
    DoubleComplex "MPI_DOUBLE_COMPLEX" Complex, Double, 16;
    Complex4 "MPI_COMPLEX4" Complex, Half, 4;
    Complex8 "MPI_COMPLEX8" Complex, Single, 8;
    Complex16 "MPI_COMPLEX16" Complex, Double, 16;
    Complex32 "MPI_COMPLEX32" Complex, Quad, 32;
    CBool "MPI_C_BOOL" Logical, Unsigned(1), 1;
    CxxBool "MPI_CXX_BOOL" Logical, Unsigned(1), 1;
    Logical "MPI_LOGICAL" Logical, Unsigned(4), 4;
    Logical1 "MPI_LOGICAL1" Logical, Unsigned(1), 1;
    Logical2 "MPI_LOGICAL2" Logical, Unsigned(2), 2;
    Logical4 "MPI_LOGICAL4" Logical, Unsigned(4), 4;
    Logical8 "MPI_LOGICAL8" Logical, Unsigned(8), 8;
    Logical16 "MPI_LOGICAL16" Logical, Unsigned(16), 16;
    Byte "MPI_BYTE" Byte, Unsigned(1), 1;
    Packed "MPI_PACKED" Opaque, Unsigned(1), 1;
    Wchar "MPI_WCHAR" Opaque, Unsigned(4), 2;
    FloatInt "MPI_FLOAT_INT" Pair(Self::Float, Self::Int), Single, 8;
    DoubleInt "MPI_DOUBLE_INT" Pair(Self::Double, Self::Int), Double, 12;
    LongInt "MPI_LONG_INT" Pair(Self::Long, Self::Int), Signed(8), 8;
    ShortInt "MPI_SHORT_INT" Pair(Self::Short, Self::Int), Signed(2), 6;
    LongDoubleInt "MPI_LONG_DOUBLE_INT" Pair(Self::LongDouble, Self::Int), LONG_DOUBLE, 20;
    TwoInt "MPI_2INT" Pair(Self::Int, Self::Int), Signed(4), 8;
    TwoInteger "MPI_2INTEGER" Pair(Self::Integer, Self::Integer), Signed(4), 8;
    TwoReal "MPI_2REAL" Pair(Self::Real, Self::Real), Single, 8;
    TwoDoublePrecision "MPI_2DOUBLE_PRECISION" Pair(Self::DoublePrecision, Self::DoublePrecision), Double, 16;
    LowerBound "MPI_LB" Opaque, Unsigned(0), 0;
    UpperBound "MPI_UB" Opaque, Unsigned(0), 0;
}

/// The size, the extent, the alignment and the true extent of each type, so that each is one load.
const MEASURES: [(u8, u8, u8, u8); Predefined::ALL.len()] = {
    let mut measures = [(0, 0, 0, 0); Predefined::ALL.len()];
    let mut at = 0;
    while at < measures.len() {
        let first = Predefined::ALL[at].scalar().size() as u8;
        let alignment = if first == 0 { 1 } else { first };
        measures[at] = match Predefined::ALL[at].family() {
            Family::Complex => (2 * first, 2 * first, alignment, 2 * first),
            Family::Pair(_, index) => {
                let second = index.scalar().size() as u8;
                let alignment = if first > second { first } else { second };
                (first + second, 2 * alignment, alignment, alignment + second)
            }
            _ => (first, first, alignment, first),
        };
        at += 1;
    }
    measures
};

impl Predefined {
    /// Its bytes of data.
    #[inline]
    pub const fn size(self) -> usize {
        MEASURES[self as usize].0 as usize
    }

    /// The bytes from one to the next in an array. Only padded pairs differ from their size.
    #[inline]
    pub const fn extent(self) -> usize {
        MEASURES[self as usize].1 as usize
    }

    /// The alignment that a C compiler gives it. A pair's index lies at this offset.
    #[inline]
    pub const fn alignment(self) -> usize {
        MEASURES[self as usize].2 as usize
    }

    /// The distance from its first byte to just past its last.
    #[inline]
    pub const fn true_extent(self) -> usize {
        MEASURES[self as usize].3 as usize
    }

    /// The type with this name in C.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|predefined| predefined.name() == name)
    }
}
