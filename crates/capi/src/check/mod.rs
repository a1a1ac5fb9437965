//! The checker's observer: it reads each call's arguments by their kinds, and tells [`tutti_check`] what they mean.
//!
//! It never holds its lock while a call runs, and it leaves an argument that it cannot read for the call to refuse.

mod arguments;
mod collectives;
mod handles;
mod messages;
mod operations;
mod places;
mod plan;
mod requests;

use crate::objects::ObjectKind;
use crate::observation::{Observed, Proceed};
use crate::{Word, lifecycle};
use arguments::Arguments;
use plan::{Plan, Role};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard};
use tutti_base::{Result, lock, settings};
use tutti_check::rank::{Journal, Memory};
use tutti_check::record::Record;
use tutti_engine::Engine;

/// Set if there turns out to be no launcher to tell.
static IS_FUTILE: AtomicBool = AtomicBool::new(false);

/// All that the checker knows of this process.
#[derive(Default)]
struct Checker {
    journal: Journal,
    is_connected: bool,
    memory: Memory,
    places: places::Places,
    handles: handles::Handles,
    requests: requests::Ledger,
    course: operations::Course,
    claimed: messages::Claimed,
}

fn checker() -> MutexGuard<'static, Checker> {
    static CHECKER: LazyLock<Mutex<Checker>> = LazyLock::new(Mutex::default);
    lock(&CHECKER)
}

pub(crate) fn observe(observed: &Observed, proceed: Proceed) -> Result<()> {
    if IS_FUTILE.load(Relaxed) {
        return proceed(observed.words);
    }
    let plan = Plan::of(observed.function);
    let arguments = Arguments::new(observed);
    let doomed = plan.frees.and_then(|parameter| arguments.handle_at(parameter));
    if plan.is_one_sided {
        checker().note_one_sided(arguments);
    }
    let result = match plan.role {
        Role::Transfer | Role::MatchedReceive | Role::Collective | Role::Local => {
            operations::perform(plan, arguments, proceed)
        }
        Role::Probe => proceed(observed.words).inspect(|()| messages::note_probe(arguments)),
        Role::Start => requests::start(arguments, proceed),
        Role::Complete => requests::complete(arguments, proceed),
        Role::Look => proceed(observed.words).inspect(|()| requests::note_look(arguments)),
        Role::Cancel => proceed(observed.words).inspect(|()| requests::note_cancel(arguments)),
        Role::FreeRequest => requests::free(arguments, proceed),
        Role::Abort => {
            checker().journal.flush();
            proceed(observed.words)
        }
        Role::Lifecycle | Role::Other => proceed(observed.words),
    };
    if result.is_err() {
        // The error handler may well end the job.
        checker().journal.flush();
    } else if plan.role == Role::Lifecycle || doomed.is_some() || !plan.makes.is_empty() {
        let mut checker = checker();
        checker.note_handles(plan, arguments, doomed);
        checker.follow_lifecycle()?;
    }
    result
}

/// Notes that the library has freed a handle that a callback gave away.
pub(crate) fn note_taken_over(kind: ObjectKind, handle: Word) {
    if settings::CHECK.get() {
        checker().handles.remove(kind, handle);
    }
}

impl Checker {
    /// Connects once there is an engine, and tells of what is left whenever that may have changed while MPI is closed.
    fn follow_lifecycle(&mut self) -> Result<()> {
        let Some(client) = Engine::get().map(Engine::client) else { return Ok(()) };
        if !client.hears_of_blockages() {
            if !IS_FUTILE.swap(true, Relaxed) && client.rank() == 0 {
                eprintln!("tutti: {} works only under Tutti's mpiexec, so nothing is checked", settings::CHECK.name);
            }
            return Ok(());
        }
        if !std::mem::replace(&mut self.is_connected, true) {
            // Even with no records, the launcher must know that this rank has not finalized.
            client.send_record(tutti_check::TOPIC, &[]);
            self.journal.connect(Box::new(|batch| _ = client.send_record(tutti_check::TOPIC, batch)))?;
        }
        if lifecycle::require_open().is_err() {
            let leftovers = self.requests.leftovers().chain(self.handles.leftovers()).collect();
            self.journal.write(&Record::Closed(leftovers));
            self.journal.flush();
        }
        Ok(())
    }
}
