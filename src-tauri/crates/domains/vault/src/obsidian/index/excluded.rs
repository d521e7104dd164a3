//! Obsidian's "Excluded files", which its own search leaves out.

use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder};
use parking_lot::Mutex;

use crate::obsidian::config::Config;
use crate::obsidian::files::{VaultPath, View, fold};
use crate::obsidian::note::lines::BOM;

/// A pattern that needs more steps for one path is taken not to match it.
const MOST_BACKTRACKING: usize = 10_000;

/// What is remembered between searches, since finding and compiling the filters takes longer than a search.
#[derive(Default)]
pub(super) struct Exclusions {
    settings_folder: OnceLock<VaultPath>,
    last: Mutex<Option<(Vec<String>, Excluded)>>,
}

#[derive(Clone, Default)]
pub struct Excluded(Arc<[Filter]>);

/// Both kinds ignore case.
enum Filter {
    /// What a path starts with, folded. It need not end at a slash.
    Start(String),
    /// It was written between slashes, and may match anywhere in a path.
    Pattern(Regex),
}

impl Exclusions {
    /// As in Obsidian, settings that cannot be read and patterns that are not valid exclude nothing.
    pub fn current(&self, view: &View) -> Excluded {
        let written = self.written(view).unwrap_or_default();
        let mut last = self.last.lock();
        last.take_if(|(known, _)| *known != written);
        let compile = || Excluded(written.iter().filter_map(|text| Filter::read(text.trim())).collect());
        last.get_or_insert_with(|| (written.clone(), compile())).1.clone()
    }

    fn written(&self, view: &View) -> Option<Vec<String>> {
        let folder = self.settings_folder.get_or_init(|| Config::of(view).folder);
        let text = view.text(&folder.join("app.json")).ok()??;
        let settings: serde_json::Value = serde_json::from_str(text.trim_start_matches(BOM)).ok()?;
        let filters = settings.get("userIgnoreFilters")?.as_array()?;
        Some(filters.iter().filter_map(|filter| filter.as_str()).map(str::to_owned).collect())
    }
}

impl Excluded {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, path: &VaultPath) -> bool {
        let path = path.as_str();
        self.0.iter().any(|filter| match filter {
            Filter::Start(start) if path.is_ascii() => {
                path.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
            }
            Filter::Start(start) => fold(path).starts_with(start),
            Filter::Pattern(pattern) => pattern.is_match(path).unwrap_or(false),
        })
    }
}

impl Filter {
    fn read(text: &str) -> Option<Self> {
        match text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).filter(|inner| !inner.is_empty()) {
            Some(pattern) => {
                let built = RegexBuilder::new(&format!("(?i){pattern}")).backtrack_limit(MOST_BACKTRACKING).build();
                built.ok().map(Self::Pattern)
            }
            None => (!text.is_empty()).then(|| Self::Start(fold(text))),
        }
    }
}
