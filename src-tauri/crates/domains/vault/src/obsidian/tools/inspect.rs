//! A note's parts without its text: headings, properties and links.

use std::collections::HashSet;

use salver_core::text::{clip, json_bytes};
use salver_core::tool::{Listing, Output};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::find::naming_unread;
use super::{PAGE_SIZE, Reader};
use crate::obsidian::files::{VaultPath, fold, version};
use crate::obsidian::note::canvas::{self, Card};
use crate::obsidian::note::links::Link;
use crate::obsidian::note::sections::Section;
use crate::obsidian::note::{Structure, frontmatter, lines};
use crate::obsidian::resolve::{Resolver, could_name_any};
use crate::obsidian::shown::Page;
use crate::obsidian::{Visit, names};
use crate::size::PART_BYTES;

const HEADINGS_PER_PAGE: usize = 200;
const LONGEST_HEADING: usize = 1000;
const LONGEST_QUOTE: usize = 200;

/// Gives a note's headings with their levels and lines, and its tags, without its text. Changes nothing. Use it on a
/// long note to choose the heading for Obsidian_readTextFile or Obsidian_editSection.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetOutline {
    /// The note's path, such as Projects/Launch.md.
    vault_sub_path: String,
    /// The nextPage of the result before.
    page: Option<i64>,
}

impl Reader for GetOutline {
    const NAME: &str = "Obsidian_getOutline";
    const TITLE: &str = "Get a note's outline";

    fn read(self, vault @ Visit { view, .. }: &Visit) -> Result<Output> {
        let (path, text) = names::existing_text(view, &self.vault_sub_path)?;
        let mut tags = Structure::of(&text).tags;
        tags.sort();
        tags.dedup();
        if !tags.is_empty() {
            let (properties, body) = text.split_at(frontmatter::body_start(&text));
            let tagged =
                body.lines().filter(|line| line.split('#').skip(1).any(|it| it.starts_with(|c: char| c > ' ')));
            vault.quote(&path, &tagged.chain([properties]).collect::<Vec<_>>().join("\n"));
        }
        let sections = Section::all(&text);
        let headings = sections.iter().map(|section| {
            let (heading, level) = (clip(&section.heading.text, LONGEST_HEADING), section.heading.level);
            Ok((json!({"heading": heading, "level": level, "line": section.line(&text)}), section))
        });
        let Page { items, origins, next_page, .. } = Page::of(headings, self.page, HEADINGS_PER_PAGE)?;
        origins.iter().for_each(|section| vault.quote(&path, &text[section.heading.lines.clone()]));
        let mut answer = json!({
            "vaultSubPath": path,
            "version": version(text.as_bytes()),
            "totalLines": text.lines().count(),
            "tags": tags,
            "totalHeadings": sections.len(),
            "headings": items,
        });
        next_page.into_iter().for_each(|page| answer["nextPage"] = page.into());
        Output::json(&answer)
    }
}

/// Gives one note's frontmatter properties as JSON, without its text. Changes nothing. To change them, use
/// Obsidian_updateFrontmatterProperties; to find notes by one, Obsidian_findNotesByProperty.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadFrontmatterProperties {
    /// The note's path, such as People/Ann Lee.md.
    vault_sub_path: String,
}

impl Reader for ReadFrontmatterProperties {
    const NAME: &str = "Obsidian_readFrontmatterProperties";
    const TITLE: &str = "Read a note's properties";

    fn read(self, vault @ Visit { view, .. }: &Visit) -> Result<Output> {
        let (path, text) = names::existing_text(view, &self.vault_sub_path)?;
        vault.quote(&path, &text[..frontmatter::body_start(&text)]);
        let (version, properties) = (version(text.as_bytes()), frontmatter::read(&text)?);
        // They are not shortened, since a caller may write a list back with one more entry.
        if json_bytes(&properties) > PART_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                format!("The properties of {path} are too long to return at once."),
            )
            .advise("Obsidian_readTextFile gives them in parts."));
        }
        Output::json(&json!({"vaultSubPath": path, "version": version, "properties": properties}))
    }
}

