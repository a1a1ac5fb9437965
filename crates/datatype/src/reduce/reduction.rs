//! An operation bound to a datatype.

use super::kernels::{self, Kernel};
use super::{Operation, Operator, UserFunction};
use crate::kernel::{Isa, Stage};
use crate::{Buffer, Datatype, Predefined, copy_bytes, device};
use std::sync::{Arc, OnceLock};
use tutti_base::{Error, Result, ensure, error, memory};

/// Regions at least this long are reduced where they lie.
const WIDE_REGION: usize = 96;
/// The most memory that one element, with its gaps, may span when a user's function needs a copy of it.
const WIDEST_ELEMENT: usize = 1 << 40;

static KNOWN: [[OnceLock<Kernel>; Predefined::ALL.len()]; Operator::ALL.len()] =
    [const { [const { OnceLock::new() }; _] }; _];

/// An operation resolved for a datatype. Clones are cheap.
///
/// Its operands are *packed* bytes, whatever the datatype's layout, in whole [units](Reduction::unit).
/// Predefined operations take any alignment; a user's function sees the caller's.
#[derive(Clone)]
pub struct Reduction {
    method: Method,
    unit: usize,
    commutative: bool,
    predefined: Option<(Operator, Predefined)>,
}

#[derive(Clone)]
enum Method {
    Kernel(Kernel),
    User(Arc<UserFunction>, Datatype),
}

impl Reduction {
    /// Fails with `MPI_ERR_OP` unless the operation is defined on the type. A predefined operation takes a derived
    /// type that is made of one predefined type.
    #[inline(always)]
    pub fn new(operation: &Operation, datatype: &Datatype) -> Result<Self> {
        if let (&Operation::Predefined(operator), Some(element)) = (operation, datatype.as_predefined())
            && let Some(known) = Self::known(operator, element)
        {
            return Ok(known);
        }
        Self::resolve(operation, datatype)
    }

    fn resolve(operation: &Operation, datatype: &Datatype) -> Result<Self> {
        let reduction = Self::for_isa(operation, datatype, Isa::best())?;
        if let (&Operation::Predefined(operator), Some(element), &Method::Kernel(kernel)) =
            (operation, datatype.as_predefined(), &reduction.method)
        {
            KNOWN[operator as usize][element as usize].get_or_init(|| kernel);
        }
        Ok(reduction)
    }

    /// What [`Reduction::new`] gives for these, in a few instructions, if it has given it before.
    #[inline(always)]
    pub fn known(operator: Operator, element: Predefined) -> Option<Self> {
        let method = Method::Kernel(*KNOWN[operator as usize][element as usize].get()?);
        let commutative = !matches!(operator, Operator::Replace | Operator::NoOp);
        Some(Self { method, unit: element.size().max(1), commutative, predefined: Some((operator, element)) })
    }

    pub(crate) fn for_isa(operation: &Operation, datatype: &Datatype, isa: Isa) -> Result<Self> {
        let (method, unit) = match operation {
            Operation::Predefined(operator) => {
                let element = datatype.element();
                let kernel: Kernel = match operator {
                    Operator::Replace => kernels::keep_left,
                    Operator::NoOp => kernels::keep_right,
                    _ => match element.and_then(|element| kernels::select(*operator, element, isa)) {
                        Some(kernel) => kernel,
                        None if datatype.size() == 0 => kernels::keep_right,
                        None => return Err(undefined(*operator, datatype)),
                    },
                };
                (Method::Kernel(kernel), element.map_or(1, |element| element.size()))
            }
            Operation::User { function, .. } => {
                let span = datatype.true_extent();
                ensure!(
                    span.unsigned_abs() <= WIDEST_ELEMENT,
                    Type,
                    "the datatype spans {span} bytes, too many to give a user's operation a copy; use relative displacements"
                );
                let copies = span.unsigned_abs().max(datatype.size());
                memory::ensure_room(3, copies, "the copies of an element that a user's operation gets")?;
                (Method::User(function.clone(), datatype.clone()), datatype.size())
            }
        };
        let predefined = match *operation {
            Operation::Predefined(operator) => datatype.element().map(|element| (operator, element)),
            Operation::User { .. } => None,
        };
        Ok(Self { method, unit: unit.max(1), commutative: operation.is_commutative(), predefined })
    }

    /// The operator and the type of the elements, unless it is a user's operation or they are of several types.
    pub fn as_predefined(&self) -> Option<(Operator, Predefined)> {
        self.predefined
    }

    /// The packed bytes that cannot be split: offsets and lengths are multiples of it. It is at least 1.
    #[inline]
    pub fn unit(&self) -> usize {
        self.unit
    }

    /// Whether the operands may be swapped.
    #[inline]
    pub fn is_commutative(&self) -> bool {
        self.commutative
    }

    /// Whether reducing runs a user's code.
    #[inline]
    pub fn is_user_defined(&self) -> bool {
        matches!(self.method, Method::User(..))
    }

