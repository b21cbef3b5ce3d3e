//! GPU code that is compiled while a batch already runs on the interpreter.

use crate::bundle::Bundle;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// Where a batch gets the same program with more engines. This serves `cargo haliotis run`, and is
/// not a part of the public API.
pub struct LaterCode {
    ask: Box<dyn Fn() -> Option<Vec<u8>> + Send + Sync>,
    arrived: OnceLock<Arc<Bundle>>,
}

impl LaterCode {
    /// `ask` is called again and again while a GPU has much to do, until it returns a bundle. It must
    /// not wait.
    pub fn new(ask: impl Fn() -> Option<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self {
            ask: Box::new(ask),
            arrived: OnceLock::new(),
        }
    }

    /// Asks for it, and returns whether it is here.
    pub(crate) fn has_arrived(&self) -> bool {
        if self.arrived.get().is_none()
            && let Some(Ok(bundle)) = (self.ask)().map(|bytes| Bundle::from_bytes(&bytes))
        {
            self.arrived.get_or_init(|| Arc::new(bundle));
        }
        self.arrived.get().is_some()
    }

    pub(crate) fn bundle(&self) -> Option<&Arc<Bundle>> {
        self.arrived.get()
    }
}

impl fmt::Debug for LaterCode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("LaterCode").finish_non_exhaustive()
    }
}
