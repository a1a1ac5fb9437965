//! `tutti ps`: what the ranks of this user's running jobs are waiting for.

use anyhow::{Context, Result, bail};
use lexopt::prelude::*;
use rustix::net::sockopt::socket_peercred;
use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;
use tutti_bootstrap::wire::STATUS_SOCKET;

/// A launcher answers at once, unless it is suspended.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn command(mut arguments: lexopt::Parser, output: &mut dyn Write) -> Result<()> {
    let pictures = match arguments.next()? {
        Some(Short('h') | Long("help")) => return Ok(write!(output, "{}", crate::USAGE)?),
        Some(Value(pid)) => {
            let pid = pid.parse()?;
            vec![ask(pid).with_context(|| format!("process {pid} is no mpiexec of yours"))?]
        }
        Some(other) => bail!(other.unexpected()),
        None => launchers()?.into_iter().filter_map(|pid| ask(pid).ok()).collect(),
    };
    let text = if pictures.is_empty() { "None of your jobs is running here.\n".to_owned() } else { pictures.concat() };
    Ok(output.write_all(text.as_bytes())?)
}

fn launchers() -> io::Result<BTreeSet<u32>> {
    let (sockets, marker) = (std::fs::read("/proc/net/unix")?, format!(" @{STATUS_SOCKET}"));
    Ok(String::from_utf8_lossy(&sockets).lines().filter_map(|line| line.split_once(&marker)?.1.parse().ok()).collect())
}

fn ask(pid: u32) -> io::Result<String> {
    let mut launcher = UnixStream::connect_addr(&SocketAddr::from_abstract_name(format!("{STATUS_SOCKET}{pid}"))?)?;
    if socket_peercred(&launcher)?.uid != rustix::process::geteuid() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    launcher.set_read_timeout(Some(PATIENCE))?;
    let mut picture = format!("mpiexec {pid}\n");
    if launcher.read_to_string(&mut picture).is_err() {
        picture += "  no answer; it may be suspended\n";
    }
    Ok(picture)
}
