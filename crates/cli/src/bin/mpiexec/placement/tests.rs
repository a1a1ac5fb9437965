use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn list(text: &str) -> HostList {
    HostList::parse(text).unwrap()
}

fn program(count: usize, hosts: Option<&str>) -> Program {
    Program { count, hosts: hosts.map(list), ..Program::default() }
}

/// The hosts of the ranks in a row, where each host's name is one letter.
fn placed(hosts: &str, mapping: &str, programs: &[Program], taken: usize) -> String {
    let mut placement = Placement::new(Some(&list(hosts)), mapping.parse().unwrap());
    let (nodes, hosts) = placement.place(programs, taken).unwrap();
    let size = programs.iter().map(|program| program.count).sum();
    (0..size).map(|rank| placement.name(hosts[nodes.node_of(rank)])).collect()
}

#[test]
fn ranks_are_dealt_out_as_the_mapping_says() {
    for (hosts, mapping, expected) in [
        ("a:2,b:3", "slot", "aabbbaab"),
        ("a,b,A", "core:oversubscribe", "abaabaab"),
        ("a:4,b:4", "node", "abababab"),
        ("a:1,b:3,c:2", "node", "abcbcbab"),
        ("a,a,b:9", "ppr:3:node", "aaabbbaa"),
    ] {
        assert_eq!(placed(hosts, mapping, &[program(8, None)], 0), expected);
    }
    assert!("socket".parse::<Mapping>().is_err() && "ppr:0:node".parse::<Mapping>().is_err());
}

#[test]
fn a_spawn_takes_the_next_slots_and_a_program_may_have_its_own_hosts() {
    assert_eq!(placed("a:2,b:3", "slot", &[program(7, None)], 3), "bbaabbb");
    assert_eq!(placed("a:2,b:3", "slot", &[program(1, None), program(3, Some("x,y")), program(2, None)], 0), "axyxab");
}

#[test]
fn a_hundred_thousand_ranks_are_described_in_a_few_bytes() {
    let hosts = allocation::slurm("n[0001-1000]", Some("100(x1000)")).unwrap();
    for (mapping, described) in [(Mapping::BySlot, "(vector,(0,1000,100))"), (Mapping::ByNode, "(vector,(0,1000,1))")] {
        let mut placement = Placement::new(Some(&hosts), mapping);
        assert_eq!(placement.place(&[program(100_000, None)], 0).unwrap().0.to_string(), described);
        assert_eq!(placement.slots, Some(100_000));
    }
}

#[test]
fn host_files_are_read_as_people_save_them() {
    let expected = list("a:4,b:2,me@c,[fe80::1]:3,::2");
    let clean = "a:4 binding=x\nb slots=2 max_slots=8 # fast\nc user=me\n[fe80::1]:3\n::2\nd slots=0\n";
    let untidy = format!("\u{feff}# hosts\n\n\t{}", clean.replace("b slots=2", "b\tSLOTS = 2"));
    for text in [clean, &untidy, &untidy.replace('\n', " \r\n"), &clean.replace('\n', "\r"), clean.trim()] {
        assert_eq!(HostList::parse_file(text.as_bytes()).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn a_bad_host_file_is_explained() {
    for (text, complaint) in [
        ("a\0\n\0", "UTF-16"),
        ("# none\n", "no host"),
        ("a\r\nb:many\r\n", "line 2: \"many\""),
        ("a 4", "slots=COUNT"),
        ("-oProxyCommand", "not a host's name"),
        ("a;b", "not a host's name"),
        ("a:99999999999", "more than"),
    ] {
        let message = format!("{:#}", HostList::parse_file(text.as_bytes()).unwrap_err());
        assert!(message.contains(complaint), "{text:?}: {message}");
    }
}

#[test]
fn slurms_lists_are_expanded() {
    let hosts = allocation::slurm("n[08-10,3],login,r[1-2]c[1-2]x", Some("4(x3),2,1(x4)")).unwrap();
    assert_eq!(hosts, list("n08:4,n09:4,n10:4,n3:2,login,r1c1x,r1c2x,r2c1x"));
    for nodes in ["n[1-", "n[3-1]", "n[1-9999999]", "n[1-2000]m[1-2000]"] {
        assert!(allocation::slurm(nodes, None).is_err(), "{nodes}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn any_text_is_refused_or_places_every_rank(text in r"(n|a|slots=|[0-9]{1,2}|99999999999999999999|\(x|[-\[\]:,) \n#=@é]){0,12}") {
        let lists = [HostList::parse(&text), HostList::parse_file(text.as_bytes()), allocation::slurm(&text, None)];
        for hosts in lists.into_iter().chain([allocation::slurm("n[1-3]", Some(&text))]).flatten() {
            let (nodes, used) = Placement::new(Some(&hosts), Mapping::BySlot).place(&[program(5, None)], 2).unwrap();
            prop_assert_eq!((0..used.len()).map(|node| nodes.ranks_on(node).count()).sum::<usize>(), 5);
        }
    }
}
