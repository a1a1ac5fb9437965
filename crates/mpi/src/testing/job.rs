//! The least launcher that a job on one machine needs: it answers PMI-1, passes output on, and ends the ranks together.

use std::collections::HashMap;
use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use tutti_bootstrap::NodeMap;
use tutti_bootstrap::wire::{MAPPING_KEY, Message, Welcome};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A line from a rank, or none at the end.
enum Event {
    Request(usize, Option<String>),
    Output(usize, Option<String>),
}

struct Rank {
    process: Child,
    socket: UnixStream,
    has_finalized: bool,
}

impl Drop for Rank {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

struct Job {
    name: String,
    ranks: Vec<Rank>,
    store: HashMap<String, String>,
    in_barrier: usize,
}

/// Runs `size` ranks of `command` to their end.
pub(super) fn run(size: usize, command: impl Fn() -> Command, limit: Duration) -> Outcome {
    let (sender, events) = channel();
    let ranks = (0..size).map(|rank| start(command(), rank, size, &sender)).collect::<Outcome<_>>()?;
    let store = HashMap::from([(MAPPING_KEY.to_owned(), NodeMap::regular(size, size).to_string())]);
    drop(sender);
    let outcome = Job { name: Welcome::new_job_name(), ranks, store, in_barrier: 0 }.serve(&events, limit);
    // The ranks are gone, but a process that one started may keep its output open.
    while let Ok(event) = events.recv_timeout(Duration::from_millis(200)) {
        show(&event);
    }
    outcome
}

/// The socket is the rank's standard input, which it inherits without more ado.
fn start(mut command: Command, rank: usize, size: usize, events: &Sender<Event>) -> Outcome<Rank> {
    let ((socket, theirs), (output, input)) = (UnixStream::pair()?, std::io::pipe()?);
    command
        .envs([("PMI_FD", 0), ("PMI_RANK", rank), ("PMI_SIZE", size)].map(|(name, value)| (name, value.to_string())));
    command.stdin(OwnedFd::from(theirs)).stdout(input.try_clone()?).stderr(input);
    forward(socket.try_clone()?, events.clone(), move |line| Event::Request(rank, line));
    forward(output, events.clone(), move |line| Event::Output(rank, line));
    Ok(Rank { process: command.spawn()?, socket, has_finalized: false })
}

fn forward(
    stream: impl Read + Send + 'static,
    to: Sender<Event>,
    event: impl Fn(Option<String>) -> Event + Send + 'static,
) {
    std::thread::spawn(move || {
        let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        let lines = lines.map(|line| Some(String::from_utf8_lossy(&line).into_owned()));
        _ = lines.chain([None]).try_for_each(|line| to.send(event(line)));
    });
}

/// Prints on the test's own thread, where the harness captures it.
fn show(event: &Event) {
    if let Event::Output(rank, Some(line)) = event
        && !matches!(&**line, "" | "running 1 test")
    {
        println!("[{rank}] {line}");
    }
}

impl Job {
    fn serve(mut self, events: &Receiver<Event>, limit: Duration) -> Outcome {
        let (began, mut running) = (Instant::now(), self.ranks.len());
        while running > 0 {
            let event = events.recv_timeout(limit.saturating_sub(began.elapsed()));
            match event
                .map_err(|_| format!("the job did not end within {limit:?}; its ranks may wait for each other"))?
            {
                Event::Request(rank, Some(line)) => self.answer(rank, &Message::parse(&line)?)?,
                Event::Request(rank, None) => {
                    let Rank { process, has_finalized, .. } = &mut self.ranks[rank];
                    match process.wait()? {
                        status if !status.success() => Err(format!("rank {rank} failed ({status})"))?,
                        _ if !*has_finalized => Err(format!("rank {rank} ended without running the test"))?,
                        _ => running -= 1,
                    }
                }
                output => show(&output),
            }
        }
        Ok(())
    }

    fn answer(&mut self, rank: usize, request: &Message) -> Outcome {
        let (granted, size, mut listeners) = (request.granted(), self.ranks.len(), rank..rank + 1);
        let reply = match request.command() {
            "init" => granted.with("pmi_version", 1).with("pmi_subversion", 1),
            "get_my_kvsname" => granted.with("kvsname", &self.name),
            "get_appnum" => granted.with("appnum", 0),
            "get_universe_size" => granted.with("size", size),
            "put" => {
                self.store.insert(request.field("key")?, request.field("value")?);
                granted
            }
            "get" => match self.store.get(&request.field::<String>("key")?) {
                Some(value) => granted.with("value", value),
                None => request.refused("not found"),
            },
            "barrier_in" => {
                self.in_barrier = (self.in_barrier + 1) % size;
                listeners = if self.in_barrier == 0 { 0..size } else { 0..0 };
                granted
            }
            "finalize" => {
                self.ranks[rank].has_finalized = true;
                granted
            }
            "abort" => Err(format!("rank {rank} aborted the job with code {}", request.field::<i32>("exitcode")?))?,
            other => Err(format!("rank {rank} asked the launcher for {other:?}, which only mpiexec can serve"))?,
        };
        // A rank that has gone is judged when its socket ends.
        self.ranks[listeners].iter_mut().for_each(|rank| _ = rank.socket.write_all(reply.encode().as_bytes()));
        Ok(())
    }
}
