//! The datatype itself.

use super::bounds::Bounds;
use super::signature::{Run, Signature};
use super::{Constructor, Unit, array, normalise};
use crate::kernel::Isa;
use crate::{Layout, Predefined};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fmt, mem};
use tutti_base::{Result, error, memory};

/// An immutable type map. Clones are cheap; a predefined one has no reference count.
#[derive(Clone)]
pub struct Datatype(Form);

#[derive(Clone)]
enum Form {
    Predefined(Predefined),
    Derived(Arc<Derived>),
}

struct Derived {
    constructor: Constructor,
    large_counts: bool,
    /// The same type map from simpler constructors, for arrays and Fortran kinds.
    expansion: Option<Datatype>,
    bounds: Bounds,
    signature: Signature,
    committed: AtomicBool,
    layout: OnceLock<Arc<Layout>>,
}

impl Derived {
    /// Lets go of the inner types, and hands over those that nobody else holds.
    fn release(&mut self, orphans: &mut SmallVec<[Arc<Derived>; 4]>) {
        // While the inner types live, they hold the inner signatures, so this frees one level at most.
        self.signature = Signature::Uniform(Predefined::Byte);
        let constructor = mem::replace(&mut self.constructor, Constructor::Duplicate { inner: Datatype::BYTE });
        let expansion = self.expansion.take();
        for inner in constructor.inner_types().iter().chain(&expansion) {
            if let Form::Derived(inner) = &inner.0 {
                orphans.push(inner.clone());
            }
        }
    }
}

/// Frees nested types in a loop, since recursion would overflow the stack on a deep one.
impl Drop for Derived {
    fn drop(&mut self) {
        let mut orphans = SmallVec::new();
        self.release(&mut orphans);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut last) = Arc::into_inner(orphan) {
                last.release(&mut orphans);
            }
        }
    }
}

impl From<Predefined> for Datatype {
    #[inline]
    fn from(predefined: Predefined) -> Self {
        Self::predefined(predefined)
    }
}

impl fmt::Debug for Datatype {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_predefined() {
            Some(predefined) => formatter.write_str(predefined.name()),
            None => write!(formatter, "a derived type of size {} and extent {}", self.size(), self.extent()),
        }
    }
}

/// Construction.
impl Datatype {
    /// `MPI_BYTE`.
    pub const BYTE: Self = Self::predefined(Predefined::Byte);

    /// A predefined type.
    #[inline]
    pub const fn predefined(predefined: Predefined) -> Self {
        Self(Form::Predefined(predefined))
    }

    /// Checks the arguments and makes a derived type, which must be [committed](Self::commit) before it is used.
    pub fn new(constructor: Constructor) -> Result<Self> {
        Self::recorded(constructor, false)
    }

    /// As [`Datatype::new`], and remembers whether the caller used a `_c` function.
    pub fn recorded(constructor: Constructor, large_counts: bool) -> Result<Self> {
        let expansion = match &constructor {
            Constructor::Subarray { axes, order, inner } => Some(array::subarray(axes, *order, inner)?),
            Constructor::Distributed { processes, rank, shares, order, inner } => {
                Some(array::distributed(*processes, *rank, shares, *order, inner)?)
            }
            Constructor::Fortran(kind) => Some(kind.select()?.into()),
            _ => None,
        };
        if let Constructor::Struct { fields, .. } = &constructor {
            memory::ensure_room(fields.len(), 64, "the signature of the datatype")?;
        }
        let bounds = expansion.as_ref().map_or_else(|| Bounds::of(&constructor), |simpler| Ok(simpler.bounds()))?;
        let signature = match (&expansion, &constructor) {
            (Some(simpler), _) => simpler.signature(),
            (None, Constructor::Struct { lengths, fields, .. }) => Signature::sequence(
                fields
                    .iter()
                    .zip(lengths.iter())
                    .map(|(field, length)| (field.signature(), field.size() * length as usize)),
            ),
            (None, other) => other.inner_types()[0].signature(),
        };
        let committed = AtomicBool::new(match &constructor {
            Constructor::Duplicate { inner } => inner.is_committed(),
            other => matches!(other, Constructor::Fortran(_)),
        });
        let layout = OnceLock::new();
        Ok(Self(Form::Derived(Arc::new(Derived {
            constructor,
            large_counts,
            expansion,
            bounds,
            signature,
            committed,
            layout,
        }))))
    }

