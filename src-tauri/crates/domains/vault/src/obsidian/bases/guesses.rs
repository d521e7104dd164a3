//! A caller cannot know a vault's property names. A guess that can mean only one of them is taken for it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use salver_core::text::clip;

use super::parser::Mention;
use super::world::World;
use crate::obsidian::Visit;
use crate::obsidian::shown::Part;

/// What the name of a date may have or lack.
const FILLERS: [&str; 4] = ["at", "date", "last", "on"];

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\p{N}+").expect("the pattern is valid"));

impl World<'_> {
    /// Lets each name that no note has stand for the one property that is like it, and returns the sentences that say
    /// so. A base means its own spelling.
    pub fn take_guesses(&mut self, vault: &Visit, mentions: &BTreeSet<Mention>) -> Vec<String> {
        let names = mentions.iter().filter_map(|it| if let Mention::Property(name) = it { Some(name) } else { None });
        let mut missing: Vec<_> = names.filter(|_| self.this.is_none()).collect();
        // Each name, with the first file that has it and whether it holds a date in any.
        let mut known = BTreeMap::new();
        for file in self.files {
            if missing.is_empty() {
                return Vec::new();
            }
            let properties = self.properties(file);
            missing.retain(|name| self.find(&properties, name).is_none());
            for (name, json) in properties {
                let is_date = self.property(file, &name, &json).as_date().is_some();
                known.entry(name).or_insert((file, false)).1 |= is_date;
            }
        }
        let known: Vec<_> = known.into_iter().map(|(name, found)| (stems(&name, &[]), name, found)).collect();
        let mut said = Vec::new();
        for guess in missing {
            let (whole, bare) = (stems(guess, &[]), stems(guess, &FILLERS));
            let mut alike: Vec<_> = known.iter().filter(|(own, ..)| *own == whole).collect();
            if alike.is_empty() {
                alike.extend(known.iter().filter(|(_, name, (_, is_date))| *is_date && stems(name, &FILLERS) == bare));
            }
            let Some((_, name, (file, _))) = alike.first().filter(|_| !bare.is_empty()) else { continue };
            if alike.iter().all(|(_, other, _)| self.is_same_name(name, other)) {
                vault.quote_parts(&[((*file).clone(), Part::Properties)]);
                said.push(format!("No note has {}, so {} was used.", clip(guess, 60), clip(name, 60)));
                self.stand_ins.insert(guess.clone(), name.clone());
            }
        }
        said
    }
}

/// A name's words in their order, less their endings.
fn stems(name: &str, left_out: &[&str]) -> Vec<String> {
    let stem = |word: String| {
        let stem = ["ed", "es", "e", "s"].iter().find_map(|ending| word.strip_suffix(ending));
        stem.filter(|stem| stem.len() > 3).unwrap_or(&word).to_owned()
    };
    let words = WORD.find_iter(name).map(|word| word.as_str().to_lowercase());
    words.filter(|word| !left_out.contains(&word.as_str())).map(stem).collect()
}
