//! `--profile`, `--trace` and `--report`, on the jobs of `tests/profile/work.c`.

use crate::mpiexec;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;
use tutti_tests::{Outcome, compile, is_installed, run, scratch};

const ALL: &str = "--profile --trace trace.json --report report.html";
const NAME: &str = "<script>alert(\"'&\")</script>\x1b[2J";
const SHOWN_NAME: &str = "<script>alert(\"'&\")</script>\\u{1b}[2J";
/// The kinds of traffic in the page's data.
const MESSAGES: u64 = 0;
const COLLECTIVE: u64 = 1;
const ONE_SIDED: u64 = 2;

/// It moves into place whole, since tests in other processes may be running it.
static WORK: LazyLock<PathBuf> = LazyLock::new(|| {
    let place = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (folder, program) = (tempfile::tempdir_in(place).unwrap(), place.join("work"));
    std::fs::rename(compile("mpicc", "tests/profile/work.c", folder.path(), &[]), &program).unwrap();
    program
});

struct Job {
    outcome: Outcome,
    folder: TempDir,
}

fn work(options: &str, job: &str) -> Command {
    let mut command = mpiexec(options);
    command.arg(&*WORK).args(job.split(' '));
    command
}

fn profile(options: &str, job: &str) -> Job {
    Job::run(&mut work(&format!("{ALL} {options}"), job), 0)
}

impl Job {
    fn run(command: &mut Command, status: i32) -> Self {
        let folder = scratch();
        Self { outcome: run(command.current_dir(&folder)).exits_with(status), folder }
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// The cells after the first, of the row on the screen that starts with `first`.
    #[track_caller]
    fn row(&self, first: &str) -> Vec<&str> {
        let mut rows =
            self.outcome.errors.lines().map(|line| line.split("  ").map(str::trim).filter(|it| !it.is_empty()));
        let row = rows.find_map(|mut row| (row.next() == Some(first)).then_some(row));
        row.unwrap_or_else(|| panic!("no row {first:?} in\n{}", self.outcome.errors)).collect()
    }

    /// Sender, receiver, kind, transfers and bytes.
    fn traffic(&self) -> Vec<[u64; 5]> {
        let page = self.file("report.html");
        let attribute = page.split("data-profile='").nth(1).unwrap().split('\'').next().unwrap();
        let data: Value = serde_json::from_str(&html_escape::decode_html_entities(attribute)).unwrap();
        serde_json::from_value::<Vec<u64>>(data["cells"].clone()).unwrap().as_chunks().0.to_vec()
    }

    /// The slices of the trace, which must nest on every track.
    fn slices(&self) -> Vec<Value> {
        let trace: Value = serde_json::from_str(&self.file("trace.json")).unwrap();
        let mut slices =
            Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "X").cloned());
        slices.sort_by_key(|slice| (slice["tid"].as_u64(), span(slice).0, -span(slice).1));
        for track in slices.chunk_by(|left, right| left["tid"] == right["tid"]) {
            let mut ends = Vec::new();
            for (slice, (start, end)) in track.iter().map(|slice| (slice, span(slice))) {
                ends.retain(|&outer| outer > start);
                assert!(start >= 0 && ends.iter().all(|&outer| end <= outer), "{slice} does not nest");
                ends.push(end);
            }
        }
        slices
    }

    fn named(&self, name: &str) -> Vec<Value> {
        self.slices().into_iter().filter(|slice| slice["name"] == name).collect()
    }

    /// The tracks at the ends of each arrow, which must go forward in time and join a message to itself.
    fn arrows(&self) -> Vec<[u64; 2]> {
        let by_id = |name| {
            BTreeMap::from_iter(self.named(name).into_iter().filter_map(|it| Some((it["bind_id"].as_u64()?, it))))
        };
        let (sends, receives) = (by_id("send"), by_id("receive"));
        assert!(sends.keys().eq(receives.keys()));
        let arrow = |(send, receive): (&Value, &Value)| {
            assert!(send["flow_out"] == true && receive["flow_in"] == true && span(send) <= span(receive));
            assert!(["tag", "bytes"].iter().all(|&key| send["args"][key] == receive["args"][key]), "{send} {receive}");
            [send, receive].map(|end| end["tid"].as_u64().unwrap())
        };
        sends.values().zip(receives.values()).map(arrow).collect()
    }
}

/// Start and end, in nanoseconds.
fn span(slice: &Value) -> (i64, i64) {
    let [start, length] = ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round() as i64);
    (start, start + length)
}

