//! The tool information interface, `MPI_T`. It may be used before `MPI_Init` and after `MPI_Finalize`, by any thread.

pub(crate) mod categories;
pub(crate) mod control;
pub(crate) mod events;
pub(crate) mod performance;

use crate::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// Everything that tools have allocated. The last `MPI_T_finalize` frees it.
struct Tools {
    initializations: usize,
    controls: Handles<control::Handle>,
    sessions: Handles<Handles<performance::Handle>>,
    registrations: Handles<events::Registration>,
}

static TOOLS: Mutex<Tools> = Mutex::new(Tools::NONE);

impl Tools {
    const NONE: Self =
        Self { initializations: 0, controls: Handles::NONE, sessions: Handles::NONE, registrations: Handles::NONE };
}

fn tools() -> Result<MutexGuard<'static, Tools>> {
    Some(lock(&TOOLS)).filter(|tools| tools.initializations > 0).ok_or_else(|| refusal(MPI_T_ERR_NOT_INITIALIZED))
}

/// Values by handle. No handle is given twice, so a stale one, or one of another kind, names nothing.
struct Handles<T>(BTreeMap<Word, T>);

impl<T> Handles<T> {
    const NONE: Self = Self(BTreeMap::new());

    fn add(&mut self, value: T) -> Word {
        let handle = fresh_handle();
        self.0.insert(handle, value);
        handle
    }

    fn get(&mut self, handle: Word) -> Result<&mut T> {
        self.0.get_mut(&handle).ok_or_else(|| refusal(MPI_T_ERR_INVALID_HANDLE))
    }

    fn remove(&mut self, handle: Word) -> Result<T> {
        self.0.remove(&handle).ok_or_else(|| refusal(MPI_T_ERR_INVALID_HANDLE))
    }
}

fn fresh_handle() -> Word {
    use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    // Above the constants that stand for handles, and above the enumerations.
    static NEXT: AtomicI64 = AtomicI64::new(1 << 16);
    NEXT.fetch_add(1, Relaxed)
}

/// The error that returns as exactly this `MPI_T_ERR_` constant.
fn refusal(class: Constant) -> Error {
    Error::from_callback(class.name(), class.int(Flavor::Standard))
}

/// What an `MPI_T` call returns for `error`. There are no handlers, and no codes besides the classes.
pub(crate) fn tool_code(error: &Error, flavor: Flavor) -> i32 {
    let class = ERROR_CLASSES.iter().find(|class| Some(class.int(Flavor::Standard)) == error.callback_code());
    class.unwrap_or(&MPI_T_ERR_INVALID).int(flavor)
}

/// The entry at `index` of one of the lists that tools look through.
fn entry<T: Copy>(list: &[T], index: i32) -> Result<T> {
    drop(tools()?);
    usize::try_from(index)
        .ok()
        .and_then(|index| list.get(index).copied())
        .ok_or_else(|| refusal(MPI_T_ERR_INVALID_INDEX))
}

fn count<T>(list: &[T], count: Out<i32>) -> Result<()> {
    tools().map(|_| count.set(list.len() as i32))
}

fn find<T>(list: &[T], is_it: impl Fn(&T) -> bool, index: Out<i32>) -> Result<()> {
    drop(tools()?);
    list.iter().position(is_it).map(|found| index.set(found as i32)).ok_or_else(|| refusal(MPI_T_ERR_INVALID_NAME))
}

/// Stores a result that the caller may have declined with a null pointer.
fn tell<T: crate::kinds::Output>(place: Option<Out<T>>, value: T) {
    if let Some(place) = place {
        place.set(value);
    }
}

fn tell_type(place: Option<New<Datatype>>, datatype: tutti_datatype::Predefined) {
    if let Some(place) = place {
        place.set(predefined_type(datatype));
    }
}

/// No hints are known, for any object.
fn tell_hints(place: Option<New<SharedInfo>>) -> Result<()> {
    place.map_or(Ok(()), |place| place.create(Info::new()).map(drop))
}

pub(crate) fn t_init_thread(required: Choice, provided: Out<Constant>) -> Result<()> {
    let levels = [MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE];
    provided.set(required.select(&levels.map(|level| (level, level)))?);
    lock(&TOOLS).initializations += 1;
    Ok(())
}

pub(crate) fn t_finalize() -> Result<()> {
    events::deliver();
    let mut tools = tools()?;
    tools.initializations -= 1;
    if tools.initializations == 0 {
        *tools = Tools::NONE;
        events::update_listening(tools);
    }
    Ok(())
}
