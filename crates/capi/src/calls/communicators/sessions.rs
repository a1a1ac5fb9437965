//! Sessions and their process sets.

use super::groups::deliver_group;
use crate::prelude::*;
use tutti_world::ProcessSet;

pub(crate) fn session_init(info: Option<&Info>, _inherited: &Object<Errhandler>, made: New<Session>) -> Result<()> {
    let session = Session::with_info(info.unwrap_or(&Info::new()))?;
    made.create(session.clone()).map(drop).or_else(|error| session.finalize().and(Err(error)))
}

pub(crate) fn session_finalize(session: Owned<Session>) -> Result<()> {
    // The handle outlives the work, so that its error handler hears of a failure.
    session.finalize()?;
    session.free().map(drop)
}

pub(crate) fn session_get_info(session: &Session, info: New<SharedInfo>) -> Result<()> {
    info.create(session.info()).map(drop)
}

pub(crate) fn session_get_num_psets(_: &Session, _: Option<&Info>, count: Out<usize>) -> Result<()> {
    count.set(ProcessSet::ALL.len());
    Ok(())
}

pub(crate) fn session_get_nth_pset(_: &Session, _: Option<&Info>, index: usize, name: SizedString) -> Result<()> {
    let count = ProcessSet::ALL.len();
    ensure!(index < count, Arg, "n: there is no process set {index}; give 0 to {}", count - 1);
    name.set(ProcessSet::ALL[index].name());
    Ok(())
}

pub(crate) fn session_get_pset_info(session: &Session, name: &str, info: New<SharedInfo>) -> Result<()> {
    info.create(session.process_set_info(ProcessSet::from_name(name)?)).map(drop)
}

pub(crate) fn group_from_session_pset(call: &Call, session: &Session, name: &str, made: New<Group>) -> Result<()> {
    made.set_null();
    deliver_group(call, session.group(ProcessSet::from_name(name)?), made)
}
