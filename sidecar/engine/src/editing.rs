//! What the language server needs to know of a settings file that is open in an editor.

use std::path::{Path, PathBuf};

use workbay_process::Environment;
use workbay_protocol::{
    Caller, Diagnostic, Entry, EntryState, Place, Result, ScriptKey, WorkspaceKind, methods,
};
use workbay_settings::{
    File, Files, Folder, Machine, Overrides, Resolved, Source, USER_FILE, in_home,
};

use crate::{Engine, blocking, model::Context, settings::RootFiles, variables};

/// A settings file as the editor has it, saved or not.
pub struct OpenFile {
    /// Which of the settings files it is.
    pub name: &'static str,
    checkout: PathBuf,
    context: Option<Context>,
    resolved: Resolved,
}

/// What stands over a script's line.
pub struct Lens {
    pub line: u32,
    pub title: String,
    /// The workspace's id and the script, if it can be run from there.
    pub starts: Option<(String, ScriptKey)>,
}

fn editable_files() -> impl Iterator<Item = &'static str> {
    workbay_settings::file_names().filter(|name| *name != USER_FILE && !name.ends_with(".sh"))
}

/// Which settings file `path` is, and the folder that it is in charge of.
fn identify(path: &Path) -> Option<(&'static str, PathBuf)> {
    let name = match path == in_home(USER_FILE) {
        true => USER_FILE,
        false => editable_files().find(|name| path.ends_with(name))?,
    };
    let checkout = path.ancestors().nth(name.trim_start_matches("~/").split('/').count())?;
    Some((name, dunce::canonicalize(checkout).unwrap_or_else(|_| checkout.to_owned())))
}

impl Engine {
    pub async fn file_names(self, _: Caller, _: methods::FileNames) -> Result<Vec<String>> {
        Ok(editable_files().map(str::to_owned).collect())
    }

    /// `None` for any other file.
    pub fn open_file(&self, path: &Path, text: &str) -> Option<OpenFile> {
        let (name, checkout) = identify(path)?;
        let context = (name != USER_FILE)
            .then(|| self.locate(&Place { dir: checkout.clone(), workspace: None }));
        let context = context.and_then(Result::ok).filter(|it| it.workspace.path == checkout);
        let file = File::new(Some(path.to_owned()), Ok(text.as_bytes().to_vec()));
        let resolved = blocking(|| {
            let mut files =
                if context.is_some() { Files::of(&Folder(&checkout)) } else { Files::default() };
            files.insert(name, file);
            match &context {
                Some(context) => RootFiles::new(&context.repository).resolve_files(files),
                None => workbay_settings::resolve(&Overrides::default(), &files, Machine::LOCAL),
            }
        });
        Some(OpenFile { name, checkout, context, resolved })
    }

    /// Those that a command in the file can use, leaving out the login's.
    pub async fn variables_for(&self, file: &OpenFile) -> Environment {
        let settings = file.resolved.settings.variables.iter();
        let mut env: Environment =
            settings.filter_map(|v| Some((v.name.clone(), v.value.clone()?))).collect();
        let Some(context) = file.context.clone() else { return env };
        let Ok(mut context) = self.put_to_use(context).await else { return env };
        context.facts.settings = file.resolved.clone().into();
        let port = context.workspace.port.unwrap_or_default();
        for run in file.resolved.settings.run.iter().rev() {
            env.extend(file.resolved.server_variables(&ScriptKey::Run(run.id.clone()), port));
        }
        let compatible = self.user_settings().unwrap_or_default().compatible_environment;
        env.extend(variables::of_workspace(
            &context,
            true,
            compatible.then_some(&self.layout.home),
        ));
        env
    }
}

impl OpenFile {
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.resolved.settings.diagnostics.iter().filter(|diagnostic| diagnostic.file == self.name)
    }

    /// Whether `text` is what a run would read.
    pub fn is_saved_as(&self, text: &str) -> bool {
        let saved = Folder(&self.checkout).file(self.name).and_then(|file| file.text().ok());
        saved
            .is_some_and(|saved| saved == text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    pub fn lenses(&self) -> Vec<Lens> {
        let mut lenses = Vec::new();
        for entry in &self.resolved.settings.entries {
            let here = entry.shadows.iter().filter(|lower| lower.origin.source == self.name);
            lenses.extend(here.filter_map(|lower| {
                let title = format!("Shadowed by {}", entry.origin);
                Some(Lens { line: lower.origin.line?, title, starts: None })
            }));
            lenses.extend(self.lens(entry).filter(|_| entry.origin.source == self.name));
        }
        lenses
    }

    fn lens(&self, entry: &Entry) -> Option<Lens> {
        let line = entry.origin.line?;
        if entry.state != EntryState::InEffect {
            return Some(Lens {
                line,
                title: format!("Not used: {}", entry.remarks.join(", ")),
                starts: None,
            });
        }
        let (workspace, script) = (&self.context.as_ref()?.workspace, entry.script.clone()?);
        // Setup scripts expect the root to be another folder, and some wreck it if it is not.
        let is_offered = match script {
            ScriptKey::Archive | ScriptKey::Agent(_) => false,
            ScriptKey::Setup => workspace.kind != WorkspaceKind::Root,
            ScriptKey::Check | ScriptKey::Run(_) => true,
        };
        let title = format!("Run {script}");
        is_offered.then(|| Lens { line, title, starts: Some((workspace.id.clone(), script)) })
    }
}
