//! Proposes settings, and writes the ones that the user picks.

use std::{fs, path::Path};

use workbay_git::Repository;
use workbay_protocol::{
    Caller, Error, ErrorKind, IoContext, Result, Suggestion, Suggestions, methods,
};
use workbay_settings::{Folder, OWN_FILE, Source, Target};
use workbay_suggest::Project;

use crate::{Engine, blocking, files, model::Context};

impl Engine {
    pub async fn suggest(self, _: Caller, call: methods::Suggest) -> Result<Suggestions> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        if context.repository.machine().target == Target::Cloud {
            let message = "Suggestions are for local scripts, and this is a cloud workspace.";
            return Err(Error::new(ErrorKind::Usage, message, "Ask for them on your own machine."));
        }
        context.facts.settings.refuse_if_broken()?;
        let suggestions = blocking(|| find(&context))?;
        let is_unknown = |id: &&String| !suggestions.iter().any(|suggestion| suggestion.id == **id);
        if let Some(id) = call.write.iter().find(is_unknown) {
            let hint = "`workbay init --list` shows what is suggested now.";
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("There is no suggestion {id}."),
                hint,
            ));
        }
        // A new file in the workspace would take the place of the one that it has from the root.
        let in_effect = context.facts.settings.settings.files.get(OWN_FILE).cloned();
        let file = in_effect.unwrap_or_else(|| context.workspace.path.join(OWN_FILE));
        let picked: Vec<_> =
            suggestions.iter().filter(|s| call.write.contains(&s.id)).cloned().collect();
        if !picked.is_empty() {
            blocking(|| write(&file, &context, &picked))?;
            self.refresh(&context.repository.id)?;
        }
        Ok(Suggestions { file, suggestions, written: picked.into_iter().map(|s| s.id).collect() })
    }
}

fn find(context: &Context) -> Result<Vec<Suggestion>> {
    let (folder, root) = (Folder(&context.workspace.path), context.repository.checkout());
    let (tracked, ignored) = std::thread::scope(|scope| {
        let ignored =
            scope.spawn(|| Repository::open(root)?.ignored_nearby(workbay_suggest::may_be_needed));
        (Repository::open(folder.0).and_then(|git| git.tracked_files()), crate::joined(ignored))
    });
    let project = Project::new(&folder, tracked?, ignored?);
    Ok(workbay_suggest::suggest(&project, &context.facts.settings))
}

fn write(file: &Path, context: &Context, picked: &[Suggestion]) -> Result<()> {
    let checkout = file.ancestors().nth(2).unwrap_or(file);
    if files::is_obstructed(checkout, Path::new(OWN_FILE)) || file.is_symlink() {
        let message = format!("{} leads through a link or a file.", file.display());
        return Err(Error::new(ErrorKind::Conflict, message, "Move that away, then try again."));
    }
    let old = Folder(checkout).file(OWN_FILE).map(|file| file.text()).transpose()?;
    let mut text = workbay_suggest::with_suggestions(
        &old.unwrap_or_default(),
        &context.facts.settings,
        picked,
    )?;
    if fs::read(file).is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n")) {
        text = text.replace('\n', "\r\n");
    }
    files::create_parent(file)?;
    files::replace(file, text.as_bytes()).context("write", file)
}
