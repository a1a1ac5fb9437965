//! Telling from the environment which launcher, if any, started this process.

use tutti_base::{Result, error};

/// What a rank leaves in `PMI_FD`, `PMI_PORT` or `PMIX_RANK` for its children. To MPICH, too, it is no descriptor.
pub(super) const TAKEN: &str = "-1";

/// How to reach the launcher.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Launcher {
    /// There is none: this process is a job by itself.
    Absent,
    /// It left a connected socket open. Slurm also names the job, for a greeting in PMI-2.
    Descriptor { descriptor: i32, rank: usize, size: usize, job: Option<String> },
    /// It listens at `host:port`, and knows this process by `id`.
    Port { address: String, id: usize },
    /// Through the PMIx library.
    Pmix,
}

/// Launchers with other protocols, by a variable that holds the size of their job.
const FOREIGN: [(&str, &str, &str); 4] = [
    ("OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun without PMIx", "start it with Tutti's mpiexec"),
    ("SLURM_STEP_NUM_TASKS", "srun without PMI", "use `srun --mpi=pmi2`, `srun --mpi=pmix` or Tutti's mpiexec"),
    ("PALS_LOCAL_SIZE", "Cray's PALS", "start it with Tutti's mpiexec"),
    ("PMI_SIZE", "a launcher that set neither PMI_FD nor PMI_PORT", "start it with Tutti's mpiexec"),
];

/// Looks at the environment, which `variable` reads.
pub(super) fn discover(variable: impl Fn(&str) -> Option<String>) -> Result<Launcher> {
    let number = |name: &str| {
        let number = variable(name).and_then(|text| text.trim().parse::<i32>().ok()).filter(|&number| number >= 0);
        number.ok_or_else(|| error!(Other, "the launcher must set {name} to a number, but it is {:?}", variable(name)))
    };
    let (descriptor, port) = (variable("PMI_FD"), variable("PMI_PORT"));
    if descriptor.as_ref().is_some_and(|descriptor| descriptor != TAKEN) {
        let (rank, size) = (number("PMI_RANK")? as usize, number("PMI_SIZE")? as usize);
        // A launcher that Slurm started passes Slurm's variables on to its own, more numerous ranks.
        let job =
            variable("PMI_JOBID").filter(|_| number("SLURM_STEP_NUM_TASKS").is_ok_and(|tasks| tasks as usize == size));
        return Ok(Launcher::Descriptor { descriptor: number("PMI_FD")?, rank, size, job });
    }
    if let Some(address) = port.clone().filter(|address| address != TAKEN) {
        return Ok(Launcher::Port { address, id: number("PMI_ID")? as usize });
    }

    let pmix = variable("PMIX_RANK");
    if pmix.as_ref().is_some_and(|rank| rank != TAKEN) && variable("PMIX_NAMESPACE").is_some() {
        return Ok(Launcher::Pmix);
    }
    let child_of_rank = [descriptor, port, pmix].iter().flatten().any(|value| value == TAKEN);
    match FOREIGN.iter().find(|(size, ..)| !child_of_rank && number(size).is_ok_and(|size| size > 1)) {
        Some((_, launcher, cure)) => {
            Err(error!(Other, "this process was started by {launcher}, so Tutti cannot find the other ranks; {cure}"))
        }
        None => Ok(Launcher::Absent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(environment: &str) -> Result<Launcher> {
        let pairs = || environment.split(' ').filter_map(|pair| pair.split_once('='));
        discover(|name| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned()))
    }

    #[test]
    fn pmi_wins_over_the_scheduler_around_it() {
        let launcher = with("PMI_FD=9 PMI_RANK=1 PMI_SIZE=2 PMI_JOBID=7.0 SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0").unwrap();
        assert_eq!(launcher, Launcher::Descriptor { descriptor: 9, rank: 1, size: 2, job: None });
        let launcher = with("PMI_FD=9 PMI_RANK=1 PMI_SIZE=2 PMI_JOBID=7.0 SLURM_STEP_NUM_TASKS=2").unwrap();
        assert_eq!(launcher, Launcher::Descriptor { descriptor: 9, rank: 1, size: 2, job: Some("7.0".into()) });
        let launcher = with("PMI_FD=-1 PMI_PORT=localhost:7 PMI_ID=3").unwrap();
        assert_eq!(launcher, Launcher::Port { address: "localhost:7".into(), id: 3 });
        assert_eq!(with("PMI_FD=-1 PMIX_RANK=0 PMIX_NAMESPACE=a OMPI_COMM_WORLD_SIZE=2").unwrap(), Launcher::Pmix);
    }

    #[test]
    fn a_process_that_is_alone_is_a_singleton() {
        let child_of_rank = "PMI_FD=-1 PMI_RANK=1 PMI_SIZE=2 SLURM_STEP_NUM_TASKS=2";
        let child_under_pmix = "PMIX_RANK=-1 PMIX_NAMESPACE=a OMPI_COMM_WORLD_SIZE=2";
        for environment in ["", "SLURM_NTASKS=8", "SLURM_STEP_NUM_TASKS=1", child_of_rank, child_under_pmix] {
            assert_eq!(with(environment).unwrap(), Launcher::Absent, "{environment}");
        }
    }

    #[test]
    fn a_foreign_launcher_is_named() {
        for (environment, word) in [
            ("OMPI_COMM_WORLD_SIZE=2", "Open MPI"),
            ("SLURM_STEP_NUM_TASKS=2", "--mpi=pmi2"),
            ("PMI_RANK=1 PMI_SIZE=2", "PMI_FD"),
            ("PMI_FD=5 PMI_SIZE=2", "PMI_RANK"),
        ] {
            assert!(with(environment).unwrap_err().to_string().contains(word), "{environment}");
        }
    }
}
