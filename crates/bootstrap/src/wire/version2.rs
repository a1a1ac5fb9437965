//! PMI-2, as a translation of PMI-1's requests and replies.
//!
//! After an `init` in the old form, a message is its length in six characters, and then `cmd=NAME;key=value;...`.
//! A semicolon in a value is doubled. Slurm does not undo that, so none is ever sent.

use super::{MAPPING_KEY, Message, Spawn, SpawnCollector};
use tutti_base::{Result, ensure, error};

const LENGTH_DIGITS: usize = 6;
const LONGEST: usize = 999_999;

/// The request that does what `requests` do. Only a spawn has more than one.
pub fn translate(requests: &[Message]) -> Result<Message> {
    let request = requests.last().ok_or_else(|| error!(Intern, "there is no request to translate"))?;
    let word = |key| request.field::<String>(key);
    let attribute = |key| Message::new("info-getjobattr").with("key", key);
    Ok(match request.command() {
        "get_my_kvsname" => Message::new("job-getid"),
        "get_universe_size" => attribute("universeSize"),
        "get" if request.get("key") == Some(MAPPING_KEY) => attribute(MAPPING_KEY),
        "get" => Message::new("kvs-get").with("jobid", word("kvsname")?).with("srcid", -1).with("key", word("key")?),
        "put" => Message::new("kvs-put").with("key", word("key")?).with("value", word("value")?),
        "barrier_in" => Message::new("kvs-fence"),
        "abort" => Message::new("abort").with("isworld", "TRUE").with("msg", word("message")?),
        "publish_name" => about_name("name-publish", request)?.with("port", word("port")?),
        "lookup_name" => about_name("name-lookup", request)?,
        "unpublish_name" => about_name("name-unpublish", request)?,
        "spawn" => {
            let mut collector = SpawnCollector::default();
            let whole = requests.iter().try_fold(None, |_, part| collector.add(part))?;
            translate_spawn(&whole.ok_or_else(|| error!(Intern, "a spawn request is cut short"))?)
        }
        _ => request.clone(),
    })
}

fn about_name(command: &str, request: &Message) -> Result<Message> {
    Ok(Message::new(command).with("name", request.field::<String>("service")?).with("infokeycount", 0))
}

/// Here the order of the fields matters.
fn translate_spawn(spawn: &Spawn) -> Message {
    let with_pairs = |message: Message, prefix: &str, pairs: &[(String, String)]| {
        pairs.iter().enumerate().fold(message, |message, (index, (key, value))| {
            message.with(format_args!("{prefix}key{index}"), key).with(format_args!("{prefix}val{index}"), value)
        })
    };
    let mut message =
        Message::new("spawn").with("ncmds", spawn.programs.len()).with("preputcount", spawn.entries.len());
    message = with_pairs(message, "pp", &spawn.entries);
    for program in &spawn.programs {
        message = message.with("subcmd", program.command.display()).with("maxprocs", program.processes);
        message = message.with("argc", program.arguments.len());
        for (index, argument) in program.arguments.iter().enumerate() {
            message = message.with(format_args!("argv{index}"), argument.display());
        }
        message = with_pairs(message.with("infokeycount", program.info.len()), "info", &program.info);
    }
    message
}

/// What PMI-1 would have answered to `request`, given the `reply` to its translation, `sent`.
pub fn translate_back(request: &Message, sent: &Message, reply: &Message) -> Result<Message> {
    let (seen, expected) = (reply.command(), format!("{}-response", sent.command()));
    ensure!(seen == expected, Other, "the launcher answered {seen:?} where PMI-2 expects {expected:?}");
    if reply.get("found").is_some_and(|found| found.eq_ignore_ascii_case("false")) {
        return Ok(request.refused("not found"));
    }
    Ok(reply.fields().fold(Message::new(request.reply_command()), |message, (key, value)| {
        let key = match (request.command(), key) {
            ("get_my_kvsname", "jobid") => "kvsname",
            ("get_universe_size", "value") => "size",
            ("lookup_name", "value") => "port",
            (_, "errmsg") => "msg",
            (_, same) => same,
        };
        message.with(key, value)
    }))
}

