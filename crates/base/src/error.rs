//! The one error type: an MPI class and a message for the user.

use crate::Class;
use std::fmt;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. It is one pointer wide, so that `Result<()>` comes back in a register.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    class: Class,
    message: String,
    callback_code: Option<i32>,
}

impl Error {
    /// An error whose message names the argument at fault and the cure. See [`error!`](crate::error!).
    #[cold]
    pub fn new(class: Class, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { class, message: message.to_string(), callback_code: None }))
    }

    /// A user's `callback` returned `code`, which the caller should get back unchanged.
    #[cold]
    pub fn from_callback(callback: &str, code: i32) -> Self {
        let message = format!("the {callback} callback returned error code {code}");
        Self(Box::new(Details { class: Class::Other, message, callback_code: Some(code) }))
    }

    /// The MPI error class.
    pub fn class(&self) -> Class {
        self.0.class
    }

    /// The code given to [`Error::from_callback`].
    pub fn callback_code(&self) -> Option<i32> {
        self.0.callback_code
    }

    /// Puts `context`, such as an argument's name, before the message.
    #[cold]
    #[must_use]
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

/// It is what users read when `main` returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} ({})", self.class().name())
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`]: `error!(Tag, "tag {tag} is negative")`.
#[macro_export]
macro_rules! error {
    ($class:ident, $($message:tt)+) => {
        $crate::Error::new($crate::Class::$class, format_args!($($message)+))
    };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $class:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error!($class, $($message)+));
        }
    };
}
