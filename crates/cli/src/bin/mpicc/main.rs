//! The compiler wrappers: one program, which knows by the name it was called which of them it is.

mod modules;

use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use tutti_base::settings::{self, Setting};

/// A language that there is a wrapper for.
struct Language {
    /// How the names of its wrappers start.
    wrappers: &'static [&'static str],
    /// What names its compiler: an option, then Tutti's setting, then MPICH's variable.
    option: &'static str,
    setting: &'static Setting<String>,
    mpich_variable: &'static str,
}

/// How `mpifort`, `mpif90` and `mpif77` start.
const FORTRAN: &str = "mpif";

/// The first is also for a wrapper under any other name.
static LANGUAGES: [Language; 3] = [
    Language { wrappers: &["mpicc"], option: "-cc=", setting: &settings::CC, mpich_variable: "MPICH_CC" },
    Language {
        wrappers: &["mpicxx", "mpic++", "mpiCC"],
        option: "-cxx=",
        setting: &settings::CXX,
        mpich_variable: "MPICH_CXX",
    },
    Language { wrappers: &[FORTRAN], option: "-fc=", setting: &settings::FC, mpich_variable: "MPICH_FC" },
];

/// With one of these, the compiler does not link.
const NO_LINK: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let called = words.next().unwrap_or_default();
    let name = Path::new(&called).file_name().unwrap_or_default().to_string_lossy();
    wrap(&name, words).map_or_else(
        |error| {
            eprintln!("{name}: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn wrap(name: &str, words: impl Iterator<Item = OsString>) -> Result<()> {
    let known = LANGUAGES.iter().find(|language| language.wrappers.iter().any(|wrapper| name.starts_with(wrapper)));
    let language = known.unwrap_or(&LANGUAGES[0]);
    let mut compiler = language.compiler();
    let (mut show, mut compile_only, mut arguments) = (false, false, Vec::new());
    let (fortran, mut install_modules) = (name.starts_with(FORTRAN), false);
    for word in words {
        match word.to_str().unwrap_or_default() {
            "-show" | "-link_info" | "-link-info" => show = true,
            "-install-modules" if fortran => install_modules = true,
            "-compile_info" | "-compile-info" => (show, compile_only) = (true, true),
            text if text.starts_with(language.option) => compiler = text[language.option.len()..].to_owned(),
            // Build systems try Open MPI's spelling first, and move on if it fails and prints nothing.
            text if text.trim_start_matches('-').starts_with("showme") => {
                anyhow::bail!("{text} is Open MPI's; use -show")
            }
            _ => arguments.push(word),
        }
    }
    // With nothing to link, `-lmpi` would turn a question such as `-v` into a failed link.
    let has_input = arguments.iter().any(|word| !matches!(word.as_bytes(), [b'-', second, ..] if *second != b'l'));
    let links =
        !compile_only && (show || has_input) && !arguments.iter().any(|word| NO_LINK.iter().any(|flag| word == flag));

    let own_path = std::env::current_exe().context("cannot find where Tutti is installed")?;
    let installation = Installation {
        prefix: own_path.ancestors().nth(2).unwrap_or(&own_path),
        standard: name.contains("_abi"),
        fortran,
    };
    let words = shlex::split(&compiler).filter(|words| !words.is_empty());
    let words = words.with_context(|| format!("the compiler {compiler:?} is not a command"))?;
    let mut line: Vec<OsString> = words.iter().map(OsString::from).collect();
    if install_modules {
        return modules::install(installation.prefix, &words);
    }
    if fortran && let Some(folder) = modules::own_folder(installation.prefix, &words)? {
        line.push(OsString::from_iter([OsStr::new("-I"), folder.as_os_str()]));
    }
    // Tutti's paths go first, so that another MPI in a directory that the user names cannot be picked up.
    line.extend(installation.include_flags());
    line.extend(links.then(|| installation.search_flag()));
    line.extend(arguments);
    line.extend(installation.link_flags().into_iter().filter(|_| links));

    if show {
        let words = Vec::from_iter(line.iter().map(|word| quote(word)));
        return Ok(std::io::stdout().write_all(&[words.join(&b' '), b"\n".into()].concat())?);
    }
    let failure = Command::new(&line[0]).args(&line[1..]).exec();
    Err(failure).with_context(|| format!("cannot run {:?}; install it, or set {}", line[0], language.setting.name))
}

impl Language {
    fn compiler(&self) -> String {
        let given = |name| std::env::var(name).ok().filter(|text: &String| !text.trim().is_empty());
        given(self.setting.name).or_else(|| given(self.mpich_variable)).unwrap_or_else(|| self.setting.get())
    }
}

/// The tree that this wrapper is in, and one of its two ABIs.
struct Installation<'a> {
    prefix: &'a Path,
    standard: bool,
    fortran: bool,
}

impl Installation<'_> {
    fn include_flags(&self) -> impl Iterator<Item = OsString> {
        self.standard.then_some("include/abi").into_iter().chain(["include"]).map(|folder| self.flag("-I", folder))
    }

    fn search_flag(&self) -> OsString {
        self.flag("-L", "lib")
    }

    /// A RUNPATH, unlike an RPATH, lets `LD_LIBRARY_PATH` swap the library.
    fn link_flags(&self) -> Vec<OsString> {
        let run_path = match self.prefix.as_os_str().as_bytes().contains(&b',') {
            false => vec![self.flag("-Wl,-rpath,", "lib")],
            true => vec!["-Xlinker".into(), self.flag("-rpath=", "lib")],
        };
        let libraries = self.fortran.then_some("-lmpifort").into_iter();
        let libraries = libraries.chain([if self.standard { "-lmpi_abi" } else { "-lmpi" }]);
        run_path
            .into_iter()
            .chain(["-Wl,--enable-new-dtags"].into_iter().chain(libraries).map(OsString::from))
            .collect()
    }

    fn flag(&self, start: &str, folder: &str) -> OsString {
        OsString::from_vec([start.as_bytes(), self.prefix.join(folder).as_os_str().as_bytes()].concat())
    }
}

/// Quotes for a shell only where it must, because most build systems just split the line at spaces.
fn quote(word: &OsStr) -> Vec<u8> {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_+=,./:@%".contains(byte);
    match word.as_bytes() {
        word if !word.is_empty() && word.iter().all(plain) => word.to_vec(),
        word => shlex::bytes::try_quote(word).expect("an argument holds no zero byte").into_owned(),
    }
}
