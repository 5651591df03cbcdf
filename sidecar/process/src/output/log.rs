use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use super::plain::PlainText;

/// A log keeps the newest segment and the one before it.
const SEGMENT_BYTES: u64 = 4 << 20;

const KEPT_WHEN_SHORTENED: u64 = 64 << 10;

/// One run's output, escapes and all.
#[derive(Clone, Debug)]
pub struct LogFile(pub PathBuf);

pub(super) struct LogWriter {
    log: LogFile,
    file: File,
    written: u64,
}

impl LogFile {
    fn older(&self) -> PathBuf {
        self.0.with_extension("older")
    }

    pub(super) fn create(&self) -> io::Result<LogWriter> {
        Ok(LogWriter { log: self.clone(), file: File::create(&self.0)?, written: 0 })
    }

    pub fn remove(&self) {
        _ = fs::remove_file(&self.0);
        _ = fs::remove_file(self.older());
    }

    /// Keeps only its end, and needs no free space for that.
    pub fn shorten(&self) {
        if let (end, false) = self.tail(KEPT_WHEN_SHORTENED) {
            self.remove();
            _ = fs::write(&self.0, end);
        }
    }

    /// Up to `limit` bytes from the end; if there is more, from the start of a line.
    pub(super) fn tail(&self, limit: u64) -> (Vec<u8>, bool) {
        let read = |path: &PathBuf, limit: u64| -> io::Result<Vec<u8>> {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit)))?;
            file.take(limit).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let newest = read(&self.0, limit).unwrap_or_default();
        let mut bytes = read(&self.older(), limit - newest.len() as u64).unwrap_or_default();
        bytes.extend(newest);
        let is_whole = (bytes.len() as u64) < limit;
        if let Some(end) = bytes.iter().position(|byte| *byte == b'\n').filter(|_| !is_whole) {
            bytes.drain(..=end);
        }
        (bytes, is_whole)
    }

    /// The last `lines` lines, or all of them, read from no more of the log than that takes.
    pub(super) fn plain_tail(&self, lines: Option<usize>) -> PlainText {
        let mut limit = if lines.is_some() { 32 << 10 } else { 3 * SEGMENT_BYTES };
        loop {
            let (bytes, is_whole) = self.tail(limit);
            let mut text = PlainText::default();
            text.feed(&bytes);
            let wanted = lines.unwrap_or(usize::MAX);
            if is_whole || text.line_count() > wanted {
                text.keep_last(wanted);
                return text;
            }
            limit *= 4;
        }
    }

    /// Names the end of the last whole line, for [`Self::text_since`].
    pub fn position(&self) -> String {
        let find = || -> io::Result<String> {
            let (mut file, mut end) = (File::open(&self.0)?, Vec::new());
            let metadata = file.metadata()?;
            let start =
                file.seek(SeekFrom::Start(metadata.len().saturating_sub(KEPT_WHEN_SHORTENED)))?;
            file.take(KEPT_WHEN_SHORTENED).read_to_end(&mut end)?;
            let whole = memchr::memrchr(b'\n', &end).map_or(0, |at| at as u64 + 1);
            Ok(format!("{}{}", segment_name(&metadata), start + whole))
        };
        find().unwrap_or_default()
    }

    /// All of it, if `position` is in a part that has been dropped.
    pub fn text_since(&self, position: &str) -> String {
        let mut bytes = Vec::new();
        for mut file in [self.older(), self.0.clone()].into_iter().flat_map(File::open) {
            let name = file.metadata().map(|it| segment_name(&it)).unwrap_or_default();
            if let Some(Ok(offset)) = position.strip_prefix(&name).map(str::parse) {
                bytes.clear();
                _ = file.seek(SeekFrom::Start(offset));
            }
            _ = file.read_to_end(&mut bytes);
        }
        let mut text = PlainText::default();
        text.feed(&bytes);
        text.take_all()
    }

    /// As text with no escapes, and with each progress bar in its last state.
    pub fn text(&self, lines: Option<usize>) -> String {
        self.plain_tail(lines).take_all()
    }
}

/// It stays when the segment becomes the older one.
fn segment_name(metadata: &fs::Metadata) -> String {
    format!("/{}/", workbay_system::identity(metadata))
}

impl LogWriter {
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.written >= SEGMENT_BYTES {
            fs::rename(&self.log.0, self.log.older())?;
            *self = self.log.create()?;
        }
        self.written += bytes.len() as u64;
        self.file.write_all(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_bounded_and_its_tail_spans_segments() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile(folder.path().join("run.log"));
        let mut writer = log.create().unwrap();
        let line = "x".repeat(1022) + "\r\n";
        for _ in 0..3 * SEGMENT_BYTES / 1024 {
            writer.append(line.as_bytes()).unwrap();
        }
        writer.append(b"last\r\n").unwrap();
        assert_eq!(log.tail(u64::MAX).0.len() as u64, SEGMENT_BYTES + 6);
        assert_eq!(log.text(Some(100)), line.replace('\r', "").repeat(99) + "last\n");
    }
}
