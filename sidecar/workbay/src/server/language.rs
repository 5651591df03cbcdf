//! The Language Server Protocol's own methods: the handshake, and help in settings files.

use std::{collections::HashMap, sync::PoisonError};

use serde::{Deserialize, Serialize};
use tower_lsp_server::{LanguageServer, jsonrpc, ls_types as lsp};
use workbay_engine::{
    Lens, OpenFile,
    help::{Completion, CompletionKind, Draft, Hover},
};
use workbay_protocol::{Diagnostic, Place, Position, ScriptKey, Severity, methods};

use super::connection::Connection;

const RUN_COMMAND: &str = "workbay.runFromFile";

/// The text of each open file.
pub(super) type Documents = std::sync::Mutex<HashMap<lsp::Uri, String>>;

#[derive(Serialize, Deserialize)]
struct RunArgument {
    uri: lsp::Uri,
    workspace: String,
    script: ScriptKey,
}

impl Connection {
    fn documents(&self) -> std::sync::MutexGuard<'_, HashMap<lsp::Uri, String>> {
        self.0.documents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// In a task of its own: reading files blocks, and the connection's handlers share one.
    async fn open_file(&self, uri: &lsp::Uri) -> Option<(OpenFile, String)> {
        let (text, path) = (self.documents().get(uri)?.clone(), uri.to_file_path()?.into_owned());
        let engine = self.0.sidecar.engine.clone();
        tokio::spawn(async move { Some((engine.open_file(&path, &text)?, text)) }).await.ok()?
    }

    async fn help<T: Send + 'static>(
        &self,
        at: lsp::TextDocumentPositionParams,
        ask: fn(&Draft, Position, &workbay_process::Environment) -> T,
    ) -> Option<T> {
        let (file, text) = self.open_file(&at.text_document.uri).await?;
        let engine = self.0.sidecar.engine.clone();
        let lsp::Position { line, character } = at.position;
        let position =
            Position { line: line.saturating_add(1), column: character.saturating_add(1) };
        let answer = async move {
            let variables = engine.variables_for(&file).await;
            ask(&Draft::new(file.name, &text), position, &variables)
        };
        tokio::spawn(answer).await.ok()
    }

    async fn diagnose(&self, uri: lsp::Uri) {
        let Some((file, text)) = self.open_file(&uri).await else { return };
        // A later edit may have overtaken this one.
        if self.documents().get(&uri) == Some(&text) {
            self.0
                .client
                .publish_diagnostics(uri, file.diagnostics().map(diagnostic).collect(), None)
                .await;
        }
    }

    async fn run_from_file(
        &self,
        RunArgument { uri, workspace, script }: RunArgument,
    ) -> Result<String, String> {
        if !self.open_file(&uri).await.is_some_and(|(file, text)| file.is_saved_as(&text)) {
            return Err("Save the file first: a script runs as it is on disk.".to_owned());
        }
        let place = Place { dir: "/".into(), workspace: Some(workspace) };
        let call = methods::Start {
            place,
            script: Some(script),
            restart: false,
            only_toolchains: None,
            size: None,
        };
        let started = tokio::spawn(self.0.sidecar.engine.clone().start(self.caller(), call)).await;
        let run = started.map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        Ok(format!(
            "{}: {}. `workbay attach {}` shows it.",
            run.id,
            run.summary,
            String::from(run.script)
        ))
    }
}

