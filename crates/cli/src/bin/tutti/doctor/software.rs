//! What is installed, and what the environment says.

use super::Finding::{self, Fine, Problem, Warning};
use std::env;
use std::path::{Path, PathBuf};
use tutti_base::settings;

/// The first of `folders` that has the file `name`.
fn find(folders: &str, name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os(folders)?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Whether commands and libraries will come from this install, or from another MPI.
pub fn path(own_path: &Path) -> Finding {
    let prefix = own_path.ancestors().nth(2).unwrap_or(own_path);
    let is_foreign = |path: &PathBuf| path.canonicalize().is_ok_and(|path| !path.starts_with(prefix));
    let put_first = format!("export PATH={}:$PATH", prefix.join("bin").display());
    if let Some(other) = find("LD_LIBRARY_PATH", "libmpi.so.12").filter(is_foreign) {
        let text = format!("programs will load {}, because of LD_LIBRARY_PATH", other.display());
        return Warning(text, "take that folder out of LD_LIBRARY_PATH, or start them with `tutti run`".into());
    }
    match ["mpiexec", "mpicc"].map(|name| find("PATH", name)) {
        [None, _] | [_, None] => Warning("mpiexec and mpicc are not on the PATH".into(), put_first),
        found => match found.into_iter().flatten().find(is_foreign) {
            Some(other) => Warning(format!("{} comes first on the PATH", other.display()), put_first),
            None => Fine("mpiexec and mpicc are this install's".into()),
        },
    }
}

pub fn settings() -> Finding {
    let cure = || "correct or unset it; `tutti info` lists the settings".to_owned();
    match settings::check_environment() {
        Err(error) => Problem(error.to_string(), cure()),
        Ok(warnings) if !warnings.is_empty() => Warning(warnings.join("; "), cure()),
        Ok(_) => {
            let changed = settings::ALL.iter().filter(|setting| setting.text() != setting.default);
            let changed: Vec<_> = changed.map(|setting| format!("{}={}", setting.name, setting.text())).collect();
            Fine(if changed.is_empty() { "all at their defaults".into() } else { changed.join(" ") })
        }
    }
}

pub fn compilers() -> Finding {
    let found =
        [("C", &settings::CC), ("C++", &settings::CXX), ("Fortran", &settings::FC)].map(|(language, setting)| {
            let command = shlex::split(&setting.get()).and_then(|words| words.into_iter().next());
            (language, command.filter(|command| find("PATH", command).is_some()))
        });
    let text =
        found.each_ref().map(|(language, command)| format!("{language}: {}", command.as_deref().unwrap_or("none")));
    match found[0].1 {
        Some(_) => Fine(text.join(", ")),
        None => Warning(text.join(", "), "to compile programs, install gcc or set TUTTI_CC".into()),
    }
}

pub fn scheduler() -> Finding {
    for (name, variable) in [("Slurm", "SLURM_JOB_ID"), ("PBS", "PBS_JOBID")] {
        if let Ok(job) = env::var(variable) {
            return Fine(format!("inside {name} job {job}"));
        }
    }
    let installed = [("Slurm", "srun"), ("PBS", "qsub")].into_iter().find(|(_, tool)| find("PATH", tool).is_some());
    Fine(installed.map_or("none".into(), |(name, _)| format!("{name} is installed; this shell is in no job")))
}