    /// `count` of these in a row.
    pub fn contiguous(&self, count: i64) -> Result<Self> {
        Self::new(Constructor::Contiguous { count, inner: self.clone() })
    }

    /// `count` rows of `length` of these, `stride` extents apart.
    pub fn vector(&self, count: i64, length: i64, stride: i64) -> Result<Self> {
        Self::new(Constructor::Vector { count, length, stride, unit: Unit::Extents, inner: self.clone() })
    }

    /// The same data with other bounds.
    pub fn resized(&self, lower_bound: i64, extent: i64) -> Result<Self> {
        Self::new(Constructor::Resized { lower_bound, extent, inner: self.clone() })
    }

    /// A struct of fields, each a length, a displacement in bytes and a type.
    pub fn structure(fields: impl IntoIterator<Item = (i64, i64, Datatype)>) -> Result<Self> {
        let fields = fields.into_iter();
        memory::ensure_room(fields.size_hint().0, 64, "the fields of the datatype")?;
        let (lengths, displacements, fields): (Vec<_>, Vec<_>, _) = fields.collect();
        Self::new(Constructor::Struct { lengths: lengths[..].into(), displacements: displacements[..].into(), fields })
    }

    /// Works out the layout and its kernels, and allows buffers of this type and of all its clones.
    pub fn commit(&self) -> &Self {
        if let Some(derived) = self.derived() {
            self.layout();
            derived.committed.store(true, Ordering::Relaxed);
        }
        self
    }

    /// As [`Datatype::commit`], for a type of any size: it fails if there is no memory for the layout.
    pub fn try_commit(&self) -> Result<&Self> {
        if !self.is_committed() {
            memory::ensure_room(normalise::most_bytes(self), 1, "the layout of the datatype")?;
        }
        Ok(self.commit())
    }
}

/// How it was made.
impl Datatype {
    #[inline]
    fn derived(&self) -> Option<&Derived> {
        if let Form::Derived(derived) = &self.0 { Some(derived) } else { None }
    }

    /// Which predefined type this is, if any.
    #[inline]
    pub fn as_predefined(&self) -> Option<Predefined> {
        if let Form::Predefined(predefined) = self.0 { Some(predefined) } else { None }
    }

    /// The constructor and arguments of a derived type.
    pub fn constructor(&self) -> Option<&Constructor> {
        self.derived().map(|derived| &derived.constructor)
    }

    /// Whether it was made by a `_c` function.
    pub fn has_large_counts(&self) -> bool {
        self.derived().is_some_and(|derived| derived.large_counts)
    }

    /// Whether buffers may use it.
    #[inline]
    pub fn is_committed(&self) -> bool {
        self.derived().is_none_or(|derived| derived.committed.load(Ordering::Relaxed))
    }

    /// The same type map, with a constructor that has no expansion, or none.
    pub(super) fn simplest(&self) -> &Self {
        self.derived().and_then(|derived| derived.expansion.as_ref()).unwrap_or(self)
    }
}

/// Where its bytes lie.
impl Datatype {
    #[inline]
    pub(super) fn bounds(&self) -> Bounds {
        match &self.0 {
            Form::Predefined(predefined) => Bounds::predefined(*predefined),
            Form::Derived(derived) => derived.bounds,
        }
    }

    /// Its bytes of data.
    #[inline]
    pub fn size(&self) -> usize {
        self.bounds().size as usize
    }

    /// The bytes from one to the next in an array.
    #[inline]
    pub fn extent(&self) -> isize {
        self.bounds().extent() as isize
    }

    /// Where its extent starts.
    #[inline]
    pub fn lower_bound(&self) -> isize {
        self.bounds().lower.at as isize
    }

    /// Where its lowest byte of data lies.
    #[inline]
    pub fn true_lower_bound(&self) -> isize {
        self.bounds().true_lower as isize
    }

    /// The distance from its lowest byte of data to just past its highest.
    #[inline]
    pub fn true_extent(&self) -> isize {
        self.bounds().true_upper as isize - self.true_lower_bound()
    }

