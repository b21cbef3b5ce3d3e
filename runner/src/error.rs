//! The library's errors.

/// Why a batch could not run. What goes wrong inside a job is that job's
/// [`Outcome`](crate::Outcome) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Bundle(String),
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    Device(String),
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: std::io::Error,
    },
    /// The caller's own handler of results failed.
    #[error(transparent)]
    Delivery(std::io::Error),
}

impl Error {
    pub(crate) fn while_trying_to(action: &'static str) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }
}
