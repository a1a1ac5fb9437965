//! The observer for `mpiexec --profile`: it times each call, and names the communicator or window that it is on.
//!
//! The engine counts messages and collectives. Accesses to windows and files are counted here, from their arguments.

use super::{Function, Observed, Proceed, Row};
use crate::objects::{Comm, Managed, Object, Type, Win};
use crate::{Flavor, Word};
use std::sync::LazyLock;
use tutti_base::Result;
use tutti_profile::records::Way;

/// Which of a function's words matter.
#[derive(Clone, Copy)]
struct Recipe {
    comm: Option<u8>,
    win: Option<u8>,
    access: Option<Access>,
    renames: bool,
    is_test: bool,
}

/// The data of an access to a window or a file.
#[derive(Clone, Copy)]
struct Access {
    /// Without one, it is a single element.
    count: Option<u8>,
    datatype: u8,
    target: Option<u8>,
    way: Way,
}

static RECIPES: LazyLock<Vec<Recipe>> = LazyLock::new(|| Function::rows().iter().map(Recipe::of).collect());

impl Recipe {
    fn of(row: &Row) -> Self {
        let named = |name: &str| row.place_of(name).map(|place| place as u8);
        let of_kind = |kind: &str| row.parameters.iter().position(|one| one.kind == kind).map(|place| place as u8);
        let way = if matches!(row.name, "MPI_Get" | "MPI_Rget") { Way::In } else { Way::Out };
        let (count, target) = (named("target_count").or(named("count")), named("target_rank"));
        let is_access = target.is_some() || (row.chapter == "files" && count.is_some());
        let datatype = named("target_datatype").or(named("datatype")).filter(|_| is_access);
        let access = datatype.map(|datatype| Access { count, datatype, target, way });
        let is_test = of_kind("flag_out").or(named("outcount")).is_some() && row.name != "MPI_Waitsome";
        Self { is_test, comm: of_kind("comm"), win: of_kind("win"), access, renames: row.name.ends_with("_set_name") }
    }
}

pub(super) fn observe(observed: &Observed, proceed: Proceed) -> Result<()> {
    let (words, flavor) = (observed.words, observed.call.flavor());
    if !tutti_profile::is_on() {
        return proceed(words);
    }
    let (recipe, word) = (&RECIPES[observed.function as usize], |place: u8| words[usize::from(place)]);
    let comm = recipe.comm.and_then(|place| Comm::find(word(place), flavor));
    let win = recipe.win.and_then(|place| Win::find(word(place), flavor));
    let context = comm.map(|comm| comm.context()).or_else(|| win.map(|win| win.context()));
    let describe = || {
        let of_comm = comm.map(|comm| name(comm, "communicator", comm.size()));
        (observed.function.row().name, of_comm.or_else(|| win.map(|win| name(win, "window", win.size()))))
    };
    let bits = context.map_or(0, |context| context.to_bits());
    let Some(mut call) = tutti_profile::Call::begin(observed.function as u16, bits, describe) else {
        return proceed(words);
    };
    call.is_test = recipe.is_test;
    proceed(words)?;
    if let Some(access) = &recipe.access {
        call.set_bytes(access.note(word, win, flavor));
    }
    if recipe.renames {
        tutti_profile::rename_places();
    }
    Ok(())
}

impl Access {
    /// Counts the traffic of an access that has succeeded, and gives its bytes.
    fn note(&self, word: impl Fn(u8) -> Word, win: Option<&Win>, flavor: Flavor) -> usize {
        let size = Type::find(word(self.datatype), flavor).map_or(0, |datatype| datatype.size());
        let bytes = size.saturating_mul(self.count.map_or(1, |place| word(place) as usize));
        match win.zip(self.target.map(|place| word(place) as usize)) {
            Some((win, rank)) if rank >= win.size() => return 0,
            Some((win, rank)) => win.note_access(rank, self.way, bytes),
            None => {}
        }
        bytes
    }
}

/// Those without a name go by their size, so that one which is made again and again is still one line.
fn name<T: Managed>(object: &Object<T>, noun: &str, size: usize) -> String {
    let name = object.given_name().unwrap_or_else(|| T::default_name(object).into());
    if name.is_empty() { format!("(unnamed {noun} of {size})") } else { name.to_string_lossy().into_owned() }
}