/// The text to send.
pub fn encode(message: &Message) -> Result<String> {
    let mut body = format!("cmd={};", message.command());
    for (key, value) in message.fields() {
        ensure!(!value.contains(';'), Other, "this launcher cannot pass on {value:?}; use Tutti's mpiexec");
        body.extend([key, "=", value, ";"]);
    }
    ensure!(body.len() <= LONGEST, Other, "a PMI-2 request cannot be longer than {LONGEST} bytes");
    Ok(format!("{:<LENGTH_DIGITS$}{body}", body.len()))
}

/// Takes the first message out of `bytes`, if it is whole.
pub fn take_message(bytes: &mut Vec<u8>) -> Result<Option<Message>> {
    let Some((digits, rest)) = bytes.split_at_checked(LENGTH_DIGITS) else { return Ok(None) };
    let garbled = |text: &[u8]| error!(Other, "\"{:.80}\" is not a PMI-2 message", String::from_utf8_lossy(text));
    let length: usize = String::from_utf8_lossy(digits).trim().parse().map_err(|_| garbled(bytes))?;
    let Some(body) = rest.get(..length) else { return Ok(None) };
    let message = parse(&String::from_utf8_lossy(body)).ok_or_else(|| garbled(body))?;
    bytes.drain(..LENGTH_DIGITS + length);
    Ok(Some(message))
}

fn parse(body: &str) -> Option<Message> {
    let (mut fields, mut characters) = (vec![String::new()], body.chars().peekable());
    while let Some(character) = characters.next() {
        match character == ';' && characters.next_if_eq(&';').is_none() {
            true => fields.push(String::new()),
            false => fields.last_mut()?.push(character),
        }
    }
    let mut pairs = fields.iter().filter(|field| !field.is_empty()).map(|field| field.split_once('='));
    let ("cmd", command) = pairs.next()?? else { return None };
    pairs.try_fold(Message::new(command), |message, pair| pair.map(|(key, value)| message.with(key, value)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Program, escape, unescape};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn spawn(argument: &str) -> Result<String> {
        let program = Program { command: "a b".into(), arguments: vec![argument.into()], processes: 2, info: vec![] };
        let spawn = Spawn { programs: vec![program; 2], entries: vec![("k".into(), "v".into())], directory: None };
        encode(&translate(&spawn.encode()?)?)
    }

    #[test]
    fn a_spawn_is_one_message() {
        let program = "subcmd=a b;maxprocs=2;argc=1;argv0=x=y;infokeycount=0;";
        assert_eq!(
            spawn("x=y").unwrap(),
            format!("158   cmd=spawn;ncmds=2;preputcount=1;ppkey0=k;ppval0=v;{program}{program}")
        );
        assert!(spawn("x;y").is_err());
    }

    #[test]
    fn a_doubled_semicolon_is_one() {
        let reply = take_message(&mut b"    21cmd=a;value=b;;c;d=e;".to_vec()).unwrap();
        assert_eq!(reply, Some(Message::new("a").with("value", "b;c").with("d", "e")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_bytes_survive_as_a_value(value: Vec<u8>, piece in 1..20usize) {
            let text = encode(&Message::new("kvs-put").with("value", escape(&value))).unwrap().repeat(2);
            let (mut bytes, mut seen) = (Vec::new(), Vec::new());
            for piece in text.as_bytes().chunks(piece) {
                bytes.extend(piece);
                seen.extend(take_message(&mut bytes).unwrap().map(|message| unescape(message.get("value").unwrap())));
            }
            prop_assert_eq!(seen, [value.clone(), value]);
        }

        #[test]
        fn garbage_is_an_error_at_worst(body in "(cmd=|value|[=;]|.){0,20}", excess in -2..3isize, digits in "|[-+ 0-9]{6}") {
            let length = format!("{:<6}", body.len().saturating_add_signed(excess));
            let mut bytes = format!("{}{body}", if digits.is_empty() { length } else { digits }).into_bytes();
            let before = bytes.len();
            let was_taken = matches!(take_message(&mut bytes), Ok(Some(_)));
            prop_assert_eq!(bytes.len() < before, was_taken);
            prop_assert!(!was_taken || body.contains("cmd="));
        }
    }
}
