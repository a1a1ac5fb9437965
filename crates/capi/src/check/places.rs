//! Communicators, windows and files, as the launcher must know them to pair the ranks' records.

use super::Checker;
use super::arguments::Arguments;
use crate::kinds;
use crate::prelude::*;
use std::collections::HashMap;
use tutti_check::record::Place;
use tutti_engine::{Context, Engine, Members};

/// By kind and handle.
#[derive(Default)]
pub(super) struct Places(HashMap<(u8, Word), Known>);

pub(super) struct Known {
    context: Context,
    pub place: Place,
    /// The collective calls so far.
    pub calls: u64,
}

impl Places {
    pub fn forget(&mut self, kind: ObjectKind, handle: Word) {
        self.0.remove(&(kind as u8, handle));
    }
}

/// The object of the call's first parameter of the kind `name`, whether that is given by value or by address.
fn subject<T: Managed>(arguments: Arguments, name: &str, owned: &str) -> Option<&'static Object<T>> {
    match arguments.of_kind(name) {
        Some(argument) => kinds::object(argument).ok(),
        None => Object::find(arguments.handle_at((arguments.find(&[owned])?, T::KIND))?, arguments.flavor()),
    }
}

fn measure(context: Context, rank: usize, local: &Members, remote: Option<&Members>) -> Place {
    let (own, other) = (local.fingerprint(), remote.map_or(0, Members::fingerprint));
    let job_size = Engine::get().map_or(0, Engine::job_size);
    let mut members = local.iter().chain(remote.into_iter().flat_map(Members::iter));
    Place {
        // Groups with nothing in common may share a context.
        id: context.to_bits() ^ own ^ other,
        name: 0,
        side: remote.is_some() && own > other,
        rank: rank as u32,
        size: local.len() as u32,
        remote_size: remote.map_or(0, Members::len) as u32,
        is_one_job: members.all(|member| member.index() < job_size),
    }
}

fn measure_communicator(comm: &Communicator) -> Place {
    measure(comm.context(), comm.rank(), comm.members(), comm.is_inter().then(|| comm.peers()))
}

impl Checker {
    /// Where the call runs.
    pub(super) fn place(&mut self, arguments: Arguments) -> Option<&mut Known> {
        if let Some(comm) = arguments.comm() {
            return Some(self.known(comm, arguments, comm.context(), || measure_communicator(comm)));
        }
        if let Some(win) = subject::<Window>(arguments, "win", "owned_win") {
            let measure = || measure(win.context(), win.rank(), win.group().members(), None);
            return Some(self.known(win, arguments, win.context(), measure));
        }
        let file = subject::<File>(arguments, "file", "owned_file")?;
        Some(self.known(file, arguments, file.communicator().context(), || measure_communicator(file.communicator())))
    }

    fn known<T: Managed>(
        &mut self,
        object: &Object<T>,
        arguments: Arguments,
        context: Context,
        measure: impl Fn() -> Place,
    ) -> &mut Known {
        let fresh = || Known { context, place: measure(), calls: 0 };
        let known = self.places.0.entry((T::KIND as u8, object.handle(arguments.flavor()))).or_insert_with(fresh);
        if known.context != context {
            *known = fresh();
        }
        let name = object.given_name().unwrap_or_else(|| T::default_name(object).into());
        // One name for all that have none, or a program that makes millions would fill the catalogue.
        let name =
            if name.is_empty() { format!("an unnamed {}", T::KIND.noun()).into() } else { name.to_string_lossy() };
        known.place.name = self.journal.name(&name);
        known
    }
}
