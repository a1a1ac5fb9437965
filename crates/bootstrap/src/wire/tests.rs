use super::*;
use crate::NodeMap;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

fn decode(bytes: &[u8], piece: usize) -> tutti_base::Result<Vec<Message>> {
    let (mut decoder, mut messages) = (Decoder::default(), Vec::new());
    for piece in bytes.chunks(piece) {
        decoder.feed(piece);
        while let Some(message) = decoder.next_message()? {
            messages.push(message);
        }
    }
    Ok(messages)
}

fn through_the_wire(spawn: &Spawn, piece: usize) -> Vec<Spawn> {
    let text: String = spawn.encode().unwrap().iter().map(Message::encode).collect();
    let mut collector = SpawnCollector::default();
    decode(text.as_bytes(), piece).unwrap().iter().filter_map(|part| collector.add(part).unwrap()).collect()
}

#[test]
fn values_may_hold_equals_signs_and_bare_words() {
    let message = Message::parse("cmd=publish_name service=my ocean port=tag=0").unwrap();
    assert_eq!((message.get("service"), message.get("port")), (Some("my ocean"), Some("tag=0")));
}

#[test]
fn a_refusal_carries_its_reason() {
    let request = Message::new("get");
    let reply = Message::parse(&request.refused("no such key").encode()).unwrap();
    assert_eq!((reply.command(), reply.refusal().as_deref()), ("get_result", Some("no such key")));
    assert_eq!(request.granted().refusal(), None);
}

#[test]
fn an_endless_message_is_refused() {
    assert!(decode(&vec![b'x'; 17 << 20], 1 << 16).is_err());
    assert!(decode(format!("mcmd=spawn\n{}", format!("a={:999}\n", 0).repeat(17000)).as_bytes(), 1 << 16).is_err());
}

#[test]
fn a_welcome_survives_the_environment() {
    let nodes = NodeMap::regular(6, 4);
    let welcome =
        Welcome { job: "job".into(), size: 6, app_number: Some(1), universe_size: None, nodes, spans_hosts: true };
    assert_eq!(Welcome::decode(&welcome.encode(99)).unwrap(), (welcome, 99));
}

#[test]
fn other_launchers_get_plain_text_or_nothing() {
    let spawn = |argument: &str| {
        let program = Program { command: "./a b".into(), arguments: vec![argument.into()], processes: 2, info: vec![] };
        Spawn { programs: vec![program], ..Spawn::default() }
    };
    assert_eq!(through_the_wire(&spawn("100%25 x"), 7), [spawn("100%25 x")]);
    assert!(spawn("two\nlines").encode().is_err());
}

#[test]
fn entries_in_the_first_part_alone_are_kept() {
    let part =
        |number, rest| format!("mcmd=spawn\nnprocs=1\nexecname=a\ntotspawns=2\nspawnssofar={number}\n{rest}endcmd\n");
    let text = part(1, "preput_num=1\npreput_key_0=k\npreput_val_0=v\n") + &part(2, "");
    let mut collector = SpawnCollector::default();
    let spawn = decode(text.as_bytes(), 9).unwrap().iter().find_map(|part| collector.add(part).unwrap()).unwrap();
    assert_eq!((spawn.programs.len(), spawn.entries), (2, vec![("k".into(), "v".into())]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_bytes_survive_as_a_value(bytes: Vec<u8>, piece in 1..20usize) {
        let text = Message::new("put").with("value", escape(&bytes)).with("after", 1).encode();
        let messages = decode(text.as_bytes(), piece).unwrap();
        prop_assert_eq!(unescape(messages[0].get("value").unwrap()), bytes);
    }

    #[test]
    fn any_spawn_survives(arguments in prop::collection::vec(any::<Vec<u8>>(), 0..4), value in "(?s).*", piece in 1..99usize) {
        let arguments = arguments.into_iter().map(OsString::from_vec).collect();
        let program = Program { command: "a\nendcmd".into(), arguments, processes: 3, info: vec![("env".into(), value)] };
        let entries = vec![("parent".into(), "a%20b".into())];
        let spawn = Spawn { programs: vec![program; 2], entries, directory: Some("/a b".into()) };
        prop_assert_eq!(through_the_wire(&spawn, piece), [spawn]);
    }

    #[test]
    fn garbage_is_an_error_at_worst(text in "((m?cmd|spawn|endcmd|argcnt|nprocs|execname|info_num|spawnssofar)|[= \n]|[0-9]{1,21}|.){0,40}") {
        for message in decode(text.as_bytes(), 5).unwrap_or_default() {
            let request = SpawnCollector::default().add(&message);
            prop_assert!(request.is_err() || message.get("execname").is_some());
        }
    }
}

#[test]
fn records_of_any_bytes_arrive_whole_between_other_messages() {
    let payloads = [Vec::new(), b"\ncmd=abort\n".to_vec(), Vec::from_iter((0..70_000).map(|index| index as u8))];
    let mut stream = Vec::new();
    for payload in &payloads {
        stream.extend(Message::record("trial", payload.len()).encode().bytes().chain(payload.iter().copied()));
        stream.extend(Message::new("resumed").encode().bytes());
    }
    for piece in [1, 7, 4096, stream.len()] {
        let (mut decoder, mut seen) = (Decoder::default(), Vec::new());
        for piece in stream.chunks(piece) {
            decoder.feed(piece);
            seen.extend(std::iter::from_fn(|| decoder.next_message().unwrap()));
        }
        assert!(seen.iter().map(Message::command).eq(["record", "resumed"].repeat(3)));
        assert!(seen.iter().step_by(2).map(Message::payload).eq(&payloads));
    }
}