    /// `inout = input ∘ inout`, on `bytes` packed bytes.
    ///
    /// # Safety
    /// Both must be valid for `bytes` and must not overlap.
    #[inline]
    pub unsafe fn apply(&self, input: *const u8, inout: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.combine(input, inout, inout, bytes) }
    }

    /// `out = left ∘ right`, on `bytes` packed bytes.
    ///
    /// # Safety
    /// All three must be valid for `bytes`. `out` may equal `left` or `right`, and must not otherwise overlap them.
    #[inline(always)]
    pub unsafe fn combine(&self, left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match &self.method {
                Method::Kernel(kernel) => kernel(left, right, out, bytes),
                Method::User(function, datatype) => combine_by_user(&**function, datatype, left, right, out, bytes),
            }
        }
    }

    /// Reduces while unpacking: `target = from ∘ target`, on `bytes` of its packed stream from `offset` on.
    ///
    /// # Safety
    /// `from` must be readable for `bytes`, and `offset + bytes` at most the target's length.
    pub unsafe fn accumulate(&self, from: *const u8, target: &Buffer, offset: usize, bytes: usize) {
        // SAFETY: all stretches lie within `bytes` of `from`, within the target, or within the stage.
        unsafe {
            if let Some(address) = target.contiguous() {
                return self.apply(from, address.add(offset), bytes);
            }
            let mut done = 0;
            if target.mean_region() >= WIDE_REGION {
                for (region, length) in target.regions(offset) {
                    let length = length.min(bytes - done);
                    if length == 0 || length % self.unit != 0 {
                        break;
                    }
                    self.apply(from.add(done), region, length);
                    done += length;
                }
            }
            self.in_stages(done, bytes, target.is_on_device(), |stage, at, length| {
                target.pack(offset + at, stage, length);
                self.apply(from.add(at), stage, length);
                target.unpack(offset + at, stage, length);
            });
        }
    }

    /// `inout = input ∘ inout`, on as many bytes as both buffers have.
    pub fn reduce(&self, input: &Buffer, inout: &Buffer) {
        let bytes = input.len().min(inout.len());
        let on_device =
            |device: &dyn device::Device| device.reduce(self, &input.slice(0, bytes), &inout.slice(0, bytes));
        if input.is_on_device() && inout.is_on_device() && (bytes == 0 || device::with(on_device)) {
            return;
        }
        // SAFETY: the buffers' makers vouch for their memory, and a stage holds `length` bytes.
        unsafe {
            match input.contiguous() {
                Some(from) => self.accumulate(from, inout, 0, bytes),
                None => self.in_stages(0, bytes, input.is_on_device() || inout.is_on_device(), |stage, at, length| {
                    input.pack(at, stage, length);
                    self.accumulate(stage, inout, at, length);
                }),
            }
        }
    }

    /// Calls `work(stage, offset, length)` for pieces of `start..end` that are whole units.
    fn in_stages(&self, start: usize, end: usize, on_device: bool, mut work: impl FnMut(*mut u8, usize, usize)) {
        let step = (if on_device { device::STAGE } else { Stage::ON_STACK } / self.unit).max(1) * self.unit;
        let mut stage = Stage::new(step.min(end - start));
        for at in (start..end).step_by(step) {
            work(stage.address(), at, step.min(end - at));
        }
    }
}

#[cold]
fn undefined(operator: Operator, datatype: &Datatype) -> Error {
    let operator = operator.name();
    match datatype.element() {
        Some(element) => {
            error!(Op, "{operator} is not defined on {}; use another type, or MPI_Op_create", element.name())
        }
        None => error!(Op, "{operator} needs a datatype made of one predefined type; for a mixture use MPI_Op_create"),
    }
}

/// A user's function wants its operands laid out as the datatype says, and overwrites the right one.
unsafe fn combine_by_user(
    function: &UserFunction,
    datatype: &Datatype,
    left: *const u8,
    right: *const u8,
    out: *mut u8,
    bytes: usize,
) {
    if bytes == 0 {
        return;
    }
    let (size, count) = (datatype.size(), bytes / datatype.size());
    if datatype.is_contiguous() && (left != out || bytes <= Stage::ON_STACK) {
        let (mut stage, mut left) = (Stage::new(if left == out { bytes } else { 0 }), left);
        // SAFETY: the caller vouches for all three, which are equal or apart, and the stage is long enough.
        unsafe {
            if left == out {
                copy_bytes(left, stage.address(), bytes);
                left = stage.address();
            }
            if right != out {
                copy_bytes(right, out, bytes);
            }
        }
        let back = datatype.true_lower_bound().wrapping_neg();
        return function(left.wrapping_offset(back), out.wrapping_offset(back), count, datatype);
    }
    let batch = (Stage::ON_STACK / datatype.extent().unsigned_abs().max(size)).clamp(1, count);
    // A function may assign whole structs, so the copies have room for the padding at either end.
    let padding = datatype.extent().unsigned_abs().min(Stage::ON_STACK).next_multiple_of(16);
    let (lowest, span) = datatype.span(batch).expect("a batch spans little more than one element");
    let mut stages = [(); 2].map(|()| Stage::new(span + 2 * padding + 16));
    let [input, inout] = stages
        .each_mut()
        .map(|stage| stage.address().wrapping_add(padding).wrapping_offset((lowest & !15).wrapping_neg()));
    // SAFETY: each stage covers the span of a batch, and the packed stretches lie within `bytes`.
    unsafe {
        let [laid_input, laid_inout] =
            [input, inout].map(|base| Buffer::with_layout(base, batch, datatype.layout()).expect("its span fits"));
        for at in (0..bytes).step_by(batch * size) {
            let length = (batch * size).min(bytes - at);
            laid_input.unpack(0, left.add(at), length);
            laid_inout.unpack(0, right.add(at), length);
            function(input, inout, length / size, datatype);
            laid_inout.pack(0, out.add(at), length);
        }
    }
}
