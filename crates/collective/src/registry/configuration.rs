//! What the user has asked for through settings and info keys.

use super::Rules;
use crate::call::Collective;
use crate::user::load_plugin;
use std::fmt;
use std::sync::OnceLock;
use tutti_base::{Error, Result, error, settings};

/// Algorithms forced by name, as in `alltoall=bruck,bcast=binomial`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices(Vec<(Collective, String)>);

impl Choices {
    /// The name forced for `collective`. The last one given counts.
    pub(crate) fn get(&self, collective: Collective) -> Option<&str> {
        self.0.iter().rfind(|(kind, _)| *kind == collective).map(|(_, name)| name.as_str())
    }

    /// Adds `later`, which takes precedence.
    pub(crate) fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Fails unless every name is registered.
    pub(crate) fn check(&self) -> Result<()> {
        self.0.iter().try_for_each(|(collective, name)| super::find(*collective, name).map(drop))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl std::str::FromStr for Choices {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(|item| {
            let (collective, name) = item.split_once('=').ok_or_else(|| {
                error!(Arg, "{item:?} must name a collective and an algorithm, as in alltoall=bruck,bcast=binomial")
            })?;
            Ok((collective.parse()?, name.trim().to_owned()))
        });
        choices.collect::<Result<_>>().map(Self)
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(|(collective, name)| format!("{}={name}", collective.name())).collect();
        formatter.write_str(&items.join(","))
    }
}

/// The settings, parsed. Names are looked up at each choice, since the program may yet register them.
#[derive(Default)]
pub struct Configuration {
    pub forced: Choices,
    pub rules: Rules,
}

impl Configuration {
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Configuration>> = OnceLock::new();
        LOADED.get_or_init(Self::load).as_ref().map_err(Error::clone)
    }

    fn load() -> Result<Self> {
        for path in settings::COLL_PLUGINS.get().split(':').filter(|path| !path.is_empty()) {
            load_plugin(path).map_err(|cause| cause.within(settings::COLL_PLUGINS.name))?;
        }
        let forced = settings::COLL_ALGORITHMS.get().parse::<Choices>();
        let forced = forced.map_err(|cause| cause.within(settings::COLL_ALGORITHMS.name))?;
        let path = settings::COLL_RULES.get();
        if path.is_empty() {
            return Ok(Self { forced, rules: Rules::default() });
        }
        let rules =
            std::fs::read_to_string(&path).map_err(|cause| error!(Arg, "{cause}")).and_then(|text| text.parse());
        Ok(Self {
            forced,
            rules: rules.map_err(|cause| cause.within(format_args!("{}={path}", settings::COLL_RULES.name)))?,
        })
    }
}

/// Loads the plug-ins and rules that the settings name, once, so that a mistake in them shows at start-up.
pub fn configure() -> Result<()> {
    Configuration::get().map(drop)
}
