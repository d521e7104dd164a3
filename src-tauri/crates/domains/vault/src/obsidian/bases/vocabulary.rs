//! The names that a vault has. A caller cannot know them, so a wrong one is answered with the right ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use salver_core::suggest;
use salver_core::text::clip;
use serde_json::{Map, Value as Json, json};

use super::operators::plain_tag;
use super::parser::Mention;
use super::tokens::is_word;
use super::world::{World, is_in_folder};
use crate::obsidian::Visit;
use crate::obsidian::index::File;
use crate::obsidian::shown::{Part, Source};

const MOST_NAMES: usize = 80;
const MOST_VALUES: usize = 12;
const MOST_EXPLAINED: usize = 5;
const LONGEST_NAME: usize = 60;

/// How often each word occurs, and the first file that has it.
#[derive(Default)]
struct Tally<'a>(BTreeMap<String, (usize, &'a Arc<File>)>);

impl<'a> Tally<'a> {
    fn add(&mut self, word: &str, file: &'a Arc<File>) {
        self.0.entry(clip(word, LONGEST_NAME)).or_insert((0, file)).0 += 1;
    }

    /// The words nearest to `wanted` and then the commonest, with their counts. They are quoted.
    fn best(&self, vault: &Visit, wanted: &str, most: usize, part: Part) -> Vec<(&str, usize, &'a Arc<File>)> {
        let near = suggest::nearest(wanted, self.0.keys().map(String::as_str), 3);
        let mut words: Vec<_> = self.0.iter().map(|(word, (count, file))| (word.as_str(), *count, *file)).collect();
        let rank = |word: &str| near.iter().position(|near| *near == word).unwrap_or(near.len());
        words.sort_by_key(|(word, count, _)| (rank(word), std::cmp::Reverse(*count)));
        words.truncate(most);
        vault.quote_parts(&words.iter().map(|(.., file)| (Arc::clone(file), part)).collect::<Vec<Source>>());
        words
    }

    fn listed(&self, names: Vec<String>) -> String {
        match self.0.len() - names.len() {
            _ if names.is_empty() => "none".into(),
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}

/// The sentences for a tag that no note has.
pub fn no_such_tag(vault: &Visit, files: &[Arc<File>], tag: &str) -> String {
    let mut tally = Tally::default();
    files.iter().for_each(|file| file.tags().for_each(|tag| tally.add(&plain_tag(tag), file)));
    let names = tally.best(vault, tag, MOST_NAMES / 2, Part::Tags).iter().map(|it| it.0.to_owned()).collect();
    format!("No note has the tag {}. The vault has {}.", clip(tag, LONGEST_NAME), tally.listed(names))
}

impl World<'_> {
    pub fn has_property(&self, name: &str) -> bool {
        self.files.iter().any(|file| self.find(&self.properties(file), name).is_some())
    }

    /// Says which of these the vault lacks, and what it has instead.
    pub fn lacking<'m>(&self, vault: &Visit, mentions: impl IntoIterator<Item = &'m Mention>) -> Vec<String> {
        let (mut properties, mut tags, mut said) = (BTreeSet::new(), Vec::new(), Vec::new());
        for mention in mentions {
            match mention {
                Mention::Property(name) | Mention::PossibleProperty(name) => drop(properties.insert(name.as_str())),
                Mention::Tag(tag) if !self.files.iter().any(|file| file.has_tag(&plain_tag(tag))) => tags.push(tag),
                Mention::Folder(folder) if !self.files.iter().any(|file| is_in_folder(file, folder)) => {
                    said.push(format!("No file is in a folder {}.", clip(folder, 200)));
                }
                _ => {}
            }
        }
        said.truncate(MOST_EXPLAINED);
        said.extend(tags.iter().take(MOST_EXPLAINED).map(|tag| no_such_tag(vault, self.files, tag)));
        for file in self.files {
            if properties.is_empty() {
                return said;
            }
            let own = self.properties(file);
            properties.retain(|name| self.find(&own, name).is_none());
        }
        said.extend(self.no_such_properties(vault, &properties));
        said
    }

    fn no_such_properties(&self, vault: &Visit, missing: &BTreeSet<&str>) -> Option<String> {
        let (first, mut tally, mut types) = (missing.first()?, Tally::default(), BTreeMap::new());
        for file in self.files {
            for (name, json) in &self.properties(file) {
                tally.add(name, file);
                // A template's `{{date}}` is text, so any other type says more.
                let known = types.entry(name.clone()).or_insert("null");
                if ["null", "string"].contains(known) && !json.is_null() {
                    *known = self.property(file, name, json).type_name();
                }
            }
        }
        let described = |(name, count, _): (&str, usize, _)| {
            let kind = types.get(name).unwrap_or(&"null");
            if is_word(name) {
                format!("{name} ({kind}, {count})")
            } else {
                format!("note[{name:?}] ({kind}, {count})")
            }
        };
        let names = tally.best(vault, first, MOST_NAMES, Part::Properties).into_iter().map(described).collect();
        let missing = clip(&missing.iter().copied().collect::<Vec<_>>().join(" or "), 300);
        Some(format!("No note has a property {missing}. Notes have (type, count): {}.", tally.listed(names)))
    }

    /// The commonest values of the properties in a filter, which show a caller that it is `Lead` and not `lead`.
    pub fn common_values(&self, vault: &Visit, files: &[Arc<File>], mentions: &BTreeSet<Mention>) -> Json {
        let names = mentions.iter().filter_map(|it| if let Mention::Property(name) = it { Some(name) } else { None });
        let mut tallies: Vec<_> = names.take(MOST_EXPLAINED).map(|name| (name, Tally::default())).collect();
        for file in files.iter().take(if tallies.is_empty() { 0 } else { usize::MAX }) {
            let properties = self.properties(file);
            for (name, tally) in &mut tallies {
                let Some((_, json)) = self.find(&properties, name) else { continue };
                let items = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
                items.iter().filter_map(Json::as_str).for_each(|text| tally.add(text, file));
            }
        }
        let common = |(name, tally): &(&String, Tally)| {
            let values = tally.best(vault, "", MOST_VALUES, Part::Properties);
            let counts: Map<_, _> = values.iter().map(|(value, count, _)| (value.to_string(), json!(count))).collect();
            (!counts.is_empty()).then(|| (clip(name, LONGEST_NAME), Json::Object(counts)))
        };
        tallies.iter().filter_map(common).collect()
    }
}
