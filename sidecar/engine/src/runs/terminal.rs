//! Reading a run's output, and typing into it.

use std::sync::{Arc, Mutex, PoisonError};

use workbay_process::{Console, Viewer};
use workbay_protocol::{
    Caller, Error, Result, Run, RunStatus, ScriptKey, TerminalSize,
    methods::{self, Event, Input, View, Viewed},
};

use super::refusals::{held, never_ran};
use crate::{Engine, blocking, model::Model, trust::refuse_agent};

impl Engine {
    /// Never starts a run.
    pub fn attach(&self, caller: Caller, call: methods::Attach) -> Result<Attachment> {
        let hint = "`workbay logs` gives the output so far, without secrets.".to_owned();
        refuse_agent(caller, "follow a terminal").map_err(|error| Error { hint, ..error })?;
        let context = self.locate(&call.place)?;
        let key = self.model().script_in_question(&context, call.script)?;
        let stays = matches!(call.view, View::Terminal { stay: true, .. });
        match self.model().run(context.id(), &key).map(|run| run.status) {
            None if !stays => return Err(never_ran(&context.workspace.name, &key)),
            Some(RunStatus::Held) if !stays => return Err(held(&context, Some(&ScriptKey::Setup))),
            _ => {}
        }
        let workspace = context.workspace.id;
        let seat = Mutex::new(Seat { view: call.view, console: None });
        Ok(Attachment { engine: self.clone(), workspace, key, stays, seat })
    }
}

/// One client's view of one script.
pub struct Attachment {
    engine: Engine,
    workspace: String,
    key: ScriptKey,
    stays: bool,
    seat: Mutex<Seat>,
}

struct Seat {
    view: View,
    console: Option<Arc<Console>>,
}

impl Attachment {
    /// What it shows, if it is the kind that an editor's tab makes.
    pub fn as_tab(&self) -> Option<Viewed> {
        self.stays.then(|| Viewed { workspace: self.workspace.clone(), script: self.key.clone() })
    }

    /// Gives `send` each event in turn, and reads on only when it has taken the last.
    pub async fn stream<F: Future<Output = ()>>(&self, send: impl Fn(Event) -> F) {
        let mut shown = None;
        while let Some((run, console)) =
            self.engine.until(|model| self.next_run(model, &shown)).await
        {
            let mut viewer = blocking(|| self.sit_at(&run, console));
            while let Some(text) = viewer.next().await {
                send(Event::Output { text }).await;
            }
            self.seat().console = None;
            let ended = self.engine.model().run(&self.workspace, &self.key).cloned();
            if let Some(run) = ended.filter(|ended| ended.instance == run.instance) {
                send(Event::Ended { run: run.into() }).await;
            }
            shown = Some(run.instance);
            if !self.stays {
                break;
            }
        }
        send(Event::Detached).await;
    }

    /// `Some(None)` when there will be no more.
    fn next_run(
        &self,
        model: &Model,
        shown: &Option<String>,
    ) -> Option<Option<(Run, Option<Arc<Console>>)>> {
        let workspace = model.stored.workspaces.get(&self.workspace);
        let is_over = workspace.is_none_or(|w| self.stays && w.phase.saved().is_some());
        let slot = model.runs.get(&self.workspace).and_then(|runs| runs.slots.get(&self.key));
        match slot.filter(|slot| Some(&slot.run.instance) != shown.as_ref()) {
            _ if is_over => Some(None),
            Some(slot) => Some(Some((slot.run.clone(), slot.console.upgrade()))),
            None => None,
        }
    }

    fn seat(&self) -> std::sync::MutexGuard<'_, Seat> {
        self.seat.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sit_at(&self, run: &Run, live: Option<Arc<Console>>) -> Viewer {
        let mut seat = self.seat();
        let size = match seat.view {
            View::Terminal { size, .. } => size,
            View::Plain { .. } => TerminalSize::default(),
        };
        let log = self.engine.layout.log(&self.workspace, &run.instance);
        let console = live.unwrap_or_else(|| Console::replay(log, size));
        if let View::Plain { lines } = seat.view {
            return console.view_as_text(lines.map(|lines| lines as usize));
        }
        self.engine.model().terminal_size = size;
        console.resize(size);
        seat.console.insert(console).view_as_terminal()
    }

    pub fn input(&self, input: Input) {
        let mut seat = self.seat();
        match input {
            Input::Keys { bytes } => seat.console.iter().for_each(|c| c.type_keys(&bytes)),
            Input::Resize { size: new } => {
                if let View::Terminal { size, .. } = &mut seat.view {
                    *size = new;
                }
                seat.console.iter().for_each(|console| console.resize(new));
            }
        }
    }
}
