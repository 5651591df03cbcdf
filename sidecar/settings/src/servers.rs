//! Run scripts whose format promises them a port.

use workbay_protocol::{RunMode, ScriptKey};

use crate::Resolved;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Server {
    /// Its place in the workspace's block.
    pub(crate) offset: u16,
    /// The port that its file names.
    pub declared: Option<u16>,
    /// It takes no other port than that.
    pub(crate) insists: bool,
    /// The variables that tell it its port.
    pub(crate) port_variables: &'static [&'static str],
    /// Paseo's services are also told of each other.
    pub(crate) is_service: bool,
    /// The page to open, written with the declared port.
    pub(crate) url: Option<String>,
}

impl Server {
    /// Where to open it, now that it listens on `port`.
    pub fn url_on(&self, port: u16) -> Option<String> {
        let (url, declared) = (self.url.as_ref()?, self.declared?);
        Some(url.replacen(&format!(":{declared}"), &format!(":{port}"), 1))
    }
}

/// `web-api` is `WEB_API` in the name of a variable.
pub(crate) fn variable_suffix(name: &str) -> String {
    name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

impl Resolved {
    pub fn server(&self, key: &ScriptKey) -> Option<&Server> {
        self.servers.get(key.id()).filter(|_| key.is_run())
    }

    pub fn port_of(&self, server: &Server, first_port: u16) -> u16 {
        let is_alone = self.settings.run_mode == RunMode::Nonconcurrent;
        server.declared.filter(|_| server.insists || is_alone).unwrap_or(first_port + server.offset)
    }

    /// What the script `key` gets on top of the workspace's variables.
    pub fn server_variables(&self, key: &ScriptKey, first_port: u16) -> Vec<(String, String)> {
        let Some(server) = self.server(key) else { return Vec::new() };
        let port = |server| self.port_of(server, first_port).to_string();
        let url = |server| format!("http://localhost:{}", port(server));
        let names = server.port_variables.iter();
        let mut variables: Vec<_> = names.map(|name| ((*name).to_owned(), port(server))).collect();
        if server.is_service {
            variables.push(("HOST".to_owned(), "127.0.0.1".to_owned()));
            variables.push(("PASEO_URL".to_owned(), url(server)));
            for (id, peer) in &self.servers {
                let prefix = format!("PASEO_SERVICE_{}", variable_suffix(id));
                variables.push((format!("{prefix}_PORT"), port(peer)));
                variables.push((format!("{prefix}_URL"), url(peer)));
            }
        }
        variables
    }
}
