//! One call from C, from its entry to its return code.

use crate::errors::{self, Culprit};
use crate::kinds::{Argument, HandleCell};
use crate::objects::{Managed, Object, ObjectKind};
use crate::observation::{self, Function, Observed};
use crate::{Abi, Flavor, Word, lifecycle};
use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tutti_base::{Error, Result, error};

/// Converts a call's arguments and runs its body.
type Wrapper = unsafe fn(&Call, &[Word]) -> Result<()>;

/// Which of a function's exported names was called.
#[derive(Clone, Copy)]
pub struct Caller {
    /// Its row in the API table.
    pub function: Function,
    /// The `_c` form.
    pub large: bool,
    /// The one for the Fortran library, which only calls that depend on the language have.
    pub fortran: bool,
}

/// The call in progress. A body that needs it takes `call: &Call` first.
pub struct Call {
    name: &'static str,
    flavor: Flavor,
    caller: Caller,
    culprit: Cell<Culprit>,
}

/// Runs the function `name`, and returns its error code.
///
/// # Safety
/// `words` must be arguments that the standard allows for the wrapper's function, or ones that its kinds refuse.
#[inline(always)]
pub unsafe fn enter<A: Abi>(name: &'static str, caller: Caller, wrapper: Wrapper, words: &[Word]) -> i32 {
    // SAFETY: the caller's.
    unsafe { run_shared(Call::new(name, A::FLAVOR, caller), wrapper, words) }
}

/// As [`enter`], but compiled into the exported function, where the ABI and the width are constants. No
/// observer sees the call.
///
/// # Safety
/// As for [`enter`], and [`lifecycle::is_open_and_unobserved`] must hold.
#[inline(always)]
pub unsafe fn enter_inline<A: Abi>(name: &'static str, caller: Caller, wrapper: Wrapper, words: &[Word]) -> i32 {
    // SAFETY: the caller's.
    run(Call::new(name, A::FLAVOR, caller), move |call| unsafe { wrapper(call, words) })
}

/// Runs `name`, an extension of MPICH's that Tutti does not offer. Its arguments are never read.
#[cold]
#[inline(never)]
pub fn refuse(name: &'static str) -> i32 {
    let error = error!(UnsupportedOperation, "Tutti does not offer this extension of MPICH; build or run without it");
    errors::raise(name, Flavor::Mpich, Culprit::NONE, error)
}

#[inline(never)]
unsafe fn run_shared(call: Call, wrapper: Wrapper, words: &[Word]) -> i32 {
    run(call, |call| {
        // SAFETY: that of `enter`.
        let work = |words: &[Word]| unsafe { wrapper(call, words) };
        if lifecycle::may_be_observed() {
            let Call { name, caller: Caller { function, .. }, .. } = *call;
            observation::observe(&Observed { call, name, function, words }, &work)
        } else {
            work(words)
        }
    })
}

#[inline(always)]
fn run(call: Call, work: impl FnOnce(&Call) -> Result<()>) -> i32 {
    let Call { name, flavor, .. } = call;
    match catch_unwind(AssertUnwindSafe(|| work(&call))).unwrap_or_else(|panic| Err(internal_error(panic))) {
        Ok(()) => 0,
        Err(error) => errors::raise(name, flavor, call.culprit.get(), error),
    }
}

/// A wrapper's `N` words. One check here spares each index its own, with the relocation for its panic's location.
#[inline(always)]
pub(crate) fn exactly<const N: usize>(words: &[Word]) -> &[Word; N] {
    words.first_chunk().expect("the exports and the wrappers come from the same table")
}

#[cold]
fn internal_error(panic: Box<dyn Any + Send>) -> Error {
    // A GPU's failure comes this way, from functions that cannot otherwise fail.
    if let Some(error) = panic.downcast_ref::<Error>() {
        return error.clone();
    }
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    error!(Intern, "{}; this is a bug in Tutti, please report it", cause.unwrap_or("a panic"))
}

