//! The blocking, nonblocking and persistent forms of every collective.

use super::attachment::MOST_BOARDS;
use super::channel::Channel;
use super::planner::{Plan, Planner, key};
use super::{Shared, Team, parse_choices};
use crate::call::Call;
use crate::device::Verdict;
use crate::registry::{Boxed, Driver, algorithm_at, dispatch, fallback};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{self, Poll};
use tutti_base::{Result, ensure, settings};
use tutti_engine::{Context, Request, Status, poll_once};

impl Team {
    /// Runs `call` to its end.
    #[inline(always)]
    pub fn run(&self, call: &Call) -> Result<()> {
        self.0.check(call)?;
        self.0.run(call, key(call))
    }

    /// Like [`Team::run`], and a short call is cheaper to give away than to drop.
    #[inline(always)]
    pub fn run_once(&self, call: Call) -> Result<()> {
        let (owns_nothing, outcome) = (call.owns_nothing(), self.run(&call));
        if owns_nothing {
            std::mem::forget(call);
        }
        outcome
    }

    /// Starts `call`. Its buffers must stay valid until the request completes.
    #[inline(always)]
    pub fn start(&self, call: Call) -> Result<Request> {
        self.0.check(&call)?;
        self.start_checked(key(&call), call)
    }

    fn start_checked(&self, key: u64, call: Call) -> Result<Request> {
        let team = self.twin().0.clone();
        let plan = team.plan(&call, key)?;
        let future = async move { team.complete(plan, &call).await };
        self.engine().spawn_with_status(self.context(), OneThreadAtATime(future))
    }

    /// A persistent request for `call`, with the algorithms in `hint` forced as by [`Team::choose`].
    ///
    /// Ranks may start their persistent requests in different orders, so each has a team and a board of its own.
    pub fn persistent(&self, call: Call, hint: Option<&str>) -> Result<Persistent> {
        let mut choices = self.0.planner.choices();
        choices.extend(parse_choices(hint.unwrap_or_default())?);
        let order = &self.twin().0.planner;
        let own = self.sibling(self.context().collective().derive(order.peek_sequence(), 0), Planner::default());
        own.0.planner.choose(choices);
        own.0.check(&call)?;
        own.0.decide(&call, settings::COLL_SHARED_AFTER.get() == 0)?;
        order.next_sequence();
        Ok(Persistent(Arc::new(Prepared { team: own, call, owner: self.context() })))
    }
}

/// A call that can be started again and again, once the start before has completed.
pub struct Persistent(Arc<Prepared>);

struct Prepared {
    team: Team,
    call: Call,
    /// The context whose errors its requests' are.
    owner: Context,
}

impl Persistent {
    /// Starts the call. Its buffers must stay valid until the request completes.
    pub fn start(&self) -> Result<Request> {
        let (plan, own) = (self.0.team.0.plan(&self.0.call, key(&self.0.call))?, self.0.clone());
        let future = async move { own.team.0.complete(plan, &own.call).await };
        self.0.team.engine().spawn_with_status(self.0.owner, OneThreadAtATime(future))
    }
}

impl Shared {
    fn run(&self, call: &Call, key: u64) -> Result<()> {
        let plan = self.plan(call, key)?;
        let mut channel = Channel::new(self, call, plan.sequence);
        if let Some(turn) = plan.turn {
            let board = self.attachment.board_for(turn).filter(|_| !self.needs_census(plan, call));
            let Some(board) = board else { return self.run_in_turn(plan, call) };
            channel.use_board(board, true);
        }
        let outcome = dispatch(plan.algorithm.leaf, &channel, call, OnStack(self));
        self.end_turn(plan);
        outcome.and(channel.outcome())
    }

    /// One copy of the waiting loop serves every algorithm.
    #[inline(never)]
    fn wait_for(&self, future: Pin<&mut dyn Future<Output = Result<()>>>) -> Result<()> {
        self.engine.block_on(self.context, future)
    }

    #[cold]
    fn run_in_turn(&self, plan: Plan, call: &Call) -> Result<()> {
        self.engine.block_on(self.context, self.complete(plan, call)).map(drop)
    }

