//! `workbay mcp`: the engine's calls as tools for a coding agent. Only this module knows the SDK.

mod session;
mod tools;
mod wording;

use rmcp::ServiceExt;
use workbay_protocol::{Error, ErrorKind, Place, Result};

use self::{session::Session, tools::Tools};

/// On standard input and output, until the client hangs up.
pub async fn serve(place: Place) -> Result<()> {
    let failed = |cause: String| {
        let hint = "An MCP client starts this; `workbay mcp --print-config` gives its entry.";
        Error::new(ErrorKind::Usage, format!("No MCP session: {cause}."), hint)
    };
    let service = Tools(Session::new(place).into()).serve(rmcp::transport::stdio()).await;
    let service = service.map_err(|error| failed(error.to_string()))?;
    service.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
}
