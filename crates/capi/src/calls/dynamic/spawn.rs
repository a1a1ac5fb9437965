//! Spawning, and a spawned job's parent.
#![allow(clippy::too_many_arguments, reason = "the standard's")]

use super::root_rank;
use crate::calls::communicators::deliver;
use crate::prelude::*;
use std::ffi::OsStr;
use std::sync::OnceLock;
use tutti_engine::Context;
use tutti_world::Program;

/// The parent communicator's handle, and its context, since a handle is used again some time after it is freed.
static PARENT: OnceLock<(Word, Context)> = OnceLock::new();

/// `MPI_Init`'s part in a spawn.
pub(in crate::calls) fn meet_parents(world: &Communicator) -> Result<()> {
    if let Some(parent) = world.connect_to_parents()? {
        let parent = Comm::create(parent)?;
        parent.give_name(OsStr::new("MPI_COMM_PARENT"));
        PARENT.get_or_init(|| (parent.handle(Flavor::Standard), parent.context()));
    }
    Ok(())
}

pub(crate) fn comm_get_parent(call: &Call, parent: New<Communicator>) -> Result<()> {
    let find = |&(handle, context)| Comm::find(handle, call.flavor()).filter(|comm| comm.context() == context);
    match PARENT.get().and_then(find) {
        Some(comm) => parent.set(comm),
        None => parent.set_null(),
    }
    Ok(())
}

/// # Safety
/// `command` must be a string, and `arguments` null or a list of strings that ends in a null pointer.
unsafe fn program(command: Lazy, arguments: Lazy, processes: i32, info: Option<Info>) -> Result<Program> {
    ensure!(processes >= 0, Arg, "maxprocs is {processes}; give 0 or more");
    let info = info.unwrap_or_default();
    let pair = |(key, value): (&OsStr, &OsStr)| Some((key.to_str()?.to_owned(), value.to_str()?.to_owned()));
    let info = info.iter().map(pair).collect::<Option<_>>();
    let info = info.ok_or_else(|| error!(InfoValue, "info holds bytes that are not text; give ASCII or UTF-8"))?;
    // SAFETY: the caller's.
    let (command, arguments) = unsafe { (command.text()?, arguments.texts()?) };
    Ok(Program { command: command.into(), arguments, processes: processes as usize, info })
}

/// Only the root calls `programs`. Everyone's `codes` hear of a success, but only the root knows how many failed.
fn spawn(
    call: &Call,
    (comm, root): (&Comm, Root),
    programs: impl FnOnce() -> Result<Vec<Program>>,
    codes: Lazy,
    made: New<Communicator>,
) -> Result<()> {
    let mut wanted = 0;
    let counted = || programs().inspect(|programs| wanted = programs.iter().map(|program| program.processes).sum());
    let (children, counts) = match comm.spawn(root_rank(comm, root)?, counted) {
        Ok((children, counts)) => (Ok(children), counts),
        Err(error) => (Err(error), vec![[wanted, 0]]),
    };
    if codes.word() != MPI_ERRCODES_IGNORE.word(call.flavor()) {
        // SAFETY: there is a code for each process that was asked for.
        let codes = unsafe { codes.slice_mut(counts.iter().map(|[wanted, _]| wanted).sum()) }?;
        let have_started = counts.iter().flat_map(|&[wanted, started]| (0..wanted).map(move |index| index < started));
        for (code, has_started) in codes.iter_mut().zip(have_started) {
            *code = if has_started { MPI_SUCCESS } else { MPI_ERR_SPAWN }.int(call.flavor());
        }
    }
    deliver(children, None, made)
}

pub(crate) fn comm_spawn(
    call: &Call,
    command: Lazy,
    arguments: Lazy,
    processes: i32,
    info: Lazy,
    root: Root,
    comm: &Comm,
    made: New<Communicator>,
    codes: Lazy,
) -> Result<()> {
    // SAFETY: these are the root's arguments.
    let programs = || Ok(vec![unsafe { program(command, arguments, processes, info.hints()?) }?]);
    spawn(call, (comm, root), programs, codes, made)
}

pub(crate) fn comm_spawn_multiple(
    call: &Call,
    count: i32,
    commands: Lazy,
    arguments: Lazy,
    processes: Lazy,
    infos: Lazy,
    root: Root,
    comm: &Comm,
    made: New<Communicator>,
    codes: Lazy,
) -> Result<()> {
    let programs = || {
        ensure!(count > 0, Arg, "count is {count}; give at least one command");
        let count = count as usize;
        // SAFETY: these are the root's arguments, and each array has `count` entries, unless it is MPI_ARGVS_NULL.
        unsafe {
            let lists = if arguments.word() == 0 { vec![arguments; count] } else { arguments.pointers(count)? };
            let rows = commands.pointers(count)?.into_iter().zip(lists).zip(processes.slice::<i32>(count)?);
            let rows = rows.zip(infos.handles(ObjectKind::Info, count)?);
            rows.map(|(((command, list), &processes), info)| program(command, list, processes, info.hints()?)).collect()
        }
    };
    spawn(call, (comm, root), programs, codes, made)
}
