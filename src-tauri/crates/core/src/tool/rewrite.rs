//! Text that a plan stores where a later chain may read it.

use std::collections::HashMap;
use std::sync::Arc;

/// Whose words a [`Rewrite`] adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Caller,
    /// The edit is mechanical, and each line means what it did before, as when a link follows a file that moved.
    Nobody,
    /// The words are outside text, whatever the caller has read.
    Stranger,
}

/// What an edit does to the words of a text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WordChanges {
    pub words_before: usize,
    pub words_after: usize,
    /// For each word, by its hash, how many more times it occurs afterwards. A removed word has a negative number.
    pub balance: HashMap<u64, i64>,
}

#[derive(Debug, Clone)]
pub struct Rewrite {
    /// The key of the target that holds the text.
    pub key: String,
    pub label: String,
    /// The key under which `before` was stored, if the text moves.
    pub moved_from: Option<String>,
    pub before: Arc<[u8]>,
    pub after: Arc<[u8]>,
    pub author: Author,
    /// Lines that the owner wrote, such as those of a template. They are not marked as outside text when the plan
    /// copies them.
    pub boilerplate: String,
    /// Whether the text is a template. Other programs copy a template's lines to new places, so even its short lines
    /// must be recognised anywhere.
    pub is_template: bool,
    /// Compares the words before and after. The server supplies this function, since only it knows what counts as a
    /// word. The gate calls it only if the caller has read outside text.
    pub measure: Option<fn(&str, &str) -> WordChanges>,
    /// What a card calls several such texts. A server that gives a `measure` puts its own word here.
    pub plural: &'static str,
}

impl Rewrite {
    pub fn new(key: String, label: String, before: Arc<[u8]>, after: Arc<[u8]>) -> Self {
        Self {
            key,
            label,
            moved_from: None,
            before,
            after,
            author: Author::Caller,
            boilerplate: String::new(),
            is_template: false,
            measure: None,
            plural: "texts",
        }
    }

    /// Makes a rewrite for words that belong to no one place, such as a file's name or a commit's message.
    pub fn remark(words: &str) -> Self {
        Self::new(String::new(), String::new(), Arc::default(), words.as_bytes().into())
    }

    /// The text before and after. Bytes that are not text count as empty.
    pub fn texts(&self) -> [&str; 2] {
        [&self.before, &self.after].map(|bytes| str::from_utf8(bytes).unwrap_or_default())
    }
}

impl PartialEq for Rewrite {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, &self.before, &self.after) == (&other.key, &other.before, &other.after)
    }
}
