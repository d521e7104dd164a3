//! Marks stored lines that came from outside text, so that reading them later counts as reading outside text. A
//! paraphrase cannot be detected, so every line that a chain stores after reading outside text is marked. A mark is a
//! hash of the line and is kept outside the file. So it still applies when a note is renamed or read from git, and has
//! no effect once the line is deleted.

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;

use crate::prints::{self, Print};
use crate::tool::{Author, Quotes, Rewrite};
use crate::{Result, Services, files};

impl Quotes {
    /// Whether any quoted line is marked as outside text. This also empties the list of quotes.
    pub async fn hold_outside_text(&self, services: &Services) -> bool {
        let (prints, paths) = self.take();
        if self.take_outside() {
            return true;
        }
        if prints.is_empty() && paths.is_empty() {
            return false;
        }
        let look_up = move |db: &Connection| Ok(any_marked(db, &prints)? || any_path_marked(db, &paths)?);
        // If the lookup fails, the text counts as outside text.
        services.db.read(look_up).await.unwrap_or(true)
    }
}

/// The lines that an edit adds, and those that they replace. The added lines are outside text if `is_outside` is set,
/// or if a replaced line was.
struct LineReplacement {
    added: HashSet<Print>,
    replaced: HashSet<Print>,
    is_outside: bool,
}

/// Marks the added lines that are outside text. Call this before the text is stored; a mark on a line that is never
/// stored does no harm.
pub(crate) async fn mark(services: &Services, rewrites: Vec<Rewrite>, after_outside_text: bool) -> Result<()> {
    if rewrites.is_empty() {
        return Ok(());
    }
    let all = move || Ok(rewrites.iter().flat_map(|it| line_replacements(it, after_outside_text)).collect::<Vec<_>>());
    let all = files::blocking(all).await?;
    let choose = move |db: &Connection| {
        let mut marks = HashSet::new();
        for LineReplacement { added, replaced, is_outside } in all {
            if is_outside || !replaced.is_disjoint(&marks) || any_marked(db, &replaced)? {
                marks.extend(added);
            }
        }
        Ok(marks)
    };
    let marks = services.db.read(choose).await?;
    if marks.is_empty() {
        return Ok(());
    }
    let insert = move |db: &rusqlite::Transaction| {
        let mut insert = db.prepare_cached("INSERT OR IGNORE INTO outside_lines VALUES (?, ?)")?;
        Ok(marks.iter().try_for_each(|print| insert.execute((print.line, print.place.unwrap_or(0))).map(drop))?)
    };
    services.db.write(insert).await
}

/// A mark with the place 0 holds anywhere.
fn any_marked(db: &Connection, prints: &HashSet<Print>) -> Result<bool> {
    let mut find =
        db.prepare_cached("SELECT 1 FROM outside_lines WHERE line = ?1 AND (?2 IS NULL OR place IN (?2, 0))")?;
    for print in prints {
        if find.exists((print.line, print.place))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A short name says too little to count alone. But the marked names in one path count together, whether they were
/// given at once or one by one. The owner's own folders add nothing.
fn any_path_marked(db: &Connection, paths: &HashSet<String>) -> Result<bool> {
    let mut known = HashMap::new();
    for path in paths {
        let mut letters = 0;
        for name in path.split('/') {
            if !known.contains_key(name) {
                known.insert(name, marked_letters(db, name)?);
            }
            letters += known[name];
        }
        if letters >= prints::TELLING_LETTERS {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A folder's name is marked whole, and a file's without its extension.
fn marked_letters(db: &Connection, name: &str) -> Result<usize> {
    for words in [name, name.rsplit_once('.').map_or("", |(stem, _)| stem)] {
        if any_marked(db, &prints::of(Some(""), words))? {
            return Ok(prints::count_letters(words));
        }
    }
    Ok(0)
}

fn line_replacements(rewrite: &Rewrite, after_outside_text: bool) -> Vec<LineReplacement> {
    let (key, old_key) = (rewrite.key.as_str(), rewrite.moved_from.as_ref().unwrap_or(&rewrite.key).as_str());
    let between = |before: &str, after: &str, is_outside: bool| {
        let (old, new) = (prints::of(Some(old_key), before), prints::of(Some(key), after));
        let added = &(&new - &old) - &prints::of(Some(key), &rewrite.boilerplate);
        let spread = |print: Print| if rewrite.is_template { Print { place: None, ..print } } else { print };
        LineReplacement { added: added.into_iter().map(spread).collect(), replaced: &old - &new, is_outside }
    };
    let [before, after] = rewrite.texts();
    if rewrite.author == Author::Nobody {
        let changed = before.lines().zip(after.lines()).filter(|(old, new)| old != new || key != old_key);
        return changed.map(|(old, new)| between(old, new, false)).collect();
    }
    let (before, after) = differing_lines(before, after);
    let is_outside = after_outside_text || rewrite.author == Author::Stranger;
    (is_outside || !before.is_empty()).then(|| between(before, after, is_outside)).into_iter().collect()
}

/// Strips the lines that the two texts share at their start and end, so that a small edit of a long text is cheap.
fn differing_lines<'a>(before: &'a str, after: &'a str) -> (&'a str, &'a str) {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let length = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let head: usize = lines(before).zip(lines(after)).map_while(length).sum();
    let (before, after) = (&before[head..], &after[head..]);
    let tail: usize = lines(before).rev().zip(lines(after).rev()).map_while(length).sum();
    (&before[..before.len() - tail], &after[..after.len() - tail])
}
