//! What each function is to the checker, worked out from its row in the API table.

use crate::objects::ObjectKind;
use crate::observation::{Function, Row};
use std::sync::LazyLock;

/// The collectives on windows and files that move no data.
const ALSO_COLLECTIVE: [&str; 9] = [
    "win_fence",
    "win_free",
    "file_close",
    "file_preallocate",
    "file_seek_shared",
    "file_set_atomicity",
    "file_set_size",
    "file_set_view",
    "file_sync",
];

/// Sessions are not here, since MPI never ends while one is left.
const HANDLES: [(&str, ObjectKind); 9] = [
    ("comm", ObjectKind::Comm),
    ("group", ObjectKind::Group),
    ("datatype", ObjectKind::Datatype),
    ("op", ObjectKind::Op),
    ("info", ObjectKind::Info),
    ("errhandler", ObjectKind::Errhandler),
    ("message", ObjectKind::Message),
    ("win", ObjectKind::Win),
    ("file", ObjectKind::File),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It sends a message, receives one, or does both.
    Transfer,
    MatchedReceive,
    Probe,
    Collective,
    /// It has a buffer or makes a request, and concerns no other rank in a way that is checked.
    Local,
    Start,
    /// A wait or a test.
    Complete,
    /// It asks about requests without ending them.
    Look,
    Cancel,
    FreeRequest,
    /// It may open or close MPI.
    Lifecycle,
    Abort,
    Other,
}

/// Where a handle's address is among the arguments.
pub(super) type HandleParameter = (usize, ObjectKind);

pub(super) struct Plan {
    pub role: Role,
    pub is_persistent: bool,
    /// Whether it names a datatype for both its own and a target's memory.
    pub is_one_sided: bool,
    /// The handles that the caller must free.
    pub makes: Vec<HandleParameter>,
    pub frees: Option<HandleParameter>,
}

impl Plan {
    pub fn of(function: Function) -> &'static Self {
        static PLANS: LazyLock<Vec<Plan>> = LazyLock::new(|| Function::rows().iter().map(Plan::new).collect());
        &PLANS[function as usize]
    }

    fn new(row: &'static Row) -> Self {
        let handles = |prefix: &'static str| {
            row.parameters.iter().enumerate().filter_map(move |(index, parameter)| {
                let name = parameter.kind.strip_prefix(prefix)?;
                HANDLES.iter().find(|handle| handle.0 == name).map(|handle| (index, handle.1))
            })
        };
        let is_lent = row.body == "comm_get_parent" || row.body.starts_with("type_create_f90");
        Self {
            role: role(row),
            is_persistent: row.name.ends_with("_init"),
            is_one_sided: row.place_of("target_datatype").is_some(),
            makes: handles("new_").filter(|_| !is_lent).collect(),
            frees: handles("owned_").next(),
        }
    }
}

fn role(row: &Row) -> Role {
    let has = |kinds: &[&str]| row.parameters.iter().any(|parameter| kinds.contains(&parameter.kind));
    let is_file_access = row.chapter == "files" && has(&["send_block", "receive_block"]);
    let is_constructor = has(&["new_comm", "new_win", "new_file"]) && row.body != "comm_create_group";
    let moves_data = row.chapter == "collectives"
        || has(&["root", "send_block", "receive_block"])
        || row.body.starts_with("neighbor");
    let is_collective = (has(&["comm"]) && (moves_data || is_constructor))
        || (is_file_access && (row.name.contains("_all") || row.name.contains("_ordered")))
        || ALSO_COLLECTIVE.contains(&row.body);
    match row.body {
        "start" | "startall" => Role::Start,
        "cancel" => Role::Cancel,
        "request_free" => Role::FreeRequest,
        "abort" => Role::Abort,
        "init" | "init_thread" | "finalize" | "session_init" | "session_finalize" => Role::Lifecycle,
        body if body.starts_with("request_get_status") => Role::Look,
        body if body.ends_with("probe") => Role::Probe,
        _ if has(&["request_slot", "requests"]) => Role::Complete,
        _ if has(&["owned_message"]) => Role::MatchedReceive,
        _ if has(&["dest", "source"]) && row.place_of("partitions").is_none() => Role::Transfer,
        _ if is_collective => Role::Collective,
        _ if is_file_access || has(&["request_out"]) => Role::Local,
        _ => Role::Other,
    }
}

#[test]
fn roles_follow_from_the_table() {
    use Function as F;
    let expected = [
        (Role::Transfer, &[F::Rsend, F::IsendrecvReplace, F::RecvInit, F::MpixIsendObject][..]),
        (Role::Collective, &[F::Ibarrier, F::NeighborAlltoallwInit, F::MpixAllgatherw, F::CommIdup, F::FileIreadAll]),
        (Role::Local, &[F::Rput, F::PsendInit, F::FileIwrite, F::GrequestStart]),
        (Role::Complete, &[F::Wait, F::Testsome]),
        (Role::Other, &[F::ReduceLocal, F::CommCreateGroup, F::CommFree, F::GetAccumulate, F::FileReadAllEnd]),
    ];
    for (role, functions) in expected {
        functions.iter().for_each(|&function| assert_eq!(Plan::of(function).role, role, "{}", function.row().name));
    }
}