    /// Runs a part of a larger team's call, in that call's turn.
    pub(super) async fn run_part(&self, call: &Call) -> Result<()> {
        self.complete(self.plan(call, key(call))?, call).await.map(drop)
    }

    async fn complete(&self, plan: Plan, call: &Call) -> Result<Status> {
        let mut channel = Channel::new(self, call, plan.sequence);
        let mut algorithm = Ok(plan.algorithm);
        if let Some(turn) = plan.turn {
            self.attachment.turn(turn, &channel, call, plan.algorithm.takes_one_step(call)).await;
            if self.attachment.is_untried() && plan.algorithm.uses_board() {
                Box::pin(self.attachment.attach(&channel)).await;
            }
            match self.attachment.board() {
                Some(board) => channel.use_board(board, false),
                None if plan.algorithm.uses_board() => algorithm = self.without_board(plan, call).map(algorithm_at),
                None => {}
            }
        }
        let mut verdict = Ok(Verdict::AsPlanned);
        if plan.turn.is_some() && self.attachment.board().is_some() && self.needs_census(plan, call) {
            verdict = Box::pin(self.attachment.census.take(&channel, call)).await;
        }
        let algorithm = verdict.and_then(|verdict| match verdict {
            Verdict::AsPlanned => algorithm.map(Some),
            Verdict::ByMessages => fallback(&self.shape(call)).map(|choice| Some(algorithm_at(choice.index))),
            Verdict::Done => Ok(None),
        });
        let outcome = match algorithm {
            Ok(None) => Ok(()),
            Ok(Some(algorithm)) => dispatch(algorithm.leaf, &channel, call, Boxed).await,
            Err(error) => Err(error),
        };
        self.end_turn(plan);
        outcome.and(channel.outcome()).map(|()| Status::EMPTY)
    }

    /// For a call whose turn it is on the board.
    #[inline(always)]
    fn needs_census(&self, plan: Plan, call: &Call) -> bool {
        self.attachment.census.is_due(call) && !plan.is_forced
    }

    #[inline(always)]
    fn end_turn(&self, plan: Plan) {
        if let Some(turn) = plan.turn {
            self.attachment.leave(turn);
            // Another thread of this process may be asleep in the next call.
            self.engine.wake_threads();
        }
    }

    /// The index of the algorithm that runs in place of one that needs the board that the team could not get.
    #[cold]
    fn without_board(&self, plan: Plan, call: &Call) -> Result<usize> {
        let (collective, name) = (call.collective.name(), plan.algorithm.name);
        ensure!(
            !plan.is_forced,
            NoMem,
            "{collective}={name} is forced, but there is no shared memory for it; at most {MOST_BOARDS} communicators and \
             persistent requests with the same rank 0 can have some, so free others"
        );
        let shape = self.shape(call);
        let choice = fallback(&shape)?;
        if self.rank == 0 && !call.internal && settings::COLL_EXPLAIN.get() {
            choice.explain(&shape, "; no shared memory was left");
        }
        Ok(choice.index)
    }
}

/// Polls an algorithm where it lies, until it ends.
struct OnStack<'a>(&'a Shared);

impl<'a> Driver<'a> for OnStack<'_> {
    type Output = Result<()>;

    #[inline(never)]
    fn drive<F: Future<Output = Result<()>> + 'a>(self, make: impl FnOnce() -> F) -> Result<()> {
        let mut future = pin!(make());
        match poll_once(future.as_mut()) {
            Some(outcome) => outcome,
            None => self.0.wait_for(future),
        }
    }
}

/// A call in flight, which any thread may poll.
struct OneThreadAtATime<F>(F);

// SAFETY: its pointers and cells lead only to what the call alone uses: its buffers, its scratch memory, and the
// board during its turn.
unsafe impl<F> Send for OneThreadAtATime<F> {}

impl<F: Future> Future for OneThreadAtATime<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<F::Output> {
        // SAFETY: the field is never moved out.
        unsafe { self.map_unchecked_mut(|this| &mut this.0) }.poll(context)
    }
}
