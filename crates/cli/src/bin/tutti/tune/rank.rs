//! What each rank of a tuning job does.

use super::Plan;
use super::report::Outcome;
use anyhow::Result;
use std::io::Write;
use std::time::Instant;
use tutti_base::Class;
use tutti_collective::sample::{Recipe, Sample};
use tutti_collective::{Collective, Team};
use tutti_engine::{Engine, Members, Process};

/// How the first line of rank 0 starts.
pub const ONE_NODE: &str = "one node: ";
/// Calls are repeated until a batch takes this long, and the median of some such batches counts.
const BATCH_SECONDS: f64 = 0.002;
const BATCHES: usize = 5;

/// Runs every trial. Rank 0 prints a line for each.
pub fn measure(plan: &Plan, output: &mut dyn Write) -> Result<()> {
    let engine = Engine::start(false)?;
    let members = Members::range(Process::from_index(0), engine.job_size());
    let team = Team::new(engine, members, engine.me().index(), engine.world_context());
    if team.rank() == 0 {
        writeln!(output, "{ONE_NODE}{}", team.is_on_one_node())?;
    }
    for (collective, bytes, algorithm) in plan.trials(team.size()) {
        team.choose(&format!("{}={algorithm}", collective.name()))?;
        let outcome = trial(&team, collective, bytes)?;
        if team.rank() == 0 {
            writeln!(output, "{outcome}")?;
        }
    }
    team.barrier()?;
    Ok(engine.finish()?)
}

fn trial(team: &Team, collective: Collective, bytes: usize) -> Result<Outcome> {
    // Two roots take turns, or a root that runs ahead would hide how long its data takes to arrive.
    let sample = |root| Recipe { root, ..Recipe::new(collective, bytes / 8, team.size()) }.sample(team.rank());
    let samples = [sample(0)?, sample(team.size() - 1)?];
    match batch(team, &samples, 1) {
        Err(error) if error.class() == Class::Arg => return Ok(Outcome::Inapplicable),
        other => other?,
    };
    let mut repeats = 1;
    while batch(team, &samples, repeats)? < BATCH_SECONDS {
        repeats *= 3;
    }
    let mut times = (0..BATCHES).map(|_| batch(team, &samples, repeats)).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    let mut right = [u8::from(samples.iter().all(Sample::is_right))];
    team.allreduce(&mut right, u8::min)?;
    Ok(if right == [1] {
        Outcome::Seconds(times[BATCHES / 2] / (repeats * samples.len()) as f64)
    } else {
        Outcome::Wrong
    })
}

/// The slowest rank's time.
fn batch(team: &Team, samples: &[Sample], repeats: usize) -> tutti_base::Result<f64> {
    team.barrier()?;
    let start = Instant::now();
    (0..repeats).flat_map(|_| samples).try_for_each(|sample| team.run(sample.call()))?;
    let mut seconds = [start.elapsed().as_secs_f64()];
    team.allreduce(&mut seconds, f64::max).map(|()| seconds[0])
}
