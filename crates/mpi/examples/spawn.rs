//! Starts three copies of itself, and hears from each. Run it alone, or under `mpiexec`.

use tutti::{Program, Result};

fn main() -> Result<()> {
    let world = tutti::init()?;
    if let Some(parents) = tutti::parent()? {
        return parents.all_gather(&world.rank()).map(drop);
    }
    let command = std::env::args_os().next().unwrap_or_default();
    let workers = world.spawn(0, &[Program { command, processes: 3, ..Program::default() }])?;
    let ranks = workers.all_gather(&world.rank())?;
    assert_eq!(ranks, [0, 1, 2]);
    println!("rank {} heard from workers {ranks:?}", world.rank());
    Ok(())
}
