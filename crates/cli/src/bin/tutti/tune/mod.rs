//! `tutti tune`: times every algorithm of the collectives, and writes rules that choose the fastest.

mod rank;
mod report;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use lexopt::prelude::*;
use report::{Measurement, Outcome};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use tutti_collective::{Collective, Rules, algorithms_of, configure};

const USAGE: &str = "\
usage: tutti tune [OPTIONS] [COLLECTIVE...]

Times and checks every algorithm of the named collectives (default: all), those in TUTTI_COLL_PLUGINS too.

  -n, --ranks N[,N...]   the numbers of ranks to try (default: one for each core, and at least 2)
  -o, --output FILE      where to write the rules (default: tutti-rules.toml)
  --max-bytes N          the longest block to try (default: 2097152)
  --mpiexec ARGUMENT     passes one argument to mpiexec, as in --mpiexec=-hosts --mpiexec=a:4,b:4
";
/// No block is tried of which a rank would hold more than this in all.
const MOST_BYTES_PER_RANK: usize = 64 << 20;

/// What to time. The command and its ranks each work out the same list of trials from it.
struct Plan {
    collectives: Vec<Collective>,
    max_bytes: usize,
    launcher_arguments: Vec<OsString>,
}

impl Plan {
    /// Each collective, block length and algorithm.
    fn trials(&self, ranks: usize) -> impl Iterator<Item = (Collective, usize, &'static str)> {
        let longest = self.max_bytes.min(MOST_BYTES_PER_RANK / ranks);
        self.collectives.iter().flat_map(move |&collective| {
            let first = if collective == Collective::Barrier { 0 } else { 8 };
            let lengths = std::iter::successors(Some(first), move |bytes| {
                Some(bytes * 8).filter(|next| (1..=longest).contains(next))
            });
            lengths.flat_map(move |bytes| algorithms_of(collective).map(move |it| (collective, bytes, it.name)))
        })
    }
}

pub fn command(mut arguments: lexopt::Parser, output: &mut dyn Write) -> Result<()> {
    let mut plan = Plan { collectives: Vec::new(), max_bytes: 2 << 20, launcher_arguments: Vec::new() };
    let mut sizes = vec![std::thread::available_parallelism()?.get().max(2)];
    let (mut path, mut is_rank) = (PathBuf::from("tutti-rules.toml"), false);
    while let Some(argument) = arguments.next()? {
        match argument {
            Short('n') | Long("ranks") => sizes = arguments.value()?.parse_with(rank_counts)?,
            Short('o') | Long("output") => path = arguments.value()?.into(),
            Long("max-bytes") => plan.max_bytes = arguments.value()?.parse()?,
            Long("mpiexec") => plan.launcher_arguments.push(arguments.value()?),
            Long("as-rank") => is_rank = true,
            Short('h') | Long("help") => return Ok(write!(output, "{USAGE}")?),
            Value(name) => plan.collectives.push(name.string()?.parse()?),
            other => bail!("{}\n\n{USAGE}", other.unexpected()),
        }
    }
    let is_wanted = |collective: &Collective| plan.collectives.is_empty() || plan.collectives.contains(collective);
    plan.collectives = Collective::ALL.iter().copied().filter(is_wanted).collect();
    configure()?;
    if is_rank {
        return rank::measure(&plan, output);
    }

    // Finding out that the file cannot be written should not take the whole run.
    let cannot_write = || format!("cannot write {}", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    ensure!(folder.is_dir() && !path.is_dir(), "{}: name a file in a folder that exists", cannot_write());
    let bar = ProgressBar::new(sizes.iter().map(|&ranks| plan.trials(ranks).count() as u64).sum());
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left: {msg}")?);
    let (mut rules, mut wrong) = (Rules::default(), Vec::new());
    for ranks in sizes {
        let (measurements, one_node) = launch(&plan, ranks, &bar)?;
        for table in measurements.chunk_by(|one, next| one.collective == next.collective) {
            bar.suspend(|| report::print(table, ranks, output))?;
            rules.rule.extend(report::rules(table, ranks, one_node));
        }
        wrong.extend(measurements.into_iter().filter(|it| it.outcome == Outcome::Wrong).map(|it| it.label()));
    }
    bar.finish_and_clear();
    wrong.sort_unstable();
    wrong.dedup();
    ensure!(wrong.is_empty(), "wrong results from {}; no rules were written", wrong.join(", "));
    std::fs::write(&path, rules.to_string()).with_context(cannot_write)?;
    Ok(writeln!(
        output,
        "Wrote {} rules. To use them, set TUTTI_COLL_RULES={}",
        rules.rule.len(),
        std::path::absolute(&path)?.display()
    )?)
}

fn rank_counts(text: &str) -> Result<Vec<usize>, &'static str> {
    let counts = text.split(',').map(|count| count.trim().parse().ok().filter(|&count| count > 0));
    counts.collect::<Option<_>>().ok_or("give numbers of ranks from 1 up, such as 4 or 2,4,8")
}

/// Runs the plan on so many ranks. Also says whether they were all on one node.
fn launch(plan: &Plan, ranks: usize, bar: &ProgressBar) -> Result<(Vec<Measurement>, bool)> {
    let own_path = std::env::current_exe()?;
    let mut command = Command::new(own_path.with_file_name("mpiexec"));
    command.args(&plan.launcher_arguments).arg("-n").arg(ranks.to_string()).arg(&own_path).args([
        "tune",
        "--as-rank",
        "--max-bytes",
    ]);
    command.arg(plan.max_bytes.to_string()).args(plan.collectives.iter().map(|collective| collective.name()));
    let mut job = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("cannot run mpiexec")?;
    let mut lines = BufReader::new(job.stdout.take().context("mpiexec has no output")?).lines().map_while(Result::ok);
    let one_node = lines.find_map(|line| line.strip_prefix(rank::ONE_NODE)?.parse().ok()).unwrap_or_default();
    // A plug-in may print lines of its own.
    let mut outcomes = lines.filter_map(|line| line.parse::<Outcome>().inspect_err(|()| bar.println(&line)).ok());
    let mut measurements = Vec::new();
    for (collective, bytes, algorithm) in plan.trials(ranks) {
        let trial = format!("{}={algorithm} with {bytes} bytes on {ranks} ranks", collective.name());
        bar.set_message(trial.clone());
        let Some(outcome) = outcomes.next() else { bail!("the job ended with {} during {trial}", job.wait()?) };
        measurements.push(Measurement { collective, bytes, algorithm, outcome });
        bar.inc(1);
    }
    let status = job.wait()?;
    ensure!(status.success(), "the job ended with {status}");
    Ok((measurements, one_node))
}
