use std::{
    collections::VecDeque,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use portable_pty::PtySize;
use tokio::sync::{Notify, oneshot, watch};
use workbay_protocol::TerminalSize;

use super::{
    censor::Censor,
    log::{LogFile, LogWriter},
    plain::PlainText,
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
    /// To the latest queries that no terminal saw.
    answers: watch::Sender<String>,
    /// Each viewer that is a terminal has a copy.
    pub(super) terminals: Arc<()>,
}

pub(super) struct Output {
    pub screen: Screen,
    /// The terminal parser drops bytes when a character is split between two reads.
    decoder: encoding_rs::Decoder,
    censor: Censor,
    writer: Option<LogWriter>,
    /// The last write to the log failed.
    is_log_behind: bool,
    lookout: Option<Lookout>,
    /// The newest bytes, kept only while someone is viewing.
    pub recent: VecDeque<u8>,
    /// How many bytes there have been.
    pub total: u64,
    pub ended: bool,
}

struct Lookout {
    text: PlainText,
    is_wanted: Box<dyn Fn(&str) -> bool + Send>,
    _on_duty: oneshot::Sender<()>,
}

impl Lookout {
    fn sees(&mut self, bytes: &[u8]) -> bool {
        self.text.feed(bytes);
        self.text.take_finished().lines().chain([&*self.text.unfinished()]).any(&self.is_wanted)
    }
}

pub(crate) fn pty_size(size: TerminalSize) -> PtySize {
    PtySize { rows: size.rows, cols: size.cols, ..PtySize::default() }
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
        let output = Output {
            screen,
            decoder,
            censor: Censor::default(),
            writer,
            is_log_behind: false,
            lookout: None,
            recent,
            total: 0,
            ended: false,
        };
        Arc::new(Self {
            log,
            output: Mutex::new(output),
            changed: watch::Sender::new(()),
            size: watch::Sender::new(size),
            keys: Mutex::default(),
            keys_typed: Notify::new(),
            answers: watch::Sender::default(),
            terminals: Arc::default(),
        })
    }

    pub(super) fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on, none of them reaches the log, the screen or a viewer.
    pub fn hide(&self, values: Vec<String>) {
        self.output().censor.add(values);
    }

    pub(crate) fn write(&self, bytes: &[u8]) {
        let mut output = self.output();
        let capacity = output.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        let mut text = String::with_capacity(capacity);
        _ = output.decoder.decode_to_string(bytes, &mut text, false);
        let clean = if output.censor.is_needed() {
            output.censor.feed(text.as_bytes())
        } else {
            text.into_bytes()
        };
        self.write_to(&mut output, &clean);
    }

    /// For when the script has exited: lets out what might have been the start of a secret.
    pub fn flush(&self) {
        let mut output = self.output();
        let rest = output.censor.finish();
        self.write_to(&mut output, &rest);
    }

    fn write_to(&self, output: &mut Output, bytes: &[u8]) {
        if !bytes.is_empty() {
            output.is_log_behind =
                output.writer.as_mut().is_some_and(|it| it.append(bytes).is_err());
        }
        output.lookout.take_if(|lookout| lookout.sees(bytes));
        let answers = output.screen.feed(bytes);
        if !answers.is_empty() && Arc::strong_count(&self.terminals) == 1 {
            self.answers.send_replace(answers);
        }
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
        let line = format!("\x1b[2mworkbay: {text}\x1b[m\n").replace('\n', "\r\n");
        let mut output = self.output();
        // It waits for what the script prints.
        let lookout = output.lookout.take();
        self.write_to(&mut output, line.as_bytes());
        output.lookout = lookout;
    }

    pub fn bytes_printed(&self) -> u64 {
        self.output().total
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

    pub(crate) fn follow_size<F: Fn(PtySize) + Send>(
        &self,
        resize: F,
    ) -> impl Future<Output = ()> + use<F> {
        let mut sizes = self.size.subscribe();
        async move {
            loop {
                resize(pty_size(*sizes.borrow_and_update()));
                if sizes.changed().await.is_err() {
                    return;
                }
            }
        }
    }

    #[cfg(unix)]
    pub(crate) async fn answers(&self) -> String {
        _ = self.answers.subscribe().wait_for(|answers| !answers.is_empty()).await;
        self.answers.send_replace(String::new())
    }

    #[cfg(windows)]
    pub(crate) fn cursor_report(&self) -> String {
        self.output().screen.cursor_report()
    }

    /// Resolves once a line that is printed from now on is wanted. No flood can hide one.
    pub fn printed<F: Fn(&str) -> bool + Send + 'static>(
        &self,
        is_wanted: F,
    ) -> impl Future<Output = ()> + use<F> {
        let (_on_duty, relieved) = oneshot::channel();
        self.output().lookout =
            Some(Lookout { text: PlainText::default(), is_wanted: Box::new(is_wanted), _on_duty });
        async { _ = relieved.await }
    }

    /// From the screen, if the disk was too full for the log.
    pub fn last_lines(&self, count: usize) -> String {
        let screen =
            Some(self.output()).filter(|it| it.is_log_behind).map(|mut it| it.screen.text());
        screen.map_or_else(|| self.log.text(Some(count)), |text| text + "\n")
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
