//! How the ranks of a file come to the same outcome, so that none waits for one that has given up.

use tutti_base::{Class, Error, Result, ensure};
use tutti_collective::{Call, Team};
use tutti_datatype::{Buffer, Operator, Predefined, Reduction};

/// Runs `call` for a future that the engine polls, or at once for a caller that is `blocking` anyway.
pub(crate) async fn run(team: &Team, call: Call, blocking: bool) -> Result<()> {
    if blocking {
        return team.run(&call.internal());
    }
    let request = team.start(call.internal())?;
    team.engine().completion(request).await.map(drop)
}

/// Waits for all ranks. It fails everywhere if `own` failed anywhere, or if their `value`s differ.
pub(crate) async fn agree_later<T>(
    team: &Team,
    own: Result<T>,
    (name, value): (&str, u64),
    blocking: bool,
) -> Result<T> {
    let failure = own.as_ref().err().map_or(0, |error| (team.rank() as u64 + 1) << 8 | error.class() as u64);
    // The greatest complement is that of the least value.
    let mut words = [failure, value, !value];
    let greatest = Reduction::new(&Operator::Max.into(), &Predefined::Uint64.into())?;
    // SAFETY: the words outlive the call, which is awaited.
    let buffer = unsafe { Buffer::from_raw(words.as_mut_ptr().cast(), size_of_val(&words)) };
    run(team, Call::allreduce(None, buffer, greatest), blocking).await?;
    let own = own?;
    if let Some(rank) = (words[0] >> 8).checked_sub(1) {
        let class = Class::ALL[words[0] as u8 as usize];
        return Err(Error::new(class, format_args!("it failed on rank {rank}: {}", class.meaning())));
    }
    ensure!(words[1] == !words[2], NotSame, "{name} differs between the ranks; give the same on all");
    Ok(own)
}

/// For a call that has no argument that must be the same everywhere.
pub(crate) const NOTHING: (&str, u64) = ("", 0);

/// The blocking form of [`agree_later`].
pub(crate) fn agree<T>(team: &Team, own: Result<T>, same: (&str, u64)) -> Result<T> {
    team.engine().block_on(team.context(), agree_later(team, own, same, true))
}

/// Has rank 0 do `work` once all ranks have come, with `own` good and the `same` value, and waits for it.
pub(crate) fn once<T>(
    team: &Team,
    own: Result<T>,
    same: (&str, u64),
    work: impl FnOnce(&T) -> Result<()>,
) -> Result<T> {
    let own = agree(team, own, same)?;
    agree(team, if team.rank() == 0 { work(&own) } else { Ok(()) }, NOTHING).map(|()| own)
}
