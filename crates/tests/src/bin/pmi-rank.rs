//! A rank that uses the launcher's services with no MPI library in between. Its first argument says which.

use std::process::Command;
use tutti_base::{Class, Result};
use tutti_bootstrap::{Client, Program};

fn main() -> Result<()> {
    let client = Client::connect()?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["exchange"] => exchange(&client)?,
        ["run", ref command @ ..] => assert!(Command::new(command[0]).args(&command[1..]).status().unwrap().success()),
        ["abort", code] if client.rank() == client.size() - 1 => client.abort(code.parse().unwrap(), "giving up"),
        ["exit", status] if client.rank() == client.size() - 1 => std::process::exit(status.parse().unwrap()),
        ["abort" | "exit", _] | ["wait"] => client.barrier()?,
        ["protocol"] => println!("{}", client.protocol()),
        ["launcher"] => println!("{}", client.launcher_process()),
        ["secret", ref depth @ ..] => {
            client.barrier()?;
            println!("{:x?}", client.secret()?);
            if let (0, [_, deeper @ ..]) = (client.rank(), depth) {
                client.spawn(&[myself(&[&["secret"], deeper].concat(), 2)], &[])?;
            }
        }
        ["node"] => println!("{} on {}", client.rank(), client.nodes().node_of(client.rank())),
        ["reopen"] => {
            client.finalize()?;
            client.reopen()?;
            exchange(&client)?;
        }
        ["sleep"] => std::thread::park(),
        ["fail-late"] => {
            client.finalize()?;
            if client.rank() == 1 {
                std::process::exit(77);
            }
            std::thread::sleep(std::time::Duration::from_millis(300));
            println!("still here");
        }
        ["names"] => names(&client)?,
        ["spawn", directory] => spawn_two_programs(&client, directory)?,
        ["spawn-and-sleep", ref arguments @ ..] => {
            client.spawn(&[myself(arguments, 1)], &[])?;
            std::thread::park();
        }
        ["spawn-often", rounds] => spawn_often(&client, rounds.parse().unwrap())?,
        ["child", ref arguments @ ..] => {
            let (place, variable) = (std::env::current_dir().unwrap(), std::env::var("GIVEN").unwrap_or_default());
            let (rank, size, program, parent) =
                (client.rank(), client.size(), client.app_number(), client.get("parent")?);
            assert!(client.is_spawned());
            println!("{rank}/{size} {program:?} {parent:?} {arguments:?} {variable:?} {}", place.display());
        }
        ["spawn-on", hosts] => {
            let on = |hosts: &str| Program { info: vec![("host".into(), hosts.into())], ..myself(&["node"], 3) };
            println!("{}", client.spawn(&[on("nowhere")], &[]).unwrap_err());
            client.spawn(&[on(hosts)], &[])?;
        }
        ["publish", service] => client.publish(service, "done")?,
        ["publish-and-look", service] => {
            println!("{}", client.publish(service, "done").and_then(|()| client.lookup(service))?);
            client.unpublish(service)?;
            assert_eq!(client.lookup(service).unwrap_err().class(), Class::Name);
        }
        _ => panic!("unknown arguments {arguments:?}"),
    }
    client.finalize()
}

fn exchange(client: &Client) -> Result<()> {
    let value = |rank: usize| format!("rank {rank} = 100%\n");
    client.put(&format!("key {}", client.rank()), &value(client.rank()))?;
    client.barrier()?;
    let next = (client.rank() + 1) % client.size();
    assert_eq!(client.get_from(next, &format!("key {next}"))?, value(next));
    assert!(client.size() == 1 || Client::connect().is_err());
    println!("{}/{} {:?}", client.rank(), client.size(), client.app_number());
    Ok(())
}

fn names(client: &Client) -> Result<()> {
    let (own, next) = (format!("sea {}", client.rank()), format!("sea {}", (client.rank() + 1) % client.size()));
    client.publish(&own, &format!("port of {own}"))?;
    assert_eq!(client.publish(&own, "again").unwrap_err().class(), Class::Service);
    client.barrier()?;
    assert_eq!(client.lookup(&next)?, format!("port of {next}"));
    client.barrier()?;
    client.unpublish(&own)?;
    assert_eq!(client.lookup(&own).unwrap_err().class(), Class::Name);
    assert_eq!(client.unpublish(&own).unwrap_err().class(), Class::Service);
    Ok(())
}

fn myself(arguments: &[&str], processes: usize) -> Program {
    let arguments = arguments.iter().map(Into::into).collect();
    Program { command: std::env::current_exe().unwrap().into(), arguments, processes, info: Vec::new() }
}

fn spawn_two_programs(client: &Client, directory: &str) -> Result<()> {
    let missing = Program { command: "no-such-program".into(), ..myself(&[], 1) };
    let refusal = client.spawn(&[myself(&["sleep"], 1), missing], &[]).unwrap_err();
    assert!(refusal.class() == Class::Spawn && refusal.to_string().contains("no-such-program"), "{refusal}");

    let own = std::env::current_exe().unwrap();
    let info =
        [("wdir", "/"), ("path", own.parent().unwrap().to_str().unwrap()), ("env", "A=1\nGIVEN=a b"), ("other", "")];
    let info = info.map(|(key, value)| (key.into(), value.into())).into();
    let placed = Program { command: own.file_name().unwrap().into(), info, ..myself(&["child"], 1) };
    std::env::set_current_dir(directory).unwrap();
    client.spawn(&[myself(&["child", "", "a\nb"], 2), placed], &[("parent", "port 1")])
}

/// Each child says that it ran by publishing a name. The launcher's descriptors must not pile up meanwhile.
fn spawn_often(client: &Client, rounds: usize) -> Result<()> {
    for round in 0..rounds {
        let service = format!("{} {round}", client.rank());
        client.spawn(&[myself(&["publish", &service], 1)], &[])?;
        while client.unpublish(&service).is_err() {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    }
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", client.launcher_process())).unwrap().count();
    assert!(descriptors < 128 + std::thread::available_parallelism().unwrap().get(), "{descriptors} descriptors");
    Ok(())
}
