use std::{
    collections::VecDeque,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::{Notify, watch};
use workbay_protocol::TerminalSize;

use super::{
    log::{LogFile, LogWriter},
    screen::{Screen, usable},
};

/// How far a viewer may fall behind before it skips ahead.
const RECENT_BYTES: usize = 512 << 10;
/// How much of a log a screen is rebuilt from.
pub(super) const REPLAY_BYTES: u64 = 256 << 10;
/// Typing that a script has not read yet. More is dropped, as a terminal would.
const MAX_TYPED_BYTES: usize = 1 << 20;

/// One run's terminal, as seen from outside the script.
pub struct Console {
    pub(super) log: LogFile,
    output: Mutex<Output>,
    pub(super) changed: watch::Sender<()>,
    size: watch::Sender<TerminalSize>,
    keys: Mutex<Vec<u8>>,
    keys_typed: Notify,
}

pub(super) struct Output {
    pub screen: Screen,
    /// The terminal parser drops bytes when a character is split between two reads.
    decoder: encoding_rs::Decoder,
    writer: Option<LogWriter>,
    /// The newest bytes, kept only while someone is viewing.
    pub recent: VecDeque<u8>,
    /// How many bytes there have been.
    pub total: u64,
    pub ended: bool,
}

impl Console {
    pub fn create(log: LogFile, size: TerminalSize) -> io::Result<Arc<Self>> {
        let writer = log.create()?;
        Ok(Self::new(log, Some(writer), size))
    }

    /// The console of a run that is over, rebuilt from its log.
    pub fn replay(log: LogFile, size: TerminalSize) -> Arc<Self> {
        let console = Self::new(log, None, size);
        console.write(&console.log.tail(REPLAY_BYTES).0);
        console.end();
        console
    }

    fn new(log: LogFile, writer: Option<LogWriter>, size: TerminalSize) -> Arc<Self> {
        let size = usable(size);
        let screen = Screen::new(size);
        let (decoder, recent) = (encoding_rs::UTF_8.new_decoder_without_bom_handling(), [].into());
        let output = Output { screen, decoder, writer, recent, total: 0, ended: false };
        Arc::new(Self {
            log,
            output: Mutex::new(output),
            changed: watch::Sender::new(()),
            size: watch::Sender::new(size),
            keys: Mutex::default(),
            keys_typed: Notify::new(),
        })
    }

    pub(super) fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self, bytes: &[u8]) {
        let mut output = self.output();
        let capacity = output.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        let mut text = String::with_capacity(capacity);
        _ = output.decoder.decode_to_string(bytes, &mut text, false);
        let bytes = text.as_bytes();
        if let Some(Err(error)) = output.writer.as_mut().map(|writer| writer.append(bytes)) {
            tracing::warn!(log = ?self.log.0, %error, "the log cannot be written");
            output.writer = None;
        }
        output.screen.feed(bytes);
        output.total += bytes.len() as u64;
        if self.changed.is_closed() {
            output.recent = VecDeque::new();
        } else {
            let surplus = (output.recent.len() + bytes.len()).saturating_sub(RECENT_BYTES);
            let surplus = surplus.min(output.recent.len());
            output.recent.drain(..surplus);
            output.recent.extend(bytes);
            self.changed.send_replace(());
        }
    }

    /// For output that has not been through a terminal, which would have added the CRs.
    pub(crate) fn write_lines(&self, bytes: &[u8]) {
        self.write(&bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]));
    }

    /// A line from Workbay itself.
    pub fn say(&self, text: &str) {
        let text = text.replace(|c: char| c.is_control() && c != '\n', "?");
        self.write_lines(format!("\x1b[2mworkbay: {text}\x1b[m\n").as_bytes());
    }

    /// Lets viewers finish. What leftover processes print still reaches the log.
    pub fn end(&self) {
        self.output().ended = true;
        self.changed.send_replace(());
    }

    pub fn resize(&self, size: TerminalSize) {
        let size = usable(size);
        let mut output = self.output();
        if self.size.send_if_modified(|current| std::mem::replace(current, size) != size) {
            output.screen.resize(size);
        }
    }

    pub(crate) fn size(&self) -> TerminalSize {
        *self.size.borrow()
    }

    pub(crate) fn sizes(&self) -> watch::Receiver<TerminalSize> {
        self.size.subscribe()
    }

    pub fn type_keys(&self, bytes: &[u8]) {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        if keys.len() + bytes.len() <= MAX_TYPED_BYTES {
            keys.extend(bytes);
            self.keys_typed.notify_one();
        }
    }

    pub(crate) async fn typed(&self) -> Vec<u8> {
        self.keys_typed.notified().await;
        std::mem::take(&mut self.keys.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
