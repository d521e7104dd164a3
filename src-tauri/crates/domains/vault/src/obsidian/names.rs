//! From the path that a caller typed to the file that it means.

use salver_core::{Error, Result, suggest};

use super::files::{Kind, VaultPath, View, fold};

/// Obsidian cannot link to a name that holds one of these.
const UNLINKABLE: [&str; 7] = ["#", "|", "^", ":", "%%", "[[", "]]"];
const DOMAIN_ENDINGS: [&str; 10] = ["com", "net", "io", "co", "dev", "app", "de", "uk", "cn", "eu"];
const LONGEST_EXTENSION: usize = 10;
/// The endings that make a new file something other than a note.
const FORMATS: &str = "md canvas base txt text markdown mdx csv tsv json jsonl yaml yml toml ini xml html htm xhtml css \
                       svg ics vcf eml bib tex log rtf pdf png jpg jpeg gif webp avif bmp heic mp3 m4a wav ogg flac mp4 \
                       mov mkv webm docx xlsx pptx epub zip excalidraw drawio";
/// Products have these too: `Node.js` is a note, and `helper.js` a script.
const SOURCE_CODE: &str = "js jsx mjs cjs ts tsx py rb rs go sh ps1 bat sql lua";
/// Windows takes these for devices, whatever extension follows.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];
const LONGEST_NAME: usize = 255;

/// Resolves a typed path, whether or not something is there. `.md` may be left off.
pub fn locate(view: &View, typed: &str) -> Result<VaultPath> {
    let path = view.locate(typed)?;
    if view.kind(&path)?.is_some() {
        return Ok(path);
    }
    let note = view.locate(&format!("{path}.md"))?;
    Ok(if view.kind(&note)?.is_some() || !is_other_file(&path) { note } else { path })
}

/// Whether a new name means a file just as it is typed, rather than a note whose `.md` is left off.
fn is_other_file(path: &VaultPath) -> bool {
    let ending = path.name().rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
    let is_among = |list: &str| list.split(' ').any(|known| Some(known) == ending.as_deref());
    path.is_hidden() && has_extension(path.name())
        || is_among(FORMATS)
        || is_among(SOURCE_CODE) && !path.name().starts_with(char::is_uppercase)
}

pub fn existing(view: &View, typed: &str) -> Result<VaultPath> {
    let path = locate(view, typed)?;
    if view.kind(&path)?.is_some() { Ok(path) } else { Err(missing(view, &path)) }
}

pub fn existing_text(view: &View, typed: &str) -> Result<(VaultPath, String)> {
    let path = locate(view, typed)?;
    let text = view.text(&path)?.ok_or_else(|| missing(view, &path))?;
    Ok((path, text))
}

/// Resolves the path of a file or a folder that is about to be moved or deleted.
pub fn movable(view: &View, typed: &str) -> Result<VaultPath> {
    if view.locate_unlinked(typed)?.is_root() {
        return Err(Error::invalid("The vault itself cannot be moved or deleted. Name a file or a folder in it."));
    }
    if ends_in_slash(typed) {
        return folder(view, Some(typed));
    }
    let path = existing(view, typed)?;
    if view.kind(&path)? == Some(Kind::Folder)
        && let Ok(note) = view.locate(&format!("{path}.md"))
        && view.kind(&note)?.is_some()
    {
        return Err(Error::invalid(format!(
            "{path} could be the note {note} or the folder {path}/. Give one of them."
        )));
    }
    if view.kind(&view.locate(typed)?)?.is_some() {
        Ok(path)
    } else {
        view.locate_unlinked(&format!("{}.md", typed.trim()))
    }
}

/// Resolves the path of a file that is to be written, and may not exist yet.
pub fn writable(view: &View, typed: &str) -> Result<VaultPath> {
    let path = locate(view, typed)?;
    view.ensure_writable(&view.locate(typed)?)?;
    if ends_in_slash(typed) {
        return Err(Error::invalid(format!("{typed} is a folder. Name a file in it: folders are created as needed.")));
    }
    ensure_linkable(view, &path).map(|()| path)
}

pub fn ends_in_slash(typed: &str) -> bool {
    typed.trim_end().ends_with(['/', '\\'])
}

