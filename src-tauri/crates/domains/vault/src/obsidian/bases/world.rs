//! The vault as expressions see it: typed properties, files and the links between them.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::Value as Json;

use super::dates::Date;
use super::expression::FILE_FIELDS;
use super::operators::{equals, plain_tag};
use super::row::{Failure, Outcome, Row, STEPS_PER_ROW};
use super::value::{BYTES_PER_STEP, Link, Value};
use crate::obsidian::files::{VaultPath, View, fold};
use crate::obsidian::index::{File, text_of};
use crate::obsidian::note::Structure;
use crate::obsidian::note::frontmatter::Properties;
use crate::obsidian::resolve::Resolver;
use crate::obsidian::shown::Part;

/// What a whole question may spend for each file in the vault.
pub(super) const STEPS_PER_FILE: usize = 2000;

pub(super) struct World<'a> {
    pub view: &'a View,
    pub files: &'a [Arc<File>],
    pub now: Date,
    /// The file that holds the base, if the question comes from one.
    pub this: Option<Arc<File>>,
    pub steps_left: Cell<usize>,
    /// The vault's property for each name that the caller guessed.
    pub stand_ins: HashMap<String, String>,
    /// The types that the owner gave properties in Obsidian, by their folded names.
    types: HashMap<String, String>,
    resolver: OnceCell<(Resolver<'a>, HashMap<&'a VaultPath, &'a Arc<File>>)>,
    backlinks: OnceCell<HashMap<&'a VaultPath, Vec<&'a Arc<File>>>>,
}

impl<'a> World<'a> {
    /// `types` is Obsidian's `types.json`.
    pub fn new(view: &'a View, files: &'a [Arc<File>], now: Date, types: &Json) -> Self {
        let given = types["types"].as_object().into_iter().flatten();
        let types = given.filter_map(|(name, kind)| Some((fold(name), kind.as_str()?.to_owned()))).collect();
        let steps_left = Cell::new(2 * STEPS_PER_ROW + STEPS_PER_FILE * files.len());
        let (stand_ins, resolver, backlinks) = Default::default();
        Self { view, files, now, this: None, steps_left, stand_ins, types, resolver, backlinks }
    }

    /// A note's properties, and those of its inline fields that no property has a value for. A base sees no fields, as
    /// in Obsidian.
    pub fn properties(&self, of: &File) -> Properties {
        let mut properties = of.properties();
        for (name, value) in self.this.is_none().then(|| of.fields()).into_iter().flatten() {
            match properties.iter_mut().find(|(key, _)| self.is_same_name(key, &name)) {
                Some((_, own)) if own.is_null() => *own = value,
                Some(_) => {}
                None => drop(properties.insert(name, value)),
            }
        }
        properties
    }

    /// A caller cannot know whether a vault writes `last_contact`, `lastContact` or `Last contact`, so all are one. A
    /// base means its own spelling, in any case.
    pub fn is_same_name(&self, one: &str, other: &str) -> bool {
        fn letters(name: &str, is_loose: bool) -> impl Iterator<Item = char> {
            name.chars().filter(move |c| !(is_loose && " _-".contains(*c))).flat_map(char::to_lowercase)
        }
        letters(one, self.this.is_none()).eq(letters(other, self.this.is_none()))
    }

    pub fn find<'p>(&self, properties: &'p Properties, name: &str) -> Option<(&'p String, &'p Json)> {
        let name = self.stand_ins.get(name).map_or(name, String::as_str);
        properties.get_key_value(name).or_else(|| properties.iter().find(|(key, _)| self.is_same_name(key, name)))
    }

    pub fn property(&self, of: &File, name: &str, json: &Json) -> Value {
        let name = fold(name);
        let kind = match name.as_str() {
            "tags" | "aliases" => &name,
            _ => self.types.get(&name).map_or("", String::as_str),
        };
        match self.typed(of, kind, json) {
            value if matches!(value, Value::List(_)) || value.is_empty() => value,
            value if ["tags", "aliases", "multitext"].contains(&kind) => Value::List(vec![value]),
            value => value,
        }
    }

    fn typed(&self, of: &File, kind: &str, json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => match number.as_f64() {
                // A longer number would lose its last digits.
                Some(amount) if kind != "text" && amount.abs() < 2f64.powi(53) => Value::Number(amount),
                _ => Value::Text(number.to_string()),
            },
            Json::String(text) if kind == "tags" => Value::Tag(text.clone()),
            Json::String(text) if is_wikilink(text) => Value::Link(self.link(of, text)),
            Json::String(text) => {
                let read = match kind {
                    "text" | "aliases" => None,
                    "number" => Value::Text(text.clone()).as_number().map(Value::Number),
                    "checkbox" => text.parse().ok().map(Value::Bool),
                    _ => Date::parse(text).map(Value::Date),
                };
                read.unwrap_or_else(|| Value::Text(text.clone()))
            }
            Json::Array(items) => match &items[..] {
                // YAML takes an unquoted `[[Ann]]` for a list in a list.
                [Json::Array(inner)] if let [Json::String(target)] = &inner[..] => Value::Link(self.link(of, target)),
                _ => Value::List(items.iter().map(|item| self.typed(of, kind, item)).collect()),
            },
            Json::Object(fields) => {
                Value::Object(fields.iter().map(|(name, json)| (name.clone(), self.typed(of, "", json))).collect())
            }
        }
    }

    /// `text` is a wikilink, with or without its brackets.
    fn link(&self, from: &File, text: &str) -> Box<Link> {
        let inner = if is_wikilink(text) { &text[2..text.len() - 2] } else { text };
        let (target, shown) = inner.split_once('|').map_or((inner, None), |(target, shown)| (target, Some(shown)));
        let file = self.resolve(target.split('#').next().unwrap_or_default().trim(), &from.entry.path).cloned();
        Box::new(Link { target: target.to_owned(), shown: shown.map(str::to_owned), file })
    }

    pub fn resolve(&self, link: &str, from: &VaultPath) -> Option<&'a Arc<File>> {
        let (resolver, by_path) = self.resolver.get_or_init(|| {
            let by_path = self.files.iter().map(|file| (&file.entry.path, file)).collect();
            (Resolver::new(self.files.iter().map(|file| &file.entry.path)), by_path)
        });
        by_path.get(resolver.resolve(link, from)?).copied()
    }

    fn backlinks(&self, to: &File) -> Vec<&'a Arc<File>> {
        let all = self.backlinks.get_or_init(|| {
            let mut all = HashMap::<_, Vec<&Arc<File>>>::new();
            for source in self.files {
                for target in source.link_paths().filter_map(|link| self.resolve(link, &source.entry.path)) {
                    let sources = all.entry(&target.entry.path).or_default();
                    if !Arc::ptr_eq(source, target) && sources.last().is_none_or(|last| !Arc::ptr_eq(last, source)) {
                        sources.push(source);
                    }
                }
            }
            all
        });
        all.get(&to.entry.path).cloned().unwrap_or_default()
    }
}

