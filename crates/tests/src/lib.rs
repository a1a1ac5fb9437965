//! Runs programs against a real install of Tutti, which the first test to need it makes.

mod installation;
mod outcome;
mod program;

pub use installation::{compile, prefix, root, scratch, tool};
pub use outcome::{Outcome, is_installed, run, run_within, wait_until};
pub use program::{check_program, check_under_memcheck};
