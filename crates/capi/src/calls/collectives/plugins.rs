//! Registering and listing collective algorithms.

use crate::prelude::*;
use tutti_collective::{PluginAlgorithm, algorithms, configure, register_plugin};

pub(crate) fn mpix_coll_register(algorithm: Lazy) -> Result<()> {
    // Libraries named in the settings come first on every rank, whenever the program registers its own.
    configure()?;
    // SAFETY: the argument has this type, and the header says what it must hold.
    unsafe { register_plugin(&algorithm.slice::<PluginAlgorithm>(1)?[0]) }
}

pub(crate) fn mpix_coll_get_algorithm(
    index: usize,
    collective: StringOut,
    name: StringOut,
    flag: Out<bool>,
) -> Result<()> {
    configure()?;
    let found =
        algorithms().flat_map(|it| it.collectives.iter().map(|collective| (collective.name(), it.name))).nth(index);
    if let Some(found) = found {
        collective.set(found.0);
        name.set(found.1);
    }
    flag.set(found.is_some());
    Ok(())
}