impl Row<'_> {
    pub fn link_to(&self, target: &Value) -> Box<Link> {
        match target {
            Value::Link(link) => link.clone(),
            Value::File(file) => {
                let path = file.entry.path.as_str();
                let target = path.strip_suffix(".md").unwrap_or(path).to_owned();
                Box::new(Link { target, shown: None, file: Some(file.clone()) })
            }
            other => self.world.link(self.file, &other.to_string()),
        }
    }

    pub fn file_field(&self, file: &Arc<File>, name: &str) -> Outcome {
        let (path, world) = (&file.entry.path, self.world);
        let date = |time: SystemTime| Timestamp::try_from(time).map_or(Value::Null, |at| Value::Date(Date::of(at)));
        let unread = |cause: salver_core::Error| Failure::misfit(cause.message.trim_end_matches('.').to_owned());
        let part = match name {
            "properties" => Part::Properties,
            "tags" => Part::Tags,
            "links" | "embeds" => Part::Links,
            _ => Part::Name,
        };
        self.uses(file, part);
        Ok(match name {
            "file" => Value::File(file.clone()),
            "name" if path.is_note() => Value::Text(path.stem().into()),
            "name" | "fullname" => Value::Text(path.name().into()),
            "basename" => Value::Text(path.stem().into()),
            "ext" => Value::Text(path.name().rsplit_once('.').map_or(String::new(), |(_, ending)| fold(ending))),
            "path" => Value::Text(path.to_string()),
            "folder" if path.parent().is_root() => Value::Text("/".into()),
            "folder" => Value::Text(path.parent().to_string()),
            "size" => Value::Number(file.entry.size as f64),
            "mtime" => date(file.entry.modified),
            "ctime" => date(world.view.created(path).map_err(unread)?.unwrap_or(file.entry.modified)),
            "tags" => Value::List(file.tags().map(|tag| Value::Tag(format!("#{tag}"))).collect()),
            "links" => Value::List(file.link_paths().map(|link| Value::Link(world.link(file, link))).collect()),
            "embeds" => {
                self.spend(file.entry.size as usize * usize::from(path.is_note()) / BYTES_PER_STEP)?;
                let links = Structure::of(&text_of(world.view, &file.entry).map_err(unread)?).links;
                let embeds = links.iter().filter(|link| link.is_embed);
                Value::List(embeds.map(|link| Value::Link(world.link(file, &link.path))).collect())
            }
            "backlinks" => {
                let sources = world.backlinks(file).into_iter().inspect(|source| self.uses(source, Part::Name));
                Value::List(sources.cloned().map(Value::File).collect())
            }
            "properties" => {
                let properties = self.world.properties(file);
                let typed = properties.iter().map(|(name, json)| (name.clone(), world.property(file, name, json)));
                Value::Object(typed.collect())
            }
            _ => return Err(Failure::misfit(format!("a file has no field {name}, only {}", FILE_FIELDS.join(", ")))),
        })
    }

    pub fn file_method(&self, file: &Arc<File>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("asLink", _) => self.function("link", &[&[Value::File(file.clone())], arguments].concat())?,
            (_, [Value::Null]) => Value::Null,
            ("hasTag", _) => Value::Bool(arguments.iter().any(|tag| file.has_tag(&plain_tag(&tag.to_string())))),
            ("inFolder", [folder]) => Value::Bool(is_in_folder(file, &folder.to_string())),
            ("hasProperty", [name]) => {
                let properties = self.world.properties(file);
                self.spend(properties.len())?;
                Value::Bool(self.world.find(&properties, &name.to_string()).is_some())
            }
            ("hasLink", [target]) => {
                self.spend(file.link_paths().count())?;
                let target = Value::Link(self.link_to(target));
                Value::Bool(file.link_paths().any(|link| equals(&Value::Link(self.world.link(file, link)), &target)))
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) fn is_in_folder(file: &File, folder: &str) -> bool {
    let folder = folder.trim_matches('/');
    folder.is_empty() || fold(file.entry.path.as_str()).starts_with(&(fold(folder) + "/"))
}

fn is_wikilink(text: &str) -> bool {
    text.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).is_some_and(|inner| !inner.contains("]]"))
}
