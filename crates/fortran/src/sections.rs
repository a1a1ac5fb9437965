//! `mpi_f08`'s buffers, which come as gfortran's array descriptors and may be sections with strides.
//!
//! Where the call has one count and one datatype, a section becomes a derived datatype and is not copied. Otherwise
//! it is [staged](crate::staging) in a contiguous copy.

use crate::Word;
use crate::routines::c;
use crate::routines::constants::*;
use crate::staging::{self, Staged};
use crate::views::{self, View, array};

/// The descriptor of gfortran 8 and later. As many [`Dimension`]s as its rank follow it.
#[repr(C)]
pub struct Descriptor {
    base: Word,
    _offset: isize,
    pub element_bytes: usize,
    _version: i32,
    rank: u8,
    /// The bytes that a stride of 1 stands for.
    span: isize,
}

#[repr(C)]
struct Dimension {
    stride: isize,
    lower: isize,
    upper: isize,
}

/// The memory of a section that is not contiguous.
pub struct Section {
    pub base: *mut u8,
    pub element_bytes: usize,
    /// For each dimension, the fastest first: its extent and its stride in bytes.
    pub dimensions: Vec<(usize, isize)>,
}

impl Descriptor {
    #[inline]
    unsafe fn dimensions(&self) -> impl Iterator<Item = (isize, isize)> {
        let span = if self.span == 0 { self.element_bytes as isize } else { self.span };
        let dimensions = array::<Dimension>(std::ptr::from_ref(self).add(1) as Word, self.rank.into());
        dimensions.iter().map(move |dimension| (dimension.upper - dimension.lower + 1, dimension.stride * span))
    }

    /// Its section, unless it is contiguous. An empty array is, and so is one of assumed size.
    #[inline]
    unsafe fn section(&self) -> Option<Section> {
        let mut dense = self.element_bytes as isize;
        let mut is_contiguous = true;
        for (extent, stride) in self.dimensions() {
            if extent <= 0 {
                return None;
            }
            is_contiguous &= extent == 1 || stride == dense;
            dense *= extent;
        }
        (!is_contiguous && dense > 0).then(|| {
            let dimensions = self.dimensions().map(|(extent, stride)| (extent as usize, stride)).collect();
            Section { base: self.base as *mut u8, element_bytes: self.element_bytes, dimensions }
        })
    }
}

/// A buffer argument.
pub struct Choice {
    address: Word,
    _datatype: Option<Derived>,
    staged: Option<Box<Staged>>,
}

impl View for Choice {
    #[inline]
    fn word(&mut self) -> Word {
        self.address
    }
}

/// The first element, for a call that wants only an address.
#[inline]
pub unsafe fn first(descriptor: Word) -> Result<Choice, Refusal> {
    Ok(Choice { address: views::choice((*(descriptor as *const Descriptor)).base), _datatype: None, staged: None })
}

/// The buffer or a copy. `is_written` is None if the call cannot use a copy.
#[inline]
pub unsafe fn staged(descriptor: Word, is_written: Option<bool>) -> Result<Choice, Refusal> {
    match (*(descriptor as *const Descriptor)).section() {
        None => first(descriptor),
        Some(section) => stage(section, is_written),
    }
}

#[cold]
unsafe fn stage(section: Section, is_written: Option<bool>) -> Result<Choice, Refusal> {
    let mut staged = Box::new(Staged::new(section, is_written.ok_or(Refusal::Unfit)?).ok_or(Refusal::NoMemory)?);
    Ok(Choice { address: staged.address(), _datatype: None, staged: Some(staged) })
}

/// As [`staged`], but it first tries to replace `count` and `datatype` by ones that describe the section.
#[inline]
pub unsafe fn typed(
    descriptor: Word,
    count: &mut Word,
    datatype: &mut Word,
    is_written: Option<bool>,
) -> Result<Choice, Refusal> {
    match (*(descriptor as *const Descriptor)).section() {
        Some(section) if *count > 0 => describe(section, count, datatype, is_written),
        _ => first(descriptor),
    }
}

