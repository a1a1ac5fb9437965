//! `tutti info`.

use anyhow::{Result, bail};
use lexopt::prelude::*;
use std::io::Write;
use tutti_base::settings;
use tutti_collective::{Collective, Need, algorithms_of};

pub const VERSION: &str = concat!("Tutti ", env!("CARGO_PKG_VERSION"));

pub fn command(mut arguments: lexopt::Parser, output: &mut dyn Write) -> Result<()> {
    match arguments.next()? {
        None => describe(output),
        Some(Long("missing")) => Ok(tutti_table::missing().try_for_each(|name| writeln!(output, "{name}"))?),
        Some(Short('h') | Long("help")) => Ok(write!(output, "{}", crate::USAGE)?),
        Some(other) => bail!(other.unexpected()),
    }
}

fn describe(output: &mut dyn Write) -> Result<()> {
    settings::check_environment()?.iter().for_each(|warning| eprintln!("tutti: {warning}"));
    let own_path = std::env::current_exe()?;
    writeln!(output, "{VERSION}, for MPI 5.0")?;
    writeln!(output, "Installed in: {}", own_path.ancestors().nth(2).unwrap_or(&own_path).display())?;
    writeln!(output, "ABIs: MPICH (libmpi.so.12), standard (libmpi_abi.so.1)")?;
    writeln!(output, "Transports: shared memory, TCP, libfabric (loaded on request)")?;
    writeln!(
        output,
        "Functions not implemented: {} (`tutti info --missing` lists them)",
        tutti_table::missing().count()
    )?;

    list_algorithms(output)?;

    writeln!(output, "\nSettings:")?;
    for setting in settings::ALL {
        let value = setting.text();
        let note = if value == setting.default { String::new() } else { format!(" (default {})", setting.default) };
        writeln!(output, "  {}={value}{note}\n      {}", setting.name, setting.description)?;
    }
    Ok(())
}

fn list_algorithms(output: &mut dyn Write) -> Result<()> {
    tutti_collective::configure()?;
    writeln!(output, "\nCollective algorithms, for intracommunicators unless they say otherwise:")?;
    for &collective in Collective::ALL {
        writeln!(output, "  {}", collective.name())?;
        for algorithm in algorithms_of(collective) {
            let origin = if algorithm.is_users() { "(plug-in) " } else { "" };
            let is_for_both = ![Need::OneGroup, Need::TwoGroups, Need::SharedMemory, Need::Nodes]
                .iter()
                .any(|it| algorithm.needs.contains(it));
            let scope = if is_for_both { "; also on intercommunicators" } else { "" };
            writeln!(output, "    {:<20}{origin}{}{scope}", algorithm.name, algorithm.description)?;
            for need in algorithm.needs.iter().filter(|&&need| need != Need::OneGroup) {
                writeln!(output, "    {:<22}needs {}", "", need.words())?;
            }
        }
    }
    Ok(())
}
