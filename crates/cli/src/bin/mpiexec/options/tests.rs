use super::*;

fn parse_line(line: &str) -> Result<Action> {
    parse(line.split_whitespace().map(OsString::from))
}

fn launch(line: &str) -> (Options, Vec<Program>) {
    match parse_line(line).unwrap() {
        Action::Launch(options, programs) => (options, programs),
        other => panic!("{other:?}"),
    }
}

#[test]
fn both_dialects_mean_the_same() {
    let mpich = launch("-n 3 -l -genv A 1=2 -bind-to core -wdir /x -timeout 1.5 a");
    let open_mpi = "--np 3 --tag-output -x A=1=2 -x HOME --bind-to=core --wd /x --oversubscribe --timeout=1.5 -- a";
    assert_eq!(mpich, launch(open_mpi));
    assert_eq!(mpich.0.variables, [("A".into(), "1=2".into())]);
    assert_eq!((mpich.0.timeout, mpich.1[0].count), (Some(Duration::from_millis(1500)), 3));
}

#[test]
fn options_end_at_the_program_and_start_again_after_a_colon() {
    let (options, programs) = launch("-n 2 -env A=1 a -n 5 --help : -l b x:y");
    assert_eq!(Vec::from_iter(programs.iter().map(|program| program.count)), [2, 0]);
    assert_eq!(programs[0].arguments, ["-n", "5", "--help"]);
    assert_eq!(programs[1].arguments, ["x:y"]);
    assert!(options.tag_output && programs[0].variables.len() == 1 && programs[1].variables.is_empty());
}

#[test]
fn mistakes_are_named() {
    for (line, complaint) in [
        ("", "name a program"),
        ("a :", "name a program"),
        ("-n 2 : a", "name a program"),
        ("-n", "-n: a value must follow"),
        ("-n 0 a", "from 1"),
        ("-n 99999999999 a", "from 1"),
        ("--frobnicate a", "--frobnicate: there is no such option"),
        ("--tag-output=1 a", "takes no value"),
        ("--timeout nan a", "seconds"),
        ("--timeout 1e30 a", "seconds"),
        ("--bind-to moon a", "hwthread"),
        ("-env =1 a", "needs a name"),
        ("-host a:2,b:two a", "\"two\" is not a number"),
        ("-f /no/such/file a", "/no/such/file"),
        ("--map-by moon a", "ppr:COUNT:node"),
    ] {
        let message = format!("{:#}", parse_line(line).unwrap_err());
        assert!(message.contains(complaint), "{line}: {message}");
    }
}
