//! Finds the bodies of functions in the C layer's sources, so that writing one is all it takes to wire it in.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

/// The functions under `calls/` that are declared `pub(crate) fn` at the start of a line, by name.
#[derive(Debug, Default)]
pub struct Bodies(HashMap<String, Vec<Body>>);

#[derive(Debug)]
pub(crate) struct Body {
    /// Its path in the crate.
    pub path: String,
    /// Whether its first parameter is the `&Call`.
    pub takes_call: bool,
}

impl Bodies {
    /// Reads the sources of `tutti-capi`, whose `src` folder is `sources`.
    pub fn find(sources: &Path) -> io::Result<Bodies> {
        let mut bodies = Bodies::default();
        bodies.read_folder(&sources.join("calls"), "crate::calls")?;
        Ok(bodies)
    }

    /// The body of that name, if it is written. Panics if there are two.
    pub(crate) fn get(&self, name: &str) -> Option<&Body> {
        let found = self.0.get(name)?;
        assert!(found.len() == 1, "only one function may have the name of a body: {found:?}");
        found.first()
    }

    fn read_folder(&mut self, folder: &Path, module: &str) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let module = if stem == "mod" { module.to_owned() } else { format!("{module}::{stem}") };
            if path.is_dir() {
                self.read_folder(&path, &module)?;
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.read_source(&fs::read_to_string(&path)?, &module);
            }
        }
        Ok(())
    }

    fn read_source(&mut self, source: &str, module: &str) {
        for declaration in source.split("\npub(crate) fn ").skip(1) {
            let Some((head, parameters)) = declaration.split_once('(') else { continue };
            let name = head.split('<').next().unwrap_or(head);
            let takes_call = parameters.trim_start().starts_with("call: &Call");
            self.0.entry(name.to_owned()).or_default().push(Body { path: format!("{module}::{name}"), takes_call });
        }
    }
}