#[test]
fn every_way_to_send_is_counted_once_and_has_an_arrow_on_one_host_and_across_hosts() {
    for (options, extent) in [("-n 3", "3 ranks on 1 host"), ("-hosts a:2,b:1", "3 ranks on 2 hosts")] {
        let job = profile(options, "messages");
        assert!(job.outcome.errors.contains(extent) && !job.outcome.errors.contains("did not finalize"));
        assert_eq!(job.traffic(), [0, 1, 2].map(|from| [from, (from + 1) % 3, MESSAGES, 9, 8000 * (from + 1) + 64]));
        assert_eq!(job.row("2 -> 0")[..2], ["9", "23.50 KiB"]);
        assert_eq!(job.arrows(), [[1, 2], [2, 3], [3, 1]].map(|pair| [pair; 8]).concat());
        assert_eq!(job.named("MPI_Isend").len(), 9);
    }
}

#[test]
fn a_communicators_name_stays_text_everywhere() {
    let job = profile("-n 2", "messages");
    assert_eq!(job.row(SHOWN_NAME)[0], "34");
    assert_eq!(job.row("(unnamed communicator of 2)")[0], "4");
    assert!(job.named("MPI_Recv").iter().all(|call| call["args"]["on"] == NAME));
    let page = job.file("report.html");
    assert!(page.contains("<td>&lt;script&gt;alert(") && page.matches("<script>").count() == 1);
    assert!([&page, &job.outcome.errors, &job.file("trace.json")].iter().all(|text| !text.contains('\x1b')));
    assert!(["://", "src=", "url(", "@import"].iter().all(|outside| !page.contains(outside)));
}

#[test]
fn collectives_count_their_blocks_whatever_the_algorithm() {
    let job = profile("-n 3", "collectives");
    let pairs = (0..3).flat_map(|from| (0..3).filter(move |&to| to != from).map(move |to| (from, to)));
    let expected = pairs.map(|(from, to)| {
        let (broadcast, gathered) = (u64::from(from == 2), u64::from(to == 1));
        [from, to, COLLECTIVE, 50 * (1 + broadcast + gathered), 50 * (1 + 100 * broadcast + 10000 * gathered)]
    });
    assert_eq!(job.traffic(), Vec::from_iter(expected));
    let allreduce = job.row("MPI_Allreduce");
    assert_eq!((allreduce[0], allreduce[4]), ("150", "1.17 KiB"));
    let page = job.file("report.html");
    let calls =
        page.split("<td>allreduce=").skip(1).map(|row| row.split("<td>").nth(1).unwrap().parse::<u32>().unwrap());
    assert_eq!((calls.clone().count(), calls.sum()), (2, 150));
}

#[test]
fn accesses_to_windows_and_files_count_once_by_any_route() {
    for options in ["-n 2", "-hosts a,b"] {
        let job = profile(options, "accesses");
        assert_eq!(job.traffic(), [[0, 1, ONE_SIDED, 1, 300], [1, 0, ONE_SIDED, 1, 500]]);
        let bytes = |name| Vec::from_iter(job.named(name).iter().filter_map(|call| call["args"]["bytes"].as_u64()));
        assert_eq!((bytes("MPI_Put"), bytes("MPI_File_write_at_all")), (vec![300], vec![40, 40]));
        assert!(job.named("MPI_Get")[0]["args"]["on"] == "field" && job.named("receive").is_empty());
    }
}

#[test]
fn threads_have_tracks_which_later_threads_take_over() {
    let job = profile("-n 2", "threads");
    assert_eq!((job.row("MPI_Sendrecv")[0], job.arrows().len()), ("300", 300));
    let mut tracks = Vec::from_iter(job.slices().iter().map(|slice| slice["tid"].as_u64()));
    tracks.dedup();
    assert_eq!(tracks.len(), 8);
    job.outcome.prints("ranks 0, 1: several threads");
}

#[test]
fn spawned_ranks_join_the_profile() {
    let job = profile("-n 2", "spawn");
    assert_eq!((&job.row("0 -> 1:1")[..2], job.arrows()), (&["1", "777 B"][..], vec![[1, 4]]));
    job.outcome.prints("4 ranks (2 spawned)");
}

#[test]
fn a_job_that_ends_badly_shows_where_its_ranks_were() {
    for (way, status) in [("abort", 7), ("exit", 8), ("crash", 139), ("interrupt", 130), ("kill", 137)] {
        let job = Job::run(&mut work(&format!("{ALL} -n 3"), &format!("end {way}")), status);
        assert_eq!(job.traffic(), [[1, 0, MESSAGES, 1, 5], [2, 0, MESSAGES, 1, 5]]);
        let stuck = job.named("MPI_Sendrecv");
        assert!(stuck.len() == 2 && stuck.iter().all(|call| call["args"]["unfinished"] == true), "{way}");
        // It takes a report in the meantime to know anything of a rank that was killed outright.
        assert!(way == "kill" || job.named("MPI_Recv").len() == 2, "{way}");
        job.outcome.prints("did not finalize");
    }
}