    /// Whether an array of it is one stretch of memory, in packed order, from the true lower bound.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        match self.0 {
            Form::Predefined(predefined) => predefined.size() == predefined.extent(),
            Form::Derived(_) => self.layout().contiguous_start(usize::MAX).is_some(),
        }
    }

    /// The lowest offset, and the length from there, of the memory that `count` of these touch.
    pub fn span(&self, count: usize) -> Result<(isize, usize)> {
        let row = i64::try_from(count).ok().and_then(|count| self.bounds().row(count, 0));
        row.and_then(|row| Some((row.true_lower as isize, row.true_upper.checked_sub(row.true_lower)? as usize)))
            .ok_or_else(|| error!(Count, "{count} of {self:?} span more than 2^63 bytes; use a smaller count"))
    }

    /// Its normal form, which is worked out on first use.
    #[inline]
    pub fn layout(&self) -> &Arc<Layout> {
        static PREDEFINED: [OnceLock<Arc<Layout>>; Predefined::ALL.len()] = [const { OnceLock::new() }; _];
        let cell = match &self.0 {
            Form::Predefined(predefined) => &PREDEFINED[*predefined as usize],
            Form::Derived(derived) => &derived.layout,
        };
        cell.get_or_init(|| Arc::new(self.layout_for(Isa::best())))
    }

    pub(crate) fn layout_for(&self, isa: Isa) -> Layout {
        normalise::layout(self, isa)
    }
}

/// What its bytes are. Offsets and counts run on through an array of it.
impl Datatype {
    fn signature(&self) -> Signature {
        match &self.0 {
            Form::Predefined(predefined) => Signature::Uniform(*predefined),
            Form::Derived(derived) => derived.signature.clone(),
        }
    }

    /// The run of like elements that holds the packed byte at `offset`.
    pub(crate) fn run_at(&self, offset: usize) -> Run {
        self.signature().seek(|position| position.bytes, offset)
    }

    /// The basic elements in the packed bytes `range`, which starts at the edge of one, as types and counts.
    pub fn runs(&self, mut range: Range<usize>) -> impl Iterator<Item = (Predefined, usize)> {
        std::iter::from_fn(move || {
            let run = (!range.is_empty()).then(|| self.run_at(range.start))?;
            let start = mem::replace(&mut range.start, run.end);
            Some((run.element, (run.end.min(range.end) - start).checked_div(run.element.size())?))
        })
    }

    /// The packed bytes after which its basic elements repeat.
    pub fn period(&self) -> usize {
        self.signature().period().bytes
    }

    /// The one predefined type that this is made of, if there is only one.
    #[inline]
    pub fn element(&self) -> Option<Predefined> {
        match self.derived().map(|derived| &derived.signature) {
            None => self.as_predefined(),
            Some(Signature::Uniform(element)) => Some(*element),
            Some(Signature::Mixed(_)) => None,
        }
    }

    /// How many of these make `bytes` packed bytes, if a whole number does.
    #[inline]
    pub fn count_of(&self, bytes: usize) -> Option<usize> {
        bytes.is_multiple_of(self.size()).then(|| bytes.checked_div(self.size()).unwrap_or(0))
    }

    /// How many basic elements make `bytes` packed bytes, if a whole number does.
    pub fn elements_in(&self, bytes: usize) -> Option<usize> {
        let start = self.run_at(if self.size() == 0 { 0 } else { bytes }).start;
        (start.bytes == bytes).then_some(start.elements)
    }

    /// The packed bytes of the first `elements` basic elements, if there can be that many.
    pub fn bytes_of_elements(&self, elements: usize) -> Option<usize> {
        let start =
            self.signature().seek(|position| position.elements, if self.size() == 0 { 0 } else { elements }).start;
        (start.elements == elements && isize::try_from(start.bytes).is_ok()).then_some(start.bytes)
    }

    /// The last edge of a basic element at or before `offset` in the packed stream.
    pub fn element_edge(&self, offset: usize) -> usize {
        self.run_at(offset).start.bytes
    }

    /// Its bytes in the external32 representation.
    pub fn external_size(&self) -> usize {
        self.run_at(self.size()).start.external_bytes
    }
}
