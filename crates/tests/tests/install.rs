//! The installed tree: the wrappers, pkg-config, `tutti`, and the example, also after a move.

use std::path::Path;
use std::process::Command;
use tutti_tests::{compile, is_installed, prefix, root, run, scratch, tool};

fn shown(wrapper: &str, arguments: &[&str]) -> String {
    run(tool(wrapper).args(arguments)).succeeds().output
}

#[test]
fn the_example_checks_its_own_answer() {
    for wrapper in ["mpicc", "mpicc_abi"] {
        let folder = scratch();
        let halo = compile(wrapper, "examples/halo.c", folder.path(), &["-O2"]);
        for ranks in ["1", "4", "7"] {
            run(tool("mpiexec").args(["-n", ranks]).arg(&halo).arg("50")).succeeds().prints("correct");
        }
    }
}

#[test]
fn a_moved_tree_uses_only_itself() {
    let folder = scratch();
    let moved = folder.path().canonicalize().unwrap().join("a, b's place");
    run(Command::new("cp").arg("-a").arg(prefix()).arg(&moved)).succeeds();
    let moved_tool = |name: &str| {
        let mut command = Command::new(moved.join("bin").join(name));
        command.env_remove("LD_LIBRARY_PATH").current_dir(&folder);
        command
    };
    for (wrapper, library) in [("mpicc", "libmpi.so.12"), ("mpicc_abi", "libmpi_abi.so.1")] {
        let line =
            run(moved_tool(wrapper).arg("-show").arg(root().join("examples/halo.c")).arg("-lm")).succeeds().output;
        run(Command::new("sh").args(["-c", &line]).current_dir(&folder)).succeeds();
        let loaded = run(moved_tool("mpiexec").args(["ldd", "./a.out"])).succeeds();
        loaded.prints(moved.join("lib").join(library).to_str().unwrap());
        run(moved_tool("mpiexec").args(["-n", "2", "./a.out", "20"])).succeeds().prints("correct");
    }
}

#[test]
fn other_names_of_a_library_are_the_same_file() {
    let real = |name: &str| prefix().join("lib").join(name).canonicalize().unwrap();
    assert!(real("libmpi.so") == real("libmpi.so.12") && real("libmpich.so.12") == real("libmpi.so.12"));
    assert_eq!(real("libmpi_abi.so"), real("libmpi_abi.so.1"));
}

#[test]
fn pkg_config_builds_a_program() {
    if !is_installed(&["pkg-config", "--version"]) {
        return;
    }
    let folder = scratch();
    for module in ["tutti", "mpi", "mpich", "mpi_abi"] {
        let mut build = Command::new("sh");
        build
            .args(["-c", "cc \"$0\" $(pkg-config --cflags --libs $1) -lm && ./a.out 20"])
            .arg(root().join("examples/halo.c"));
        run(build.arg(module).env("PKG_CONFIG_PATH", prefix().join("lib/pkgconfig")).current_dir(&folder)).succeeds();
    }
}

#[test]
fn the_cxx_wrappers_build_a_program() {
    if !is_installed(&["c++", "--version"]) {
        return;
    }
    let folder = scratch();
    let source = "#include <mpi.h>\n#include <iostream>\nint main() { MPI_Init(0, 0); std::cout << MPI_VERSION; return MPI_Finalize(); }";
    std::fs::write(folder.path().join("main.cpp"), source).unwrap();
    for wrapper in ["mpicxx", "mpicxx_abi"] {
        run(tool(wrapper).arg("main.cpp").current_dir(&folder)).succeeds();
        assert_eq!(run(&mut Command::new(Path::join(folder.path(), "a.out"))).succeeds().output, "5");
    }
}

#[test]
fn link_flags_are_added_only_to_a_link() {
    for arguments in [&["-show"][..], &["-link_info"], &["-show", "a.o"]] {
        assert!(
            shown("mpicc", arguments).ends_with(" -lmpi\n") && shown("mpicxx_abi", arguments).ends_with(" -lmpi_abi\n")
        );
    }
    for arguments in [&["-compile_info"][..], &["-show", "-c", "a.c"], &["-E", "-show"]] {
        let line = shown("mpicc", arguments);
        assert!(line.contains(" -I") && !line.contains(" -lmpi") && !line.contains(" -L"), "{line}");
    }
    run(tool("mpicc").arg("-v")).succeeds();
    assert_eq!(run(tool("mpicc").arg("--showme:link")).exits_with(1).output, "");
}

#[test]
fn the_compiler_can_be_chosen() {
    run(tool("mpicc").arg("-show").env("MPICH_CC", "ccache clang")).succeeds().prints("ccache clang -I");
    run(tool("mpicxx").arg("-show").env("MPICH_CXX", "a").env("TUTTI_CXX", "b")).succeeds().prints("b -I");
    run(tool("mpicc").args(["-cc=no-such-compiler", "a.c"]))
        .exits_with(1)
        .prints("no-such-compiler")
        .prints("TUTTI_CC");
}

#[test]
fn info_shows_settings_and_mistakes() {
    let info = run(tool("tutti").arg("info").env("TUTTI_SINGLE_COPY", "no").env("TUTTI_TRANSPORT", "x")).succeeds();
    info.prints("TUTTI_SINGLE_COPY=no (default true)").prints("did you mean TUTTI_TRANSPORTS?");
    run(tool("tutti").arg("info").env("TUTTI_SINGLE_COPY", "maybe")).exits_with(1).prints("true or false");
    let missing = shown("tutti", &["info", "--missing"]);
    assert!(missing.lines().all(|name| name.starts_with("MPI") && name != "MPI_Init"), "{missing}");
}
