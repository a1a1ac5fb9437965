//! Which instructions the kernels may use.

use std::sync::LazyLock;

/// A level of the instruction set. Each includes those before it.
///
/// Values come only from [`Isa::best`] and [`Isa::available`], so holding one proves that it can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Isa(u8);

impl Isa {
    /// The highest level that this processor has.
    #[inline]
    pub fn best() -> Self {
        static KNOWN: LazyLock<Isa> = LazyLock::new(Isa::detect);
        *KNOWN
    }

    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            return Self(1 + u8::from(is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi")));
        }
        Self(0)
    }

    /// Every level that this processor has.
    #[cfg(test)]
    pub fn available() -> impl Iterator<Item = Self> {
        (0..=Self::best().0).map(Self)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn has_avx2(self) -> bool {
        self.0 >= 1
    }

    /// AVX-512 with masks and permutations of single bytes.
    #[cfg(target_arch = "x86_64")]
    pub fn has_avx512(self) -> bool {
        self.0 >= 2
    }
}

/// A pointer to a kernel with the given parameters and body, compiled for the best level within `$isa`.
///
/// The body must be `#[inline(always)]` all the way down, or it is compiled for the portable level only.
macro_rules! versions {
    ($isa:expr, [$($generics:tt)*] [$($arguments:tt)*] ($($name:ident: $type:ty),*) $body:block) => {{
        unsafe fn portable<$($generics)*>($($name: $type),*) $body
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2")]
        unsafe fn avx2<$($generics)*>($($name: $type),*) $body

        match $isa {
            #[cfg(target_arch = "x86_64")]
            isa if isa.has_avx2() => avx2::<$($arguments)*> as unsafe fn($($type),*),
            _ => portable::<$($arguments)*> as unsafe fn($($type),*),
        }
    }};
}
pub(crate) use versions;
