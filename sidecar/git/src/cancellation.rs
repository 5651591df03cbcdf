use std::sync::Arc;

use workbay_protocol::{Error, ErrorKind, Result};

/// Tells slow work that the user no longer wants it. The default never does.
#[derive(Clone, Default)]
pub struct Cancellation(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Cancellation {
    pub fn when(is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(is_cancelled)))
    }

    pub(crate) fn is_possible(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn has_come(&self) -> bool {
        self.0.as_ref().is_some_and(|is_cancelled| is_cancelled())
    }

    pub fn check(&self) -> Result<()> {
        if self.has_come() { Err(Self::error()) } else { Ok(()) }
    }

    pub fn error() -> Error {
        Error::new(ErrorKind::Cancelled, "It was cancelled.", "Nothing of it is left.")
    }
}
