//! Users' own algorithms. They work in rounds and never wait, so that one body serves every form.

mod plugin;
mod round;

pub(crate) use plugin::load_plugin;
pub use plugin::{PluginAlgorithm, register_plugin};
pub(crate) use round::run;
pub use round::{Block, Round};

use crate::call::Collective;
use crate::registry::{self, Algorithm, Leaf, Need, Shape};
use tutti_base::Result;

/// What a user's algorithm says about a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does the call.
    Accept,
    /// The next choice in the order of precedence does.
    Decline,
    /// The built-in algorithm of this name does.
    Delegate(String),
}

/// A user's algorithm for one collective on intracommunicators.
pub trait UserAlgorithm: Send + Sync {
    /// Decides about calls of this shape. The answer must depend on nothing else, and may be remembered.
    fn judge(&self, _shape: &Shape) -> Verdict {
        Verdict::Accept
    }

    /// Starts some transfers, and is called again once they are complete. A round that starts none is the last.
    fn round(&self, round: &mut Round<'_>) -> Result<()>;
}

/// Adds an algorithm, which from now on is asked before the built-in ones. All ranks of a team must have registered
/// the same algorithms before a collective on it.
pub fn register(
    collective: Collective,
    name: &str,
    description: &str,
    needs: &[Need],
    algorithm: impl UserAlgorithm + 'static,
) -> Result<()> {
    registry::add(collective, name, || Algorithm {
        name: name.to_owned().leak(),
        collectives: std::slice::from_ref(&Collective::ALL[collective as usize]),
        needs: [&[Need::OneGroup], needs].concat().leak(),
        description: description.to_owned().leak(),
        leaf: Leaf::User(Box::leak(Box::new(algorithm))),
    })
}
