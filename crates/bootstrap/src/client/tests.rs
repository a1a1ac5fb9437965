use super::*;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::thread::{JoinHandle, spawn};
use tutti_base::Class;

/// A launcher that expects each request in turn, and gives its reply unless that is empty.
fn scripted(native: bool, script: &'static [(&str, &str)]) -> (Connection, JoinHandle<()>) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let launcher = spawn(move || {
        let mut requests = BufReader::new(&theirs).lines();
        for (request, reply) in script {
            assert_eq!(requests.next().unwrap().unwrap(), *request);
            if !reply.is_empty() {
                writeln!(&theirs, "{reply}").unwrap();
            }
        }
    });
    (Connection::new(ours.into(), native), launcher)
}

#[test]
fn a_plain_pmi_launcher_is_asked_one_thing_at_a_time() {
    let script = &[
        ("cmd=init pmi_version=2 pmi_subversion=0", "cmd=response_to_init rc=-1 pmi_version=1 pmi_subversion=1"),
        ("cmd=init pmi_version=1 pmi_subversion=1", "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1"),
        ("cmd=get_appnum", "cmd=appnum rc=0 appnum=2"),
        ("cmd=get_my_kvsname", "cmd=my_kvsname kvsname=kvs"),
        ("cmd=get_universe_size", "cmd=universe_size rc=0 size=-1"),
        ("cmd=get kvsname=kvs key=PMI_process_mapping", "cmd=get_result rc=0 msg=success value=(vector,(0,2,1))"),
        ("cmd=put kvsname=kvs key=k value=a%20b", "cmd=put_result rc=0"),
        ("cmd=barrier_in", "cmd=barrier_out"),
        ("cmd=get kvsname=kvs key=k", "cmd=get_result rc=0 value=a%20b"),
        ("cmd=get kvsname=kvs key=other", "cmd=get_result rc=1"),
        ("cmd=lookup_name service=s", "cmd=lookup_result rc=1"),
    ];
    let (connection, launcher) = scripted(false, script);
    let client = Client::launched(handshake::interview(connection, 3, 4, Some("7.0")).unwrap(), false);
    assert_eq!((client.app_number(), client.universe_size()), (Some(2), None));
    assert!(client.nodes().ranks_on(1).eq([1, 3]));
    client.put("k", "a b").unwrap();
    client.barrier().unwrap();
    assert_eq!(client.get("k").unwrap(), "a b");
    assert!(client.get("other").is_err());
    assert_eq!(client.lookup("s").unwrap_err().class(), Class::Name);
    launcher.join().unwrap();
    assert!(client.finalize().unwrap_err().to_string().contains("lost the launcher"));
}

#[test]
fn a_launcher_that_speaks_only_pmi2_is_understood() {
    let script = [
        ("fullinit;pmijobid=0;pmirank=3;threaded=FALSE", "fullinit-response;rc=0;rank=3;size=4;appnum=1"),
        ("job-getid", "job-getid-response;rc=0;jobid=7.0"),
        ("info-getjobattr;key=universeSize", "info-getjobattr-response;rc=0;found=TRUE;value=9"),
        ("info-getjobattr;key=PMI_process_mapping", "info-getjobattr-response;rc=0;found=TRUE;value=(vector,(0,2,1))"),
        ("kvs-put;key=k;value=a%3Bb", "kvs-put-response;rc=0"),
        ("kvs-fence", "kvs-fence-response;rc=0"),
        ("kvs-get;jobid=7.0;srcid=-1;key=k", "kvs-get-response;rc=0;found=TRUE;value=a%3Bb"),
        ("kvs-get;jobid=7.0;srcid=-1;key=other", "kvs-get-response;rc=0;found=FALSE"),
        ("name-lookup;name=s;infokeycount=0", "name-lookup-response;rc=0;value=there"),
        ("kvs-fence", "kvs-put-response;rc=0"),
    ];
    let (ours, theirs) = UnixStream::pair().unwrap();
    let launcher = spawn(move || {
        let framed = |body: &str| format!("{:<6}cmd={body};", body.len() + 5);
        let init = |version: &str, code: i32| {
            (format!("cmd=init pmi_version={version}\n"), format!("cmd=response_to_init rc={code} pmi_version=2\n"))
        };
        let greetings = [init("1 pmi_subversion=1", -1), init("2 pmi_subversion=0", 0)];
        for (request, reply) in
            greetings.into_iter().chain(script.map(|(request, reply)| (framed(request), framed(reply))))
        {
            let mut seen = String::new();
            (&theirs).take(request.len() as u64).read_to_string(&mut seen).unwrap();
            assert_eq!(seen, request);
            write!(&theirs, "{reply}").unwrap();
        }
    });
    let client =
        Client::launched(handshake::interview(Connection::new(ours.into(), false), 3, 4, None).unwrap(), false);
    assert_eq!((client.app_number(), client.universe_size()), (Some(1), Some(9)));
    assert!(client.nodes().ranks_on(1).eq([1, 3]));
    client.put("k", "a;b").and_then(|()| client.barrier()).unwrap();
    client.finalize().and_then(|()| client.reopen()).unwrap();
    assert_eq!(client.get("k").unwrap(), "a;b");
    assert!(client.get("other").is_err());
    assert_eq!(client.lookup("s").unwrap(), "there");
    assert!(client.barrier().unwrap_err().to_string().contains("PMI-2 expects"));
    launcher.join().unwrap();
}

#[test]
fn only_the_barrier_waits_for_tuttis_launcher() {
    let script = &[("cmd=put reply=no", ""), ("cmd=barrier_in", "cmd=barrier_out"), ("cmd=finalize reply=no", "")];
    let (connection, launcher) = scripted(true, script);
    connection.post(Message::new("put")).unwrap();
    connection.call(Message::new("barrier_in")).unwrap();
    connection.tell(Message::new("finalize")).unwrap();
    launcher.join().unwrap();
}

#[test]
fn a_singleton_keeps_its_own_store() {
    let client = Client::singleton();
    client.put("key", "").unwrap();
    client.barrier().unwrap();
    assert_eq!((client.size(), client.get("key").unwrap().as_str()), (1, ""));
    assert!(client.get("other").is_err() && client.put("key", &"x".repeat(VALUE_LIMIT)).is_err());
    let secret = || Client::singleton().with_secret().unwrap().secret().unwrap();
    assert_ne!(secret(), secret());
    assert_ne!(client.job_name(), Client::singleton().job_name());
}

#[test]
fn a_failure_never_looks_like_success() {
    assert_eq!([0, 42, 256, -1].map(exit_status), [0, 42, 1, 255]);
}
