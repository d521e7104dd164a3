//! How near each note is to a question.

use std::sync::Arc;

use salver_core::{Error, Result};
use salver_embedding::{Urgency, Vector};

use super::Meaning;
use super::pieces::is_mostly_latin;
use super::session::{Note, Session, Stage};
use crate::obsidian::files::View;
use crate::obsidian::index::{File, Index};

/// The model reads no more than about this many characters anyway.
const LONGEST_QUESTION: usize = 1000;

pub struct Near {
    pub file: Arc<File>,
    /// Where the nearest piece starts, from 1.
    pub line: usize,
    /// About 0 for an unrelated note, and 0.5 for a typical answer.
    pub score: f32,
    /// The same for its nearest piece alone.
    pub piece_score: f32,
    /// The model has not read much of it, so it may be nearer than its scores say.
    pub is_read_in_part: bool,
}

/// A question that the model has read.
pub(super) struct Question {
    pub session: Arc<Session>,
    pub text: String,
    pub vector: Vector,
}

#[derive(Default)]
pub struct Nearest {
    /// Every note that is allowed and indexed and has a piece, in no order.
    pub notes: Vec<Near>,
    /// Tells the caller why notes may be missing.
    pub notice: Option<String>,
    pub(super) question: Option<Question>,
}

impl Meaning {
    /// Returns nothing when search by meaning is off. It never fails, because the word search can still answer.
    pub fn nearest(&self, view: &View, index: &Arc<Index>, question: &str, allowed: &dyn Fn(&File) -> bool) -> Nearest {
        let words_alone = |state: &str| Nearest {
            notice: Some(format!("Search by meaning {state}, so only words were matched.")),
            ..Nearest::default()
        };
        let failed = || words_alone("does not work (Salver's Connections screen says why)");
        let session = match self.session() {
            Ok(Some(session)) if is_for_the_model(question) => session,
            Ok(_) => return Nearest::default(),
            Err(_) => return failed(),
        };
        match session.stage() {
            Stage::Starting => words_alone("is still indexing"),
            Stage::Downloading { .. } => words_alone("is still downloading its model"),
            Stage::Failed { .. } => failed(),
            Stage::Indexing { .. } | Stage::Ready { .. } => measure(session, view, index, question, allowed)
                .unwrap_or_else(|error| {
                    tracing::warn!("search by meaning failed, and starts again: {error}");
                    self.restart().map_or_else(|_| failed(), |()| words_alone("is starting again"))
                }),
        }
    }
}

/// The model takes any two texts in a script that it does not know for alike, and any two numbers too.
fn is_for_the_model(question: &str) -> bool {
    is_mostly_latin(question.chars().filter(|letter| letter.is_alphanumeric()))
}

fn measure(
    session: Arc<Session>,
    view: &View,
    index: &Arc<Index>,
    question: &str,
    allowed: &dyn Fn(&File) -> bool,
) -> Result<Nearest> {
    let text: String = question.chars().take(LONGEST_QUESTION).collect();
    let vector = session.model()?.embed(&text, Urgency::Now).map_err(Error::internal)?;
    let mut files = index.files(view)?;
    files.retain(|file| file.entry.path.is_note() && allowed(file));

    let (total, vaults) = (files.len(), session.vaults.read());
    let (known, store) = (vaults.get(view.root()), session.store()?);
    let (mut notes, mut done) = (Vec::new(), 0);
    for file in files {
        let note = known.and_then(|notes| notes.get(&file.entry.path)).filter(|note| note.entry == file.entry);
        if let Some(note) = note
            && let Some(vectors) = note.pieces.iter().map(|(_, key)| store.get(key)).collect::<Option<Vec<_>>>()
        {
            done += 1;
            notes.extend(near(&vector, file, note, &vectors));
        }
    }
    let notice = (done < total).then(|| {
        session.missed.notify_one();
        format!("Search by meaning is still indexing: {done} of {total} notes so far. The rest were matched by words.")
    });
    drop((store, vaults));
    Ok(Nearest { notes, notice, question: Some(Question { session, text, vector }) })
}

/// The nearest piece and the whole note count equally, so a note about the subject beats one that mentions it.
fn near(question: &Vector, file: Arc<File>, note: &Note, vectors: &[&Vector]) -> Option<Near> {
    let each = note.pieces.iter().zip(vectors).map(|((line, _), vector)| (*line as usize, question.similarity(vector)));
    let (line, piece_score) = each.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let score = piece_score.midpoint(question.similarity_to_mean(vectors));
    Some(Near { file, line, score, piece_score, is_read_in_part: note.is_read_in_part })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_words_in_latin_letters_are_put_to_the_model() {
        for question in ["who is Zoë?", "budget 2026", "tâche"] {
            assert!(super::is_for_the_model(question), "{question}");
        }
        for question in ["会议记录", "встреча с Ann", "INV-20931", "2026-01-05", "", "✓"] {
            assert!(!super::is_for_the_model(question), "{question}");
        }
    }
}
