//! One encrypted file of secrets. It is armoured, so that it can be kept in git.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use age::{
    armor::{ArmoredWriter, Format},
    pq::Recipient,
};
use serde::{Deserialize, Serialize};
use workbay_protocol::{Error, ErrorKind, IoContext, Result, Secret};

use crate::{Key, key::write_privately};

const FORMAT: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Vault {
    #[serde(default)]
    format: u32,
    /// The public keys that it is encrypted to.
    pub members: Vec<String>,
    pub secrets: Vec<Stored>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    /// The id of the one repository that it is for.
    pub repository: Option<String>,
    #[serde(flatten)]
    pub secret: Secret,
}

impl Vault {
    pub fn new(key: &Key) -> Self {
        Self { members: vec![key.public()], ..Self::default() }
    }

    pub fn read(path: &Path, key: &Key) -> Result<Self> {
        let refuse = |cause: String, hint: String| {
            Error::new(
                ErrorKind::Settings,
                format!("{} cannot be opened: {cause}.", path.display()),
                hint,
            )
        };
        let bytes = fs::read(path).context("read", path)?;
        let plain =
            age::decrypt(&key.0, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        let plain = plain.map_err(|error| match error {
            age::DecryptError::NoMatchingKeys => refuse(
                "it is not encrypted to your key".to_owned(),
                format!("Have a member run `workbay secret org --add {}`.", key.public()),
            ),
            other => refuse(
                format!("it is not a whole age file ({other})"),
                "Put back an undamaged copy.".to_owned(),
            ),
        })?;
        // The parser's own message might quote a secret.
        let vault = serde_json::from_slice::<Self>(&plain).ok().filter(|it| it.format <= FORMAT);
        vault.ok_or_else(|| {
            refuse("this Workbay did not write it".to_owned(), "Upgrade this one.".to_owned())
        })
    }

    pub fn write(&mut self, path: &Path) -> Result<()> {
        let parse = |member: &String| {
            member.parse::<Recipient>().map_err(|_| {
                let hint = "It starts with age1; `workbay secret org` shows a person theirs.";
                Error::new(ErrorKind::Usage, "That is not a public key.", hint)
            })
        };
        let members = self.members.iter().map(parse).collect::<Result<Vec<_>>>()?;
        self.format = FORMAT;
        let encrypt = || {
            let recipients = members.iter().map(|it| it as &dyn age::Recipient);
            let encryptor =
                age::Encryptor::with_recipients(recipients).map_err(io::Error::other)?;
            let mut writer = encryptor
                .wrap_output(ArmoredWriter::wrap_output(Vec::new(), Format::AsciiArmor)?)?;
            writer.write_all(&serde_json::to_vec(self)?)?;
            writer.finish()?.finish()
        };
        write_privately(path, &encrypt().context("encrypt", path)?)
    }
}