impl Call {
    #[inline(always)]
    fn new(name: &'static str, flavor: Flavor, caller: Caller) -> Self {
        Self { name, flavor, caller, culprit: Cell::new(Culprit::NONE) }
    }

    /// The caller's ABI.
    #[inline]
    pub fn flavor(&self) -> Flavor {
        self.flavor
    }

    /// Whether this is a `_c` form.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.caller.large
    }

    /// Whether Fortran made it. Only the table's `fortran` functions can tell.
    pub fn is_from_fortran(&self) -> bool {
        self.caller.fortran
    }

    /// Sends this call's error, if there is one, to the handler of `object`.
    #[inline]
    pub fn blame<T: Managed>(&self, object: &Object<T>) {
        self.blame_handle(T::KIND, object.handle(self.flavor));
    }

    /// As [`Call::blame`], for the communicator, window or file that has `context`, unless it was freed.
    #[inline(always)]
    pub fn blame_context(&self, context: tutti_engine::Context) {
        if let Some(culprit) = Culprit::with_context(context, self.flavor) {
            self.culprit.set(culprit);
        }
    }

    /// As [`Call::blame`], for a handle that may be invalid.
    #[inline]
    pub(crate) fn blame_handle(&self, kind: ObjectKind, handle: Word) {
        self.culprit.set(Culprit { kind, handle });
    }

    /// As [`Call::blame_handle`], for the handle at `address`, which must be null or readable.
    pub(crate) unsafe fn blame_handle_at(&self, kind: ObjectKind, address: Word) {
        // SAFETY: the caller's.
        if let Ok(cell) = unsafe { HandleCell::at(self.argument("", address), kind) } {
            self.blame_handle(kind, cell.get());
        }
    }

    /// The object whose handler gets this call's error.
    pub(crate) fn culprit(&self) -> Culprit {
        self.culprit.get()
    }

    #[inline]
    pub(crate) fn argument(&self, name: &'static str, word: Word) -> Argument {
        Argument { name, word, flavor: self.flavor, large: self.caller.large, fortran: self.caller.fortran }
    }

    /// The error of a function that has no body.
    #[cold]
    pub fn unsupported(&self) -> Error {
        error!(
            UnsupportedOperation,
            "Tutti does not have this function yet; `tutti info --missing` lists such functions"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Standard;
    use crate::constants::{MPI_ERR_INTERN, MPI_ERR_UNSUPPORTED_OPERATION, MPI_ERRORS_RETURN};

    /// The class and the text of the error that `wrapper` ends in.
    fn failure(wrapper: Wrapper) -> (Option<i32>, String) {
        let caller = Caller { function: Function::BufferFlush, large: false, fortran: false };
        // SAFETY: these wrappers take no arguments.
        let code = unsafe { enter::<Standard>("MPI_Trial", caller, wrapper, &[]) };
        let text = errors::describe(code, Flavor::Standard).unwrap_or_default();
        (errors::class_of(code, Flavor::Standard), text.display().to_string())
    }

    fn return_errors(call: &Call) {
        call.blame_handle(ObjectKind::Errhandler, MPI_ERRORS_RETURN.word(call.flavor()));
    }

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let (class, text) = failure(|call, _| {
            return_errors(call);
            panic!("the {}th slot is empty", call.name.len())
        });
        assert_eq!(class, Some(MPI_ERR_INTERN.int(Flavor::Standard)));
        assert!(text.contains("MPI_Trial: the 9th slot is empty"), "{text}");
    }

    #[test]
    fn a_missing_function_is_named() {
        let (class, text) = failure(|call, _| {
            return_errors(call);
            Err(call.unsupported())
        });
        assert_eq!(class, Some(MPI_ERR_UNSUPPORTED_OPERATION.int(Flavor::Standard)));
        assert!(text.contains("MPI_Trial: Tutti does not have"), "{text}");
    }
}
