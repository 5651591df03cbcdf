use std::{
    io::{IsTerminal, Read},
    path::PathBuf,
};

use clap::{Args, Subcommand};
use workbay_protocol::{
    IoContext, Organisation, Result, SecretKey, SecretScope, SecretTarget, methods,
};

use crate::cli::{Cli, text::table};

/// Just past what the sidecar takes.
const MAX_READ: u64 = (1 << 20) + 1;

#[derive(Subcommand)]
pub enum Secret {
    /// Store a secret. Its value is read from standard input, or asked for unseen
    Set(Which),
    /// List the names, never the values
    #[command(alias = "ls")]
    List,
    /// Remove a secret
    #[command(alias = "rm")]
    Remove(Which),
    /// Show your public key, or see to the file that your team shares
    Org {
        /// Use this file, and make it if it is not there
        #[arg(conflicts_with = "leave")]
        file: Option<PathBuf>,
        /// Encrypt it to this person's public key too
        #[arg(long, value_name = "KEY")]
        add: Vec<String>,
        /// No longer to this one. Change the values that they knew
        #[arg(long, value_name = "KEY")]
        remove: Vec<String>,
        /// Stop using it
        #[arg(long)]
        leave: bool,
    },
}

#[derive(Args)]
pub struct Which {
    /// A variable's name or, with --file, a path in the workspace
    name: String,
    /// It is a file
    #[arg(long)]
    file: bool,
    /// For all of your repositories [default: this one]
    #[arg(long, conflicts_with = "org")]
    personal: bool,
    /// For everyone who has your organisation's file
    #[arg(long)]
    org: bool,
    /// Only for workspaces on this machine [default: cloud ones too]
    #[arg(long, conflicts_with = "cloud")]
    local: bool,
    /// Only for cloud workspaces
    #[arg(long)]
    cloud: bool,
}

impl From<Which> for SecretKey {
    fn from(Which { name, file, personal, org, local, cloud }: Which) -> Self {
        let scope = match (personal, org) {
            (true, _) => SecretScope::Personal,
            (_, true) => SecretScope::Organisation,
            _ => SecretScope::Repository,
        };
        let target = match (local, cloud) {
            (true, _) => SecretTarget::Local,
            (_, true) => SecretTarget::Cloud,
            _ => SecretTarget::Both,
        };
        Self { name, file, scope, target }
    }
}

fn row(key: &SecretKey) -> Vec<String> {
    let flags = [
        key.file.then_some("--file"),
        [Some("--org"), Some("--personal"), None][key.scope as usize],
        [None, Some("--local"), Some("--cloud")][key.target as usize],
    ];
    vec![key.name.clone(), flags.into_iter().flatten().collect::<Vec<_>>().join(" ")]
}

fn read_value(key: &SecretKey) -> Result<Vec<u8>> {
    let (mut value, input) = (Vec::new(), "standard input".as_ref());
    if std::io::stdin().is_terminal() {
        let typed = dialoguer::Password::new().with_prompt("Value").interact();
        return Ok(typed.context("read", input)?.into_bytes());
    }
    std::io::stdin().take(MAX_READ).read_to_end(&mut value).context("read", input)?;
    // As `echo` and editors leave it.
    let line = value.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&value);
    let line = line.strip_suffix(b"\n").map_or(line, |it| it.strip_suffix(b"\r").unwrap_or(it));
    Ok(if key.file { value.clone() } else { line.to_vec() })
}

fn describe(Organisation { own_key, file, members }: &Organisation) -> String {
    let shared = file.as_ref().map_or("You use no organisation's file.".to_owned(), |file| {
        format!("{} is encrypted to:\n  {}", file.display(), members.join("\n  "))
    });
    format!("Your public key: {own_key}\n{shared}")
}

impl Secret {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let (place, is_set) = (cli.place(), matches!(self, Self::Set(_)));
        match self {
            Self::Set(which) | Self::Remove(which) => {
                let key = SecretKey::from(which);
                let value = is_set.then(|| read_value(&key)).transpose()?;
                cli.call(methods::SetSecret { place, key: key.clone(), value }).await?;
                let verb = if is_set { "Stored" } else { "Removed" };
                cli.out.print(&key, |key| {
                    format!("{verb} {}. Scripts that start from now on go by that.", key.name)
                });
            }
            Self::List => cli.out.print(&cli.call(methods::ListSecrets { place }).await?, |keys| {
                match keys.is_empty() {
                    true => {
                        "There are no secrets. `workbay secret set NAME` stores one.".to_owned()
                    }
                    false => table(keys.iter().map(row)).to_string(),
                }
            }),
            Self::Org { file, add, remove, leave } => {
                let file = file.map(|file| place.dir.join(file));
                cli.out.print(
                    &cli.call(methods::SetOrganisation { file, add, remove, leave }).await?,
                    describe,
                );
            }
        }
        Ok(())
    }
}