#[test]
fn a_time_limit_ends_a_profile_that_counts_the_waiting() {
    let job = Job::run(&mut work("--profile --timeout 3 -n 2", "end never"), 124);
    assert_ne!(job.row("MPI_Sendrecv")[3], "0.0%");
    assert!(job.outcome.errors.ends_with("after its time limit of 3 s\n"));
}

#[test]
fn forks_signals_and_exit_handlers_behave_as_ever() {
    let job = profile("-n 2", "forks");
    assert_eq!((job.row("MPI_Barrier")[0], job.named("MPI_Barrier").len()), ("4", 4));
    assert!(!job.outcome.errors.contains("did not finalize"));
}

#[test]
fn the_trace_stops_at_its_limit_and_the_counts_go_on() {
    let job = Job::run(work(&format!("{ALL} -n 2"), "collectives").env("TUTTI_TRACE_EVENTS", "40"), 0);
    // Each rank adds the mark of the limit, and its last call.
    assert_eq!((job.slices().len(), job.named("the trace is full").len()), (44, 2));
    assert_eq!(job.row("MPI_Allreduce")[0], "100");
    job.outcome.prints("it stops early for ranks 0, 1, at the limit that TUTTI_TRACE_EVENTS sets");
}

#[test]
fn a_rust_program_gets_traffic_waiting_and_algorithms() {
    let job = Job::run(mpiexec(&format!("{ALL} -n 2")).arg(env!("CARGO_BIN_EXE_rust-rank")), 0);
    assert_eq!(job.traffic(), [[0, 1, MESSAGES, 1, 800], [1, 0, ONE_SIDED, 1, 24]]);
    assert_eq!((job.arrows(), job.row("time of")), (vec![[1, 2]], vec!["working", "waiting"]));
    job.outcome.prints("allreduce=");
}

#[test]
fn each_option_gives_only_its_own_output() {
    assert_eq!(Job::run(&mut work("-n 2", "messages"), 0).outcome.errors, "");
    let job = Job::run(&mut work("-n 2 --report=page", "messages"), 0);
    assert_eq!(job.outcome.errors, "mpiexec: wrote the report to \"page\"\n");
    Job::run(work("-n 2", "messages").env("TUTTI_PROFILE", "true"), 0).outcome.prints("2 ranks on 1 host");
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_job_starts() {
    for (options, reason) in [
        ("--trace missing/file", "--trace: cannot write \"missing/file\": No such file"),
        ("--trace fine --report .", "--report: cannot write \".\": Is a directory"),
        ("--trace same --report ./same", "name the same file"),
    ] {
        let job = Job::run(&mut mpiexec(&format!("{options} touch started")), 1);
        assert_eq!(std::fs::read_dir(&job.folder).unwrap().count(), 0);
        job.outcome.prints(reason);
    }
    Job::run(&mut work("--report /dev/full", "messages"), 1).outcome.prints("cannot write the report to \"/dev/full\"");
}

#[test]
fn an_old_file_is_replaced_only_by_a_profile() {
    let (folder, old) = (scratch(), "old".repeat(100_000));
    let path = folder.path().join("trace");
    std::fs::write(&path, &old).unwrap();
    run(mpiexec("--trace trace true").current_dir(&folder)).succeeds().prints("there is no profile");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), old);
    run(work("--trace trace", "messages").current_dir(&folder)).succeeds();
    serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap();
}

#[test]
fn a_host_with_another_clock_is_aligned() {
    let shifted = ["unshare", "--time", "--fork", "--monotonic", "100000"];
    if is_installed(&[&shifted[..], &["true"]].concat()) {
        let mut command = work(&format!("{ALL} -hosts localhost,away"), "collectives");
        let job = Job::run(command.env("TUTTI_REMOTE_SHELL", format!("{} {}", shifted.join(" "), crate::no_ssh())), 0);
        // The clocks differ by a day, which dwarfs any error of the alignment.
        let calls = job.named("MPI_Allreduce");
        let (here, away) = calls.split_at(50);
        assert!(
            span(&here[0]).0 < span(&away[49]).1 + 10_000_000_000
                && span(&away[0]).0 < span(&here[49]).1 + 10_000_000_000
        );
    }
}
