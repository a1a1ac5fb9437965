//! Standard input, output and error.

use crate::{Running, mpiexec, pipeline, shell};
use std::io::Write;
use std::process::Stdio;
use tutti_tests::{is_installed, run, scratch};

#[test]
fn only_rank_0_reads_the_input() {
    let job = pipeline("seq 200000 | mpiexec -l -n 3 wc -l").succeeds();
    assert_eq!(job.sorted_lines(), ["[0] 200000", "[1] 0", "[2] 0"]);
}

#[test]
fn lines_stay_whole_and_in_order() {
    let job = run(&mut shell("-n 6", "seq -f \"$PMI_RANK %0.f is a line of some length\" 20000")).succeeds();
    let mut counts = [0; 6];
    for line in job.output.lines() {
        let rank: usize = line[..1].parse().unwrap();
        counts[rank] += 1;
        assert_eq!(line, format!("{rank} {} is a line of some length", counts[rank]));
    }
    assert_eq!(counts, [20000; 6]);
}

#[test]
fn slow_and_long_lines_stay_whole() {
    let job = run(&mut shell("-n 3", "printf $PMI_RANK; sleep 0.3; echo $PMI_RANK")).succeeds();
    assert_eq!(job.sorted_lines(), ["00", "11", "22"]);
    let job = run(&mut shell("-n 3", "head -c 3000000 /dev/zero | tr '\\0' $PMI_RANK; echo")).succeeds();
    assert!(job.sorted_lines() == ["0", "1", "2"].map(|digit| digit.repeat(3_000_000)));
}

#[test]
fn a_prompt_shows_before_its_answer_is_read() {
    let mut command = shell("--timeout 60", "printf 'size?'; read size; echo \" $size\"");
    command.stdin(Stdio::piped());
    let mut job = Running::start(command);
    assert_eq!(job.read_until(b'?'), "size?");
    writeln!(job.launcher.stdin.take().unwrap(), "7").unwrap();
    assert_eq!(job.read_until(b'\n'), " 7\n");
}

#[test]
fn the_two_streams_stay_apart_or_in_order() {
    let job = run(&mut shell("-l", "echo out; echo error >&2")).succeeds();
    assert_eq!((&*job.output, &*job.errors), ("[0] out\n", "[0] error\n"));
    assert_eq!(pipeline("mpiexec sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1").succeeds().output, "1\n2\n3\n");
}

#[test]
fn one_ranks_bytes_pass_unchanged_through_a_slow_reader() {
    let folder = scratch();
    let file = folder.path().join("bytes").display().to_string();
    pipeline(&format!("head -c 5000000 /dev/urandom >'{file}'; mpiexec cat '{file}' | (sleep 1.3; cmp - '{file}')"))
        .succeeds();
}

#[test]
fn output_that_cannot_be_written_ends_the_job() {
    assert_eq!(pipeline("mpiexec -n 2 yes | head -1").exits_with(141).errors, "");
    pipeline("mpiexec echo lost >/dev/full").exits_with(1).prints("No space left");
}

#[test]
fn help_and_version_need_no_program() {
    run(&mut mpiexec("--help")).succeeds().prints("--bind-to");
    run(tutti_tests::tool("mpirun").arg("-version")).succeeds().prints("Tutti");
}

#[test]
fn what_is_typed_on_a_terminal_reaches_rank_0() {
    if !is_installed(&["script", "--version"]) {
        return;
    }
    let job = r#"mpiexec -n 2 sh -c '[ $PMI_RANK = 0 ] || exit 0; read word; echo got $word; cat; echo ended'"#;
    let typed =
        pipeline(&format!("(echo typed; printf '\\4') | script -qec \"$(cat <<'END'\n{job}\nEND\n)\" /dev/null"));
    typed.succeeds().prints("got typed").prints("ended");
}

#[test]
fn reading_the_terminal_directly_is_an_error_and_no_hang() {
    if !is_installed(&["script", "--version"]) {
        return;
    }
    pipeline("script -qec 'mpiexec cat /dev/tty' /dev/null").exits_with(1).prints("used the terminal directly");
}