/// Resolves a folder's path. No path means the whole vault.
pub fn folder(view: &View, typed: Option<&str>) -> Result<VaultPath> {
    let path = view.locate(typed.unwrap_or_default())?;
    match view.kind(&path)? {
        Some(Kind::Folder) => Ok(path),
        Some(Kind::File) => Err(Error::invalid(format!("{path} is a file, not a folder."))),
        None => {
            let mut folders: Vec<_> = view.walk(&VaultPath::default())?.iter().map(|file| file.path.parent()).collect();
            folders.sort();
            folders.dedup();
            let near = suggest::nearest(path.as_str(), folders.iter().map(VaultPath::as_str), 2);
            near.iter().for_each(|folder| view.quotes.path(folder));
            let hint = suggest::hint(path.as_str(), near);
            Err(Error::not_found(format!("There is no folder {path}.{hint}")))
        }
    }
}

/// Refuses a name that Obsidian cannot link to, or that Windows cannot hold, since Obsidian Sync then leaves the file
/// out there. Only the parts of the path that do not exist yet are checked.
pub fn ensure_linkable(view: &View, path: &VaultPath) -> Result<()> {
    let mut new = path.clone();
    while !new.is_root() && view.kind(&new)?.is_none() {
        // Written in a link, a bracket at either end would join the link's own.
        let linked = format!("[{}]", if new.is_note() { new.stem() } else { new.name() });
        if let Some(mark) = UNLINKABLE.iter().find(|mark| linked.contains(**mark)) {
            let mark = mark.replace("[[", "[").replace("]]", "]");
            let name = new.name();
            return Err(Error::invalid(format!(
                "Obsidian cannot link to \"{name}\", because of its {mark}. Leave that out."
            )));
        }
        if let Some(reason) = unportable(new.name()) {
            let name = new.name();
            return Err(Error::invalid(format!(
                "Windows and Obsidian Sync cannot carry the name \"{name}\": {reason}."
            )));
        }
        new = new.parent();
    }
    Ok(())
}

fn unportable(name: &str) -> Option<String> {
    let first = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let port = first.strip_prefix("com").or(first.strip_prefix("lpt"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number));
    if let Some(mark) = name.chars().find(|c| "?*\"<>".contains(*c)) {
        Some(format!("leave out its {mark}"))
    } else if name.ends_with(['.', ' ']) {
        Some("leave out the dot or space at its end".into())
    } else if is_port || DEVICES.contains(&first.as_str()) {
        Some(format!("{} is a device there, so add a word to it", first.to_uppercase()))
    } else {
        (name.len() > LONGEST_NAME).then(|| format!("it is longer than {LONGEST_NAME} bytes"))
    }
}

/// The ending of `Dr. Who`, `v1.2`, `Call w.Ann` or `Amazon.com` does not count as an extension.
pub fn has_extension(name: &str) -> bool {
    name.starts_with('.')
        || name.rsplit_once('.').is_some_and(|(_, end)| {
            end.len() <= LONGEST_EXTENSION
                && !DOMAIN_ENDINGS.contains(&end)
                && (end == end.to_lowercase() || end == end.to_uppercase())
                && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && end.bytes().any(|byte| byte.is_ascii_alphabetic())
        })
}

pub fn missing(view: &View, path: &VaultPath) -> Error {
    let files = view.walk(&VaultPath::default()).unwrap_or_default();
    let names = suggest::nearest(&fold(path.stem()), files.iter().map(|file| file.path.stem()), 3);
    let named = |name: &str| files.iter().map(|file| &file.path).filter(|path| path.stem() == name).collect::<Vec<_>>();
    let mut near: Vec<&str> = Vec::new();
    for file in names.into_iter().flat_map(named) {
        near.extend((!near.contains(&file.as_str())).then_some(file.as_str()));
    }
    near.truncate(3);
    near.iter().for_each(|file| view.quotes.path(file));
    if near.is_empty() {
        return Error::not_found(format!("There is no file {path}."))
            .advise("Obsidian_searchNotes finds notes by name or text.");
    }
    Error::not_found(format!("There is no file {path}. Did you mean {}?", near.join(" or ")))
}
