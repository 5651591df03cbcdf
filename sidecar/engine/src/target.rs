//! Whether scripts run as local or as cloud ones.

use std::sync::OnceLock;

use workbay_protocol::{Error, ErrorKind, Result};
use workbay_settings::{Machine, Target};

use crate::store::RepositoryRecord;

static OF_SIDECAR: OnceLock<Target> = OnceLock::new();

/// `variable` is the value of `WORKBAY_TARGET`.
pub(crate) fn choose(variable: Option<&str>, configured: Target) -> Result<()> {
    let named = |name| [Target::Local, Target::Cloud].into_iter().find(|it| it.name() == name);
    let target =
        variable.filter(|it| !it.is_empty()).map_or(Some(configured), named).ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                "WORKBAY_TARGET is neither local nor cloud.",
                "Set it to one of them.",
            )
        })?;
    _ = OF_SIDECAR.set(target);
    Ok(())
}

impl RepositoryRecord {
    /// One that this machine hosts is a cloud one, even if the machine has a user of its own too.
    pub fn machine(&self) -> Machine {
        let own = OF_SIDECAR.get().copied().unwrap_or_default();
        Machine {
            target: if self.hosted_as.is_some() { Target::Cloud } else { own },
            ..Machine::LOCAL
        }
    }
}
