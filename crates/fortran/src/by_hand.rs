//! The shims that the table cannot describe: those with lists of strings, or with callbacks that share one state.
#![allow(clippy::too_many_arguments, reason = "they are the standard's")]

use crate::routines::c;
use crate::views::{View, report, string, value};
use crate::{Word, helpers, sentinels};
use std::mem::transmute;

type Entry5 = unsafe extern "C" fn(Word, Word, Word, Word, Word) -> i32;
type Entry8 = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word) -> i32;
type Entry9 = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word) -> i32;

/// C's list of strings, which ends in a null pointer.
struct Strings {
    _texts: Vec<Vec<u8>>,
    pointers: Vec<Word>,
}

impl Strings {
    fn new(mut texts: Vec<Vec<u8>>) -> Self {
        Self { pointers: texts.iter_mut().map(View::word).chain([0]).collect(), _texts: texts }
    }

    /// The strings of `length`, `step` bytes apart from `first`, up to a blank one.
    unsafe fn up_to_blank(first: Word, length: Word, step: Word) -> Self {
        let texts = (0..).map(|index| string(first + index * step, length));
        Self::new(texts.take_while(|text| text.len() > 1).collect())
    }
}

/// Only the root's programs are significant, so the others' may be anything.
unsafe fn is_root(root: Word, comm: Word) -> bool {
    let mut rank = -1;
    c::PMPI_Comm_rank(comm, &raw mut rank as Word);
    Word::from(rank) == root
}

fn error_codes(address: Word) -> Word {
    if address == sentinels::errcodes_ignore() { 0 } else { address }
}

pub unsafe fn comm_spawn(
    command: Word,
    argv: Word,
    maxprocs: Word,
    info: Word,
    root: Word,
    comm: Word,
    intercomm: Word,
    errcodes: Word,
    ierror: Word,
    command_length: Word,
    argv_length: Word,
    entry: Entry8,
) {
    let (maxprocs, info) = (value::<i32>(maxprocs), value::<u32>(info));
    let (root, comm) = (value::<i32>(root), value::<u32>(comm));
    let has_arguments = argv != sentinels::argv_null() && is_root(root, comm);
    let mut arguments = has_arguments.then(|| Strings::up_to_blank(argv, argv_length, argv_length));
    let argv = arguments.as_mut().map_or(0, |arguments| arguments.pointers.word());
    let mut command = string(command, command_length);
    report(entry(command.word(), argv, maxprocs, info, root, comm, intercomm, error_codes(errcodes)), ierror);
}

pub unsafe fn comm_spawn_multiple(
    count: Word,
    commands: Word,
    argvs: Word,
    maxprocs: Word,
    infos: Word,
    root: Word,
    comm: Word,
    intercomm: Word,
    errcodes: Word,
    ierror: Word,
    command_length: Word,
    argv_length: Word,
    entry: Entry9,
) {
    let (count, root, comm) = (value::<i32>(count), value::<i32>(root), value::<u32>(comm));
    let programs = 0..if is_root(root, comm) { count } else { 0 };
    let command = |program| string(commands + program * command_length, command_length);
    let mut commands = Strings::new(programs.clone().map(command).collect());
    // A program's arguments are a row of a matrix that is stored by columns.
    let row = |program| Strings::up_to_blank(argvs + program * argv_length, argv_length, count * argv_length);
    let mut rows: Vec<_> = programs.filter(|_| argvs != sentinels::argvs_null()).map(row).collect();
    let mut lists: Vec<_> = rows.iter_mut().map(|row| row.pointers.word()).collect();
    let (commands, argvs) = (commands.pointers.word(), if lists.is_empty() { 0 } else { lists.word() });
    report(entry(count, commands, argvs, maxprocs, infos, root, comm, intercomm, error_codes(errcodes)), ierror);
}

/// Calls the Fortran subroutine at `$address` with references, and gives what it stored in its last, `ierror`.
macro_rules! call_back {
    ($address:expr, $($argument:expr),*) => {{
        let mut code = 0;
        let subroutine = transmute::<Word, unsafe extern "C" fn($(call_back!(@type $argument),)* &mut i32)>($address);
        subroutine($($argument as Word,)* &mut code);
        code
    }};
    (@type $argument:expr) => { Word };
}

struct Grequest {
    query: Word,
    free: Word,
    cancel: Word,
    /// The address of the caller's variable: programs expect a callback to be able to change it.
    state: Word,
}

pub unsafe fn grequest_start(
    query: Word,
    free: Word,
    cancel: Word,
    state: Word,
    request: Word,
    ierror: Word,
    entry: Entry5,
) {
    unsafe extern "C" fn on_query(own: &Grequest, status: Word) -> i32 {
        call_back!(own.query, own.state, status)
    }
    unsafe extern "C" fn on_free(own: Box<Grequest>) -> i32 {
        call_back!(own.free, own.state)
    }
    unsafe extern "C" fn on_cancel(own: &Grequest, is_complete: i32) -> i32 {
        let mut is_complete = i32::from(is_complete != 0);
        call_back!(own.cancel, own.state, &raw mut is_complete)
    }
    let own = Box::into_raw(Box::new(Grequest { query, free, cancel, state }));
    let [query, free, cancel] = [on_query as *const (), on_free as _, on_cancel as _].map(|function| function as Word);
    let code = entry(query, free, cancel, own as Word, request);
    if code != 0 {
        drop(Box::from_raw(own));
    }
    report(code, ierror);
}

struct Datarep {
    /// The conversions for reading and for writing.
    conversions: [Word; 2],
    extent: Word,
    state: Word,
}

pub use register_datarep as register_datarep_c;

pub unsafe fn register_datarep(
    name: Word,
    read: Word,
    write: Word,
    extent: Word,
    state: Word,
    ierror: Word,
    name_length: Word,
    entry: Entry5,
) {
    /// The count is an `int` or an `MPI_Count`, and the Fortran subroutine reads as much of it.
    unsafe extern "C" fn convert<const WAY: usize>(
        user: Word,
        mut datatype: i32,
        mut count: Word,
        file: Word,
        mut position: Word,
        own: &Datarep,
    ) -> i32 {
        let mut state = own.state;
        call_back!(
            own.conversions[WAY],
            user,
            &raw mut datatype,
            &raw mut count,
            file,
            &raw mut position,
            &raw mut state
        )
    }
    unsafe extern "C" fn on_extent(mut datatype: i32, extent: Word, own: &Datarep) -> i32 {
        let mut state = own.state;
        call_back!(own.extent, &raw mut datatype, extent, &raw mut state)
    }
    // A representation is registered for the life of the process.
    let own = Box::into_raw(Box::new(Datarep { conversions: [read, write], extent, state: value::<i64>(state) }));
    let unless_null =
        |given, function: *const ()| if helpers::is_null_conversion(given) { 0 } else { function as Word };
    let (read, write) = (unless_null(read, convert::<0> as _), unless_null(write, convert::<1> as _));
    let code = entry(string(name, name_length).word(), read, write, on_extent as *const () as Word, own as Word);
    if code != 0 {
        drop(Box::from_raw(own));
    }
    report(code, ierror);
}
