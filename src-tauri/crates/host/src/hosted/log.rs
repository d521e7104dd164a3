//! The end of what a server wrote to standard error, with Salver's own notes on it. It is kept in memory only.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::secrets::Redactor;
use salver_core::text::clip;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;

const MOST_LINES: usize = 500;
const LONGEST_LINE: usize = 1000;
/// More of a line is read than is kept, so that a secret which spans the cut is masked before the line is shortened.
const MOST_READ: u64 = 128 * 1024;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<String>>>);

impl Log {
    pub fn note(&self, text: &str) {
        self.push(format!(
            "[Salver, {}] {text}",
            jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T")
        ));
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }

    /// Reads to the end, so that the server never blocks on a full pipe. Returns its last words.
    pub async fn follow(self, stderr: ChildStderr, redactor: Redactor) -> String {
        let (mut reader, mut line, mut last) = (BufReader::new(stderr), Vec::new(), String::new());
        let is_cause = |line: &str| line.contains("Error") && line.contains(": ");
        while (&mut reader).take(MOST_READ).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
            let text = clip(redactor.text(&String::from_utf8_lossy(&line)).trim_end(), LONGEST_LINE);
            line.clear();
            if !text.is_empty() {
                // A line that names an error is preferred to later ones, because Node.js prints a stack and its version
                // after it.
                if is_cause(&text) || !is_cause(&last) {
                    last.clone_from(&text);
                }
                self.push(text);
            }
        }
        last
    }

    fn push(&self, line: String) {
        let mut lines = self.0.lock();
        if lines.len() == MOST_LINES {
            lines.pop_front();
        }
        lines.push_back(line);
    }
}
