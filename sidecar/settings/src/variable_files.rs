//! `environment_variable_files`. They hold secrets and setup may write them, so they are read only
//! when a script is about to start.

use std::{collections::BTreeMap, path::Path};

use workbay_protocol::{Origin, Result};

use crate::{Folder, Source, in_home};

#[derive(Clone, Debug, PartialEq)]
pub struct VariableFiles {
    pub names: Vec<String>,
    pub origin: Origin,
}

impl VariableFiles {
    /// Looks beside the settings file and then at the top, in each of `checkouts`. Returns the
    /// variables, of which a later file's win, and the names that are nowhere.
    pub fn read(&self, checkouts: [&Path; 2]) -> Result<(BTreeMap<String, String>, Vec<&str>)> {
        let (mut variables, mut missing) = (BTreeMap::new(), Vec::new());

        let settings_file = in_home(&self.origin.source);
        let beside = settings_file.parent().unwrap_or(Path::new(""));
        for name in &self.names {
            let path = in_home(name);
            let mut folders =
                checkouts.iter().flat_map(|top| [top.join(beside), top.to_path_buf()]);
            let Some(file) = folders.find_map(|folder| Folder(&folder).file(path.to_str()?)) else {
                missing.push(name.as_str());
                continue;
            };
            deno_dotenv::parse_env_content_hook(&file.text()?, &mut |name, value| {
                if !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0') {
                    variables.insert(name.to_owned(), value.to_owned());
                }
            });
        }
        Ok((variables, missing))
    }
}

/// What the `.env*` files at the top of a checkout hold, which an app may read by itself.
pub fn dotenv_values(checkout: &Path) -> Vec<(String, String)> {
    let (folder, mut values) = (Folder(checkout), Vec::new());
    let is_real = |name: &String| {
        name.starts_with(".env") && !name.contains("example") && !name.contains("sample")
    };
    for text in folder
        .names()
        .into_iter()
        .filter(is_real)
        .filter_map(|name| folder.file(&name)?.text().ok())
    {
        deno_dotenv::parse_env_content_hook(&text, &mut |name, value| {
            values.push((name.to_owned(), value.to_owned()))
        });
    }
    values
}