impl LanguageServer for Connection {
    async fn initialize(
        &self,
        params: lsp::InitializeParams,
    ) -> jsonrpc::Result<lsp::InitializeResult> {
        let caller = params.initialization_options.map(serde_json::from_value);
        self.0.caller.get_or_init(|| caller.and_then(|caller| caller.ok()).unwrap_or_default());
        let sync = lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::FULL),
            save: Some(true.into()),
            ..Default::default()
        };
        let capabilities = lsp::ServerCapabilities {
            text_document_sync: Some(sync.into()),
            completion_provider: Some(lsp::CompletionOptions {
                trigger_characters: Some(["$", ".", "\""].map(str::to_owned).to_vec()),
                ..Default::default()
            }),
            hover_provider: Some(true.into()),
            code_lens_provider: Some(lsp::CodeLensOptions { resolve_provider: None }),
            execute_command_provider: Some(lsp::ExecuteCommandOptions {
                commands: vec![RUN_COMMAND.to_owned()],
                ..Default::default()
            }),
            experimental: serde_json::to_value(&self.0.sidecar.greeting).ok(),
            ..Default::default()
        };
        Ok(lsp::InitializeResult { capabilities, ..Default::default() })
    }

    async fn shutdown(&self) -> jsonrpc::Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: lsp::DidOpenTextDocumentParams) {
        self.documents().insert(params.text_document.uri.clone(), params.text_document.text);
        self.diagnose(params.text_document.uri).await;
    }

    async fn did_change(&self, mut params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.uri;
        self.documents()
            .extend(params.content_changes.pop().map(|change| (uri.clone(), change.text)));
        self.diagnose(uri).await;
    }

    /// What one file says decides which of another's commands are in effect.
    async fn did_save(&self, _: lsp::DidSaveTextDocumentParams) {
        let open: Vec<_> = self.documents().keys().cloned().collect();
        for uri in open {
            self.diagnose(uri).await;
        }
    }

    async fn did_close(&self, params: lsp::DidCloseTextDocumentParams) {
        self.documents().remove(&params.text_document.uri);
        self.0.client.publish_diagnostics(params.text_document.uri, Vec::new(), None).await;
    }

    async fn completion(
        &self,
        params: lsp::CompletionParams,
    ) -> jsonrpc::Result<Option<lsp::CompletionResponse>> {
        let found = self.help(params.text_document_position, Draft::complete).await;
        Ok(found.map(|found| found.into_iter().map(completion).collect::<Vec<_>>().into()))
    }

    async fn hover(&self, params: lsp::HoverParams) -> jsonrpc::Result<Option<lsp::Hover>> {
        let found = self.help(params.text_document_position_params, Draft::hover).await.flatten();
        Ok(found.map(|(hover, span)| {
            let contents = match hover {
                Hover::Key(meaning) => markup(lsp::MarkupKind::Markdown, meaning),
                Hover::Variable { name, value } => {
                    markup(lsp::MarkupKind::PlainText, format!("{name}={value}"))
                }
            };
            lsp::Hover { contents: lsp::HoverContents::Markup(contents), range: Some(range(span)) }
        }))
    }

    async fn code_lens(
        &self,
        params: lsp::CodeLensParams,
    ) -> jsonrpc::Result<Option<Vec<lsp::CodeLens>>> {
        let uri = params.text_document.uri;
        let lenses = self.open_file(&uri).await.map(|(file, _)| file.lenses());
        Ok(lenses.map(|lenses| lenses.into_iter().map(|it| lens(&uri, it)).collect()))
    }

    async fn execute_command(
        &self,
        mut params: lsp::ExecuteCommandParams,
    ) -> jsonrpc::Result<Option<lsp::LSPAny>> {
        let argument = params.arguments.pop().filter(|_| params.command == RUN_COMMAND);
        let argument = argument.and_then(|argument| serde_json::from_value(argument).ok());
        let argument =
            argument.ok_or_else(|| jsonrpc::Error::invalid_params("Not a lens's command."))?;
        match self.run_from_file(argument).await {
            Ok(text) => self.0.client.show_message(lsp::MessageType::INFO, text).await,
            Err(text) => self.0.client.show_message(lsp::MessageType::ERROR, text).await,
        }
        Ok(None)
    }
}

fn range(span: [Position; 2]) -> lsp::Range {
    let [start, end] = span.map(|at| lsp::Position::new(at.line - 1, at.column - 1));
    lsp::Range { start, end }
}

fn markup(kind: lsp::MarkupKind, value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind, value }
}

fn diagnostic(diagnostic: &Diagnostic) -> lsp::Diagnostic {
    lsp::Diagnostic {
        range: range(diagnostic.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::ERROR,
            Severity::Warning => lsp::DiagnosticSeverity::WARNING,
        }),
        source: Some("workbay".to_owned()),
        message: diagnostic.message.clone(),
        ..Default::default()
    }
}

fn completion(
    Completion { kind, label, detail, text, replaces }: Completion,
) -> lsp::CompletionItem {
    let (kind, language) = match kind {
        CompletionKind::Key => (lsp::CompletionItemKind::PROPERTY, lsp::MarkupKind::Markdown),
        CompletionKind::Value => (lsp::CompletionItemKind::VALUE, lsp::MarkupKind::PlainText),
        CompletionKind::Variable => (lsp::CompletionItemKind::VARIABLE, lsp::MarkupKind::PlainText),
    };
    lsp::CompletionItem {
        label,
        kind: Some(kind),
        documentation: Some(lsp::Documentation::MarkupContent(markup(language, detail))),
        text_edit: Some(lsp::TextEdit::new(range(replaces), text).into()),
        ..Default::default()
    }
}

fn lens(uri: &lsp::Uri, Lens { line, title, starts }: Lens) -> lsp::CodeLens {
    let argument =
        starts.map(|(workspace, script)| RunArgument { uri: uri.clone(), workspace, script });
    let command = lsp::Command {
        title,
        command: if argument.is_some() { RUN_COMMAND } else { "" }.to_owned(),
        arguments: argument.map(|argument| vec![serde_json::json!(argument)]),
    };
    lsp::CodeLens {
        range: range([Position { line, column: 1 }; 2]),
        command: Some(command),
        data: None,
    }
}
