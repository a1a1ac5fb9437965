//! The handles that the program has made and not yet freed.

use super::Checker;
use super::arguments::Arguments;
use super::plan::Plan;
use crate::prelude::*;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use tutti_check::Mistake;
use tutti_check::record::{Index, Leftover};

#[derive(Default)]
pub(super) struct Handles {
    /// By kind and handle. An error handler's is given out many times, and must be freed as often.
    sites: HashMap<(u8, Word), Vec<Index>>,
    counts: BTreeMap<(Index, &'static str), u64>,
}

impl Handles {
    fn add(&mut self, kind: ObjectKind, handle: Word, site: Index) {
        self.sites.entry((kind as u8, handle)).or_default().push(site);
        *self.counts.entry((site, kind.noun())).or_default() += 1;
    }

    pub fn remove(&mut self, kind: ObjectKind, handle: Word) {
        let Entry::Occupied(mut sites) = self.sites.entry((kind as u8, handle)) else { return };
        if let Some(site) = sites.get_mut().pop() {
            self.counts.entry((site, kind.noun())).and_modify(|count| *count -= 1);
        }
        if sites.get().is_empty() {
            sites.remove();
        }
    }

    pub fn leftovers(&self) -> impl Iterator<Item = Leftover> {
        self.counts.iter().filter(|(_, count)| **count > 0).map(|(&(site, noun), &count)| {
            let mistake = if noun == ObjectKind::Message.noun() { Mistake::NeverReceived } else { Mistake::Leak };
            Leftover { mistake, site, noun: noun.to_owned(), count }
        })
    }
}

/// Whether `handle` names an object that the program can free.
fn is_own(kind: ObjectKind, handle: Word, flavor: Flavor) -> bool {
    fn is_made<T: Managed>(handle: Word, flavor: Flavor) -> bool {
        Object::<T>::find(handle, flavor).is_some_and(|object| !object.is_predefined())
    }
    match kind {
        ObjectKind::Group => is_made::<Group>(handle, flavor),
        ObjectKind::Datatype => is_made::<Datatype>(handle, flavor),
        ObjectKind::Errhandler => is_made::<Errhandler>(handle, flavor),
        ObjectKind::Message => is_made::<Message>(handle, flavor),
        _ => handle != kind.null().word(flavor),
    }
}

impl Checker {
    /// Notes what a call that has succeeded has made, and whether it has freed the handle that was `doomed`.
    pub(super) fn note_handles(&mut self, plan: &Plan, arguments: Arguments, doomed: Option<Word>) {
        if let Some((parameter @ (_, kind), handle)) = plan.frees.zip(doomed)
            && arguments.handle_at(parameter) != doomed
        {
            self.handles.remove(kind, handle);
            self.places.forget(kind, handle);
        }
        for &parameter @ (_, kind) in &plan.makes {
            if let Some(handle) = arguments.handle_at(parameter).filter(|&made| is_own(kind, made, arguments.flavor()))
            {
                self.handles.add(kind, handle, self.journal.site(arguments.name));
            }
        }
    }
}
