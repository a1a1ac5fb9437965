//! From a rank's call instructions to functions, files and lines.

use addr2line::gimli::{self, Reader};
use addr2line::{FunctionName, Loader};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use tutti_check::record::Frame;

const FORTRAN_MAIN: &str = "MAIN__";
/// Nothing above the main program is of interest.
const MAIN: [&str; 2] = ["main", FORTRAN_MAIN];

/// The programs and libraries that have been opened, by their path and length.
#[derive(Default)]
pub struct Sources(HashMap<(OsString, u64), Option<Loader>>);

impl Sources {
    /// Lines such as "solve at solver.c:12", the innermost first. An inlined function has a line of its own.
    pub fn locate(&mut self, frames: &[Frame]) -> Vec<String> {
        let mut lines = Vec::new();
        for frame in frames {
            let (symbol, found) = self.resolve(frame);
            lines.extend(found);
            if symbol.is_some_and(|symbol| MAIN.contains(&symbol)) {
                break;
            }
        }
        lines
    }

    /// The symbol that holds `frame`, and at least one line.
    fn resolve(&mut self, Frame { object, length, address }: &Frame) -> (Option<&str>, Vec<String>) {
        let path = Path::new(object);
        // Another host may have another file of that name, whose lines would mislead.
        let open = || path.metadata().ok().filter(|file| file.len() == *length).and_then(|_| Loader::new(path).ok());
        let loader = self.0.entry((object.clone(), *length)).or_insert_with(open).as_ref();
        let symbol = loader.and_then(|loader| loader.find_symbol(*address));
        let mut found = loader.and_then(|loader| from_debug_information(loader, *address)).unwrap_or_default();
        if found.is_empty() {
            let function = symbol.map(|symbol| addr2line::demangle_auto(symbol.into(), None).into_owned());
            let place = format!("{}+{address:#x}", path.file_name().unwrap_or_default().display());
            found.push(function.map_or_else(|| place.clone(), |function| format!("{function} ({place})")));
        }
        (symbol, found)
    }
}

fn from_debug_information(loader: &Loader, address: u64) -> Option<Vec<String>> {
    let (mut frames, mut found) = (loader.find_frames(address).ok()?, Vec::new());
    let here = std::env::current_dir().unwrap_or_default();
    while let Some(frame) = frames.next().ok()? {
        let (file, line) = frame.location.and_then(|location| location.file.zip(location.line))?;
        let file = Path::new(file).strip_prefix(&here).unwrap_or(file.as_ref());
        let function = frame.function.as_ref().and_then(source_name);
        found.push(format!("{}{}:{line}", function.map(|name| name + " at ").unwrap_or_default(), file.display()));
    }
    Some(found)
}

/// The function's name in its own language. gfortran links `p` as `p_`, and in a module `m` as `__m_MOD_p`.
fn source_name(function: &FunctionName<impl Reader>) -> Option<String> {
    let name = function.demangle().ok()?;
    if name == FORTRAN_MAIN {
        return Some("the main program".to_owned());
    }
    if !function
        .language
        .and_then(|language| gimli::DwLang::static_string(&language))
        .is_some_and(|name| name.contains("Fortran"))
    {
        return Some(name.into_owned());
    }
    Some(
        name.split_once("_MOD_").map_or(name.strip_suffix('_').unwrap_or(&name), |(_, procedure)| procedure).to_owned(),
    )
}