/// Gives the links in a note or canvas, each with the file that it leads to (null when it is broken), and the backlinks: the
/// notes and canvases that link to it or embed it. Twenty of each to a page. Changes nothing. It works for attachments too, so use
/// it to see what would break before you delete a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetLinks {
    /// The file's path, such as People/Ann Lee.md.
    vault_sub_path: String,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for GetLinks {
    const NAME: &str = "Obsidian_getLinks";
    const TITLE: &str = "Get links and backlinks";

    fn read(self, vault @ Visit { view, indexes, .. }: &Visit) -> Result<Output> {
        let path = names::existing(view, &self.vault_sub_path)?;
        let files = indexes.of(view)?.files(view)?;
        let resolver = Resolver::new(files.iter().map(|file| &file.entry.path));
        let text =
            if path.is_note() || path.is_canvas() { view.text(&path)?.unwrap_or_default() } else { String::new() };
        let outgoing = Listing::of(mentions(&path, &text), self.page, PAGE_SIZE);
        if let Some((first, last)) = outgoing.items.first().zip(outgoing.items.last()) {
            vault.quote(&path, &text[lines::start(&text, first.at)..lines::end(&text, last.at)]);
        }
        let outgoing = outgoing.map(|link| {
            let target = resolver.resolve(&link.path, &path).inspect(|target| view.quote_name(target));
            described(&text, &link, json!({"link": link.path.clone() + &link.part, "vaultSubPath": target}))
        });
        let backlinks = Listing::of(linking_to(vault, &path)?, self.page, PAGE_SIZE).map(|source| {
            view.quote_name(&source);
            let text = view.text(&source).ok().flatten().unwrap_or_default();
            let leads_here = |link: &Mention| resolver.resolve(&link.path, &source) == Some(&path);
            let Some(link) = mentions(&source, &text).into_iter().find(leads_here) else {
                return json!({"vaultSubPath": source});
            };
            let line = &text[lines::start(&text, link.at)..lines::end(&text, link.at)];
            vault.quote(&source, line);
            let snippet = clip(link.card_line.as_deref().unwrap_or(line).trim(), LONGEST_QUOTE);
            described(&text, &link, json!({"vaultSubPath": source, "snippet": snippet}))
        });
        let answer = json!({"vaultSubPath": path, "links": outgoing, "backlinks": backlinks});
        naming_unread(vault, answer, &indexes.of(view)?.unread(view)?)
    }
}

/// The notes and canvases that link to a file, or into a folder, from outside it.
pub(super) fn linking_to(Visit { view, indexes, .. }: &Visit, target: &VaultPath) -> Result<Vec<VaultPath>> {
    let files = indexes.of(view)?.files(view)?;
    let paths = || files.iter().map(|file| &file.entry.path);
    let is_inside = |path: &VaultPath| path == target || path.below(target).is_some();
    let names: HashSet<_> = paths().filter(|path| is_inside(path)).map(|path| fold(path.name())).collect();
    let resolver = Resolver::new(paths());
    let sources = files.iter().filter(|file| {
        let leads_there = |link: &str| {
            could_name_any(link, &names) && resolver.resolve(link, &file.entry.path).is_some_and(is_inside)
        };
        !is_inside(&file.entry.path) && file.link_paths().any(leads_there)
    });
    Ok(sources.map(|file| file.entry.path.clone()).collect())
}

/// A link in a note or a canvas, or a canvas's file card.
#[derive(Default)]
struct Mention {
    at: usize,
    path: String,
    part: String,
    is_embed: bool,
    is_property: bool,
    /// In a canvas: the line of the card that it stands in.
    card_line: Option<String>,
}

fn mentions(file: &VaultPath, text: &str) -> Vec<Mention> {
    let in_note = |note: &str| {
        Structure::of(note).links.into_iter().map(|Link { whole, path, part, is_embed, is_property, .. }| Mention {
            at: whole.start,
            path,
            part,
            is_embed,
            is_property,
            card_line: None,
        })
    };
    if !file.is_canvas() {
        return in_note(text).collect();
    }
    let in_card = |Card { written, is_text, value }| {
        let links = match is_text {
            true => in_note(&value).collect(),
            false => vec![Mention { path: value.clone(), is_embed: true, ..Mention::default() }],
        };
        links.into_iter().map(move |link| {
            let line = clip(&value[lines::start(&value, link.at)..lines::end(&value, link.at)], 2 * LONGEST_QUOTE);
            Mention { at: written.start, card_line: Some(line), ..link }
        })
    };
    canvas::cards(text).flat_map(in_card).collect()
}

fn described(text: &str, link: &Mention, mut fields: Value) -> Value {
    fields["line"] = lines::number(text, link.at).into();
    for (name, _) in [("isEmbed", link.is_embed), ("inProperties", link.is_property)].iter().filter(|(_, is)| *is) {
        fields[name] = true.into();
    }
    fields
}