#[cold]
unsafe fn describe(
    section: Section,
    count: &mut Word,
    datatype: &mut Word,
    is_written: Option<bool>,
) -> Result<Choice, Refusal> {
    let mut bounds = [0; 4];
    let [lower, extent, true_lower, true_extent] = bounds.each_mut().map(|bound| &raw mut *bound as Word);
    c::PMPI_Type_get_extent(*datatype, lower, extent);
    c::PMPI_Type_get_true_extent(*datatype, true_lower, true_extent);
    let [_, extent, true_lower, true_extent] = bounds;
    let element = section.element_bytes as Word;
    // Each item must lie within one element of the array.
    if extent <= 0 || element % extent != 0 || true_lower < 0 || true_lower + true_extent > extent {
        return stage(section, is_written);
    }
    let dimensions = section.dimensions.iter().map(|&(extent, stride)| (extent as Word, stride as Word));
    let levels: Vec<_> = [(element / extent, extent)].into_iter().chain(dimensions).collect();
    let derived = Derived::first_items(*count, *datatype, &levels).ok_or(Refusal::Unfit)?;
    (*count, *datatype) = (1, derived.0.into());
    Ok(Choice { address: section.base as Word, _datatype: Some(derived), staged: None })
}

/// A datatype made here. It may be freed as soon as the call has started.
struct Derived(u32);

impl Derived {
    unsafe fn vector(count: Word, stride: Word, inner: Word) -> Self {
        let mut made = Self(MPI_DATATYPE_NULL as u32);
        c::PMPI_Type_create_hvector_c(count, 1, stride, inner, made.place());
        made
    }

    /// The first `count` items of nested `levels`, each an extent and a stride, or None if there are fewer.
    ///
    /// Written in the mixed radix of the extents, each digit of `count` is a run of whole lower levels.
    unsafe fn first_items(count: Word, item: Word, levels: &[(Word, Word)]) -> Option<Self> {
        let (mut wholes, mut runs, mut left) = (Vec::<Self>::new(), Vec::new(), count);
        for (level, &(extent, stride)) in levels.iter().enumerate() {
            let inner = wholes.last().map_or(item, |whole| whole.0.into());
            let is_last = level + 1 == levels.len();
            let digit = if is_last { left } else { left % extent };
            left /= extent;
            runs.push((Self::vector(digit, stride, inner), digit * stride));
            wholes.push(Self::vector(extent, stride, inner));
        }
        if count > levels.iter().map(|(extent, _)| extent).product() {
            return None;
        }
        let (mut types, mut displacements, mut reached) = (Vec::new(), Vec::new(), 0);
        for (run, bytes) in runs.iter().rev() {
            types.push(run.0);
            displacements.push(reached);
            reached += bytes;
        }
        let (mut made, mut ones) = (Self(MPI_DATATYPE_NULL as u32), vec![1_i32; runs.len()]);
        c::PMPI_Type_create_struct(runs.len() as Word, ones.word(), displacements.word(), types.word(), made.place());
        c::PMPI_Type_commit(made.place());
        Some(made)
    }

    fn place(&mut self) -> Word {
        &raw mut self.0 as Word
    }
}

impl Drop for Derived {
    fn drop(&mut self) {
        // SAFETY: the handle's place is valid.
        unsafe { c::PMPI_Type_free(self.place()) };
    }
}

/// Leaves the copies among `buffers` to the request at `request`, if the call that returned `code` made one.
#[inline]
pub unsafe fn keep<const N: usize>(buffers: [Choice; N], code: i32, request: Word, is_persistent: bool) {
    if code == 0 && buffers.iter().any(|buffer| buffer.staged.is_some()) {
        let copies = buffers.into_iter().filter_map(|buffer| buffer.staged.map(|staged| *staged)).collect();
        staging::keep(copies, *(request as *const u32), is_persistent);
    }
}

/// Why a call cannot take a section.
pub enum Refusal {
    Unfit,
    NoMemory,
}

impl Refusal {
    /// Raises the error for `function`'s `argument`, and returns its code.
    #[cold]
    pub unsafe fn raise(self, function: &str, argument: &str) -> i32 {
        let (class, cure) = match self {
            Self::Unfit => (
                MPI_ERR_BUFFER,
                "is too short for the count, or this call needs it contiguous; give a contiguous array that is long enough",
            ),
            Self::NoMemory => (MPI_ERR_NO_MEM, "must be copied, and there is no memory; give a contiguous array"),
        };
        let mut text = format!("{function}: {argument}: the array section {cure}\0").into_bytes();
        // It stays so if there is no memory for a new code.
        let mut code = class as i32;
        c::PMPI_Add_error_code(class, &raw mut code as Word);
        c::PMPI_Add_error_string(Word::from(code), text.word());
        c::PMPI_Comm_call_errhandler(MPI_COMM_WORLD, Word::from(code));
        code
    }
}
