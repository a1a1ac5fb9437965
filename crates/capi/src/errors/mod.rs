//! From an [`Error`] to a handler and a return code.

mod added;
mod codes;

pub(crate) use added::{ADDED, LAST_USED_CODE};
pub use codes::{class_of, code_for, describe};

use crate::objects::{Comm, Errhandler, HeldErrhandler, Managed, Object, ObjectKind, Window, comm_self, comm_world};
use crate::{Flavor, Word, lifecycle};
use std::fmt::Display;
use tutti_base::Error;
use tutti_engine::Context;
use tutti_io::File;
use tutti_world::{Communicator, Session};

/// The handle whose error handler gets a call's error. It may be invalid.
#[derive(Clone, Copy)]
pub(crate) struct Culprit {
    pub kind: ObjectKind,
    pub handle: Word,
}

impl Culprit {
    /// That of a call which concerns no object.
    pub const NONE: Self = Self { kind: ObjectKind::Info, handle: 0 };

    /// The file, window or communicator whose requests have `context`, unless it was freed. It searches.
    #[cold]
    #[inline(never)]
    pub fn with_context(context: Context, flavor: Flavor) -> Option<Self> {
        fn search<T: Managed>(flavor: Flavor, is_it: impl Fn(&T) -> bool) -> Option<Culprit> {
            T::table().search(|object| is_it(object).then(|| Culprit { kind: T::KIND, handle: object.handle(flavor) }))
        }
        let has_context = |comm: &Communicator| comm.context() == context.point_to_point();
        let predefined = || {
            let comm = comm_world().into_iter().chain(comm_self()).find(|comm| has_context(comm))?;
            Some(Self { kind: ObjectKind::Comm, handle: comm.handle(flavor) })
        };
        search(flavor, |file: &File| file.communicator().context() == context)
            .or_else(|| search(flavor, |window: &Window| window.context() == context))
            .or_else(predefined)
            .or_else(|| search(flavor, has_context))
    }

    /// The handler that an object made from it starts with, if it has one to pass on.
    pub fn inheritance(self, flavor: Flavor) -> Option<HeldErrhandler> {
        match self.kind {
            ObjectKind::Comm => Comm::find(self.handle, flavor)?.errhandler(),
            _ => self.errhandler(flavor),
        }
    }

    /// The handler of its errors, if it is valid.
    pub fn errhandler(self, flavor: Flavor) -> Option<HeldErrhandler> {
        /// As in MPICH, an object that never had a handler set or passed on follows `MPI_COMM_WORLD`'s.
        fn of<T: Managed>(handle: Word, flavor: Flavor) -> Option<HeldErrhandler> {
            let object = Object::<T>::find(handle, flavor)?;
            let followed = || comm_world().filter(|_| !object.is_predefined())?.errhandler();
            // A user's function for communicators cannot be shown a window.
            let errhandler = object.errhandler().or_else(|| followed()?.for_kind(T::KIND).ok());
            Some(errhandler.unwrap_or_else(HeldErrhandler::fatal))
        }
        match self.kind {
            ObjectKind::Comm => of::<Communicator>(self.handle, flavor),
            ObjectKind::Win => of::<Window>(self.handle, flavor),
            ObjectKind::File => Some(crate::objects::file_errhandler(Object::find(self.handle, flavor))),
            ObjectKind::Session => of::<Session>(self.handle, flavor),
            ObjectKind::Errhandler => Object::find(self.handle, flavor).map(HeldErrhandler::hold),
            _ => None,
        }
    }

    /// Has its handler deal with the error `code`. A fatal one prints `message`. Returns the code as the handler left it.
    pub fn invoke(self, flavor: Flavor, mut code: i32, message: &dyn Display) -> i32 {
        let own = self.errhandler(flavor).map(|errhandler| (errhandler, self.handle));
        let (errhandler, mut handle) = own.unwrap_or_else(|| default_errhandler(flavor));
        match &**errhandler {
            Errhandler::Return => {}
            Errhandler::Fatal => {
                // The job's status is the class, unless a shell would take that for success or a signal.
                let status = class_of(code, flavor).filter(|class| (1..126).contains(class)).unwrap_or(1);
                lifecycle::abort(status, &message.to_string())
            }
            Errhandler::User(callback, _) => {
                if handle == errhandler.handle(flavor) {
                    // The call was to make the object that this handler is for.
                    handle = callback.kind.null().word(flavor);
                }
                // SAFETY: the user vouched for the function when creating the handler.
                unsafe { (callback.function)(&mut handle, &mut code) }
            }
        }
        code
    }
}

/// The handler for errors that concern no valid object, and the handle that it is shown.
///
/// MPI 4.0 moved these errors from `MPI_COMM_WORLD` to `MPI_COMM_SELF`. Older programs set a handler only on the
/// former, so it serves until the latter has one.
fn default_errhandler(flavor: Flavor) -> (HeldErrhandler, Word) {
    let mut communicators = comm_self().into_iter().chain(comm_world());
    let set = communicators.find_map(|comm| Some((comm.errhandler()?, comm.handle(flavor))));
    set.unwrap_or_else(|| (HeldErrhandler::fatal(), 0))
}

/// Raises `error` for the function `name`, and gives the code to return if the handler comes back.
#[cold]
#[inline(never)]
pub(crate) fn raise(name: &'static str, flavor: Flavor, culprit: Culprit, error: Error) -> i32 {
    if name.starts_with("MPI_T_") {
        return crate::calls::tools::tool_code(&error, flavor);
    }
    let error = error.within(name);
    let code = code_for(&error, flavor);
    let left = culprit.invoke(flavor, code, &format_args!("{error} ({})", error.class().name()));
    // As in MPICH, a file's handler may change the code that is returned.
    if culprit.kind == ObjectKind::File { left } else { code }
}
