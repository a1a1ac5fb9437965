//! Why a job ends early, with what status, and how quickly. There is no I/O here.

use crate::system::describe_signal;
use rustix::io::Errno;
use rustix::process::Signal;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Ranks that fail for one reason get this long to say so, before the first failure ends them.
const LAST_WORDS: Duration = Duration::from_millis(100);
/// From a failure to `SIGKILL`.
const FAILURE_GRACE: Duration = Duration::from_millis(600);
/// From a signal to the launcher to `SIGKILL`. It is longer, since programs catch such signals to save their work.
const INTERRUPTION_GRACE: Duration = Duration::from_secs(2);
/// From then until the launcher stops waiting for ranks that cannot die and readers that do not read.
const LAST_WAIT: Duration = Duration::from_millis(500);
/// The same as the `timeout` command's.
const TIMEOUT_STATUS: u8 = 124;

/// A reason to end every job.
#[derive(Debug)]
pub enum Cause {
    /// A rank aborted, exited too early or broke the protocol.
    Failure {
        status: u8,
        message: String,
    },
    /// A signal killed a rank.
    Crash {
        signal: i32,
        message: String,
    },
    /// The launcher got a signal.
    Interruption(Signal),
    Timeout(String),
    /// The launcher cannot write its output.
    Output(Errno),
}

impl Cause {
    fn status(&self) -> u8 {
        let of_signal = |signal: i32| 128 + signal as u8;
        match *self {
            Self::Failure { status, .. } => status,
            Self::Crash { signal, .. } => of_signal(signal),
            Self::Interruption(signal) => of_signal(signal.as_raw()),
            Self::Timeout(_) => TIMEOUT_STATUS,
            Self::Output(Errno::PIPE) => of_signal(libc::SIGPIPE),
            Self::Output(_) => 1,
        }
    }

    fn message(&self) -> Option<String> {
        match self {
            Self::Failure { message, .. } | Self::Crash { message, .. } | Self::Timeout(message) => {
                Some(message.clone())
            }
            Self::Interruption(signal) => Some(format!("the job was ended by {}", describe_signal(signal.as_raw()))),
            // As with any program in a pipeline.
            Self::Output(Errno::PIPE) => None,
            Self::Output(failure) => Some(format!("cannot write the job's output: {failure}")),
        }
    }
}

/// The first thing that went wrong, and the signals that follow from it.
#[derive(Debug, Default)]
pub struct Ending {
    cause: Option<Cause>,
    /// A failure that left the other ranks running.
    mishap: Option<Cause>,
    schedule: VecDeque<(Instant, Signal)>,
    signalled: bool,
    interruption: Option<Signal>,
    leave_at: Option<Instant>,
    reported: bool,
}

impl Ending {
    /// Starts to end every job, unless that is under way.
    pub fn begin(&mut self, cause: Cause) {
        let now = Instant::now();
        if let Cause::Interruption(signal) = cause {
            let grace = if self.has_begun() { Duration::ZERO } else { INTERRUPTION_GRACE };
            self.schedule = [(now, signal), (now + grace, Signal::KILL)].into();
            (self.interruption, self.leave_at) = (Some(signal), Some(now + grace + LAST_WAIT));
        } else if !self.has_begun() {
            let delay = if matches!(cause, Cause::Failure { .. }) { LAST_WORDS } else { Duration::ZERO };
            self.schedule = [(now + delay, Signal::TERM), (now + FAILURE_GRACE, Signal::KILL)].into();
        }
        // A rank can notice its peer's crash, and fail, before the launcher hears of the crash.
        let explains =
            !self.signalled && matches!((&self.cause, &cause), (Some(Cause::Failure { .. }), Cause::Crash { .. }));
        if !self.has_begun() || explains {
            self.cause = Some(cause);
        }
    }

    /// Keeps a failure for the status, and lets the jobs go on.
    pub fn note(&mut self, status: u8, message: String) {
        self.mishap.get_or_insert(Cause::Failure { status, message });
    }

    pub fn has_begun(&self) -> bool {
        self.cause.is_some()
    }

    /// A signal that the ranks should get now.
    pub fn due_signal(&mut self) -> Option<Signal> {
        let (_, signal) = self.schedule.pop_front_if(|&mut (at, _)| at <= Instant::now())?;
        self.signalled = true;
        Some(signal)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.schedule.front().map(|&(at, _)| at).or(self.leave_at)
    }

    /// Whether the launcher should leave, whatever remains to be done.
    pub fn is_overdue(&self) -> bool {
        self.leave_at.is_some_and(|at| at <= Instant::now())
    }

    pub fn interruption(&self) -> Option<Signal> {
        self.interruption
    }

    pub fn status(&self) -> u8 {
        self.verdict().map_or(0, Cause::status)
    }

    /// What to tell the user, once.
    pub fn take_message(&mut self) -> Option<String> {
        let message = self.verdict().filter(|_| !self.reported)?.message();
        self.reported = true;
        message
    }

    fn verdict(&self) -> Option<&Cause> {
        self.cause.as_ref().or(self.mishap.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(status: u8) -> Cause {
        Cause::Failure { status, message: format!("status {status}") }
    }

    #[test]
    fn the_first_failure_counts_unless_a_crash_explains_it() {
        let mut ending = Ending::default();
        ending.begin(failure(3));
        ending.begin(failure(4));
        assert_eq!(ending.status(), 3);
        ending.begin(Cause::Crash { signal: 11, message: "crash".into() });
        assert_eq!((ending.status(), ending.take_message(), ending.take_message()), (139, Some("crash".into()), None));
    }

    #[test]
    fn the_launchers_own_signals_are_no_cause() {
        let mut ending = Ending::default();
        ending.begin(failure(3));
        ending.begin(Cause::Interruption(Signal::INT));
        assert_eq!((ending.due_signal(), ending.due_signal()), (Some(Signal::INT), Some(Signal::KILL)));
        ending.begin(Cause::Crash { signal: 9, message: "crash".into() });
        assert_eq!(ending.status(), 3);
    }
}
