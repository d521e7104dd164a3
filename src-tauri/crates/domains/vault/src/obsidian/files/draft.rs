//! Working a change out, file by file, without touching the disk.

use std::path::PathBuf;
use std::sync::Arc;

use salver_core::tool::{Author, Block, Contents, Diff, Plan, Preview, Rewrite, Target};
use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::splice::Splice;
use super::step::{Step, appended, is_taken};
use super::view::LARGEST_READ;
use super::{Change, Kind, VaultPath, View, version};
use crate::roots::facts_of;

/// Undoing an edit needs the text that it takes out and puts in, and more than this is not kept.
const LARGEST_KEPT: usize = 8 << 20;
/// A card shows at most this many blocks, so that it stays readable. The rest are only counted.
const MOST_BLOCKS: usize = 60;
const TRASH: &str = ".trash";

/// A change that is being planned. Its [`view`](Draft::view) shows the vault with the steps so far.
pub struct Draft {
    view: View,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    targets: Vec<Target>,
    leaves: Vec<(String, Contents)>,
    rewrites: Vec<Rewrite>,
    unkept: Option<VaultPath>,
    /// New and old paths, since the disk knows a moved file only by its old one.
    moves: Vec<(VaultPath, VaultPath)>,
}

impl Draft {
    pub fn new(view: View) -> Self {
        Self {
            view,
            steps: Vec::new(),
            blocks: Vec::new(),
            targets: Vec::new(),
            leaves: Vec::new(),
            rewrites: Vec::new(),
            unkept: None,
            moves: Vec::new(),
        }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Creates or replaces a file. `read` is what the caller worked from, so that an edit made since is not lost.
    pub fn write(&mut self, path: &VaultPath, read: Option<&[u8]>, new: &[u8]) -> Result<()> {
        self.ensure_editable(path)?;
        let before = read.map(version);
        self.target(path, Some(before.clone().unwrap_or_default()));
        if read == Some(new) {
            return Ok(());
        }
        let old = read.unwrap_or_default();
        let splice = Splice::between(old, new);
        let keep = splice.size() <= LARGEST_KEPT;
        self.unkept = self.unkept.take().or((!keep).then(|| path.clone()));
        let step = Step::Edit { path: path.clone(), before, after: version(new), splice, keep };
        let left = self.rewrite(path, read, new.into(), Author::Caller);
        self.push(step, difference(path, old, new), left);
        Ok(())
    }

    /// Puts `text` on a line of its own at whatever the file's end is when the change is applied.
    pub fn append(&mut self, path: &VaultPath, text: &str) -> Result<()> {
        self.ensure_editable(path)?;
        self.target(path, None);
        let read = self.view.text(path)?;
        let old = read.as_deref().unwrap_or_default();
        let new = appended(old, text).into_bytes();
        let seen = read.as_deref().map(|read| version(read.as_bytes()));
        let step = Step::Append { path: path.clone(), text: text.to_owned(), seen };
        let block = difference(path, old.as_bytes(), &new);
        let left = self.rewrite(path, read.as_deref().map(str::as_bytes), new.into(), Author::Caller);
        self.push(step, block, left);
        Ok(())
    }

    /// Creates a file from one outside the vault, whose content is `bytes`. Never overwrites.
    pub fn copy_in(&mut self, path: &VaultPath, source: PathBuf, bytes: &[u8]) -> Result<()> {
        self.ensure_editable(path)?;
        if self.view.kind(path)?.is_some() {
            return Err(taken(path));
        }
        self.target(path, Some(String::new()));
        let block = Block::Text { label: "New file".into(), value: format!("{path} ({} bytes)", bytes.len()) };
        let left = self.rewrite(path, None, bytes.into(), Author::Stranger);
        self.push(Step::Copy { path: path.clone(), source, after: version(bytes) }, block, left);
        Ok(())
    }

    pub(super) fn warn(&mut self, text: String) {
        self.blocks.push(Block::Warning { text });
    }

    /// Moves a file. It never overwrites another, and rewrites no link.
    pub fn move_file(&mut self, from: &VaultPath, to: &VaultPath) -> Result<()> {
        self.move_tidying(from, to, Vec::new())
    }

    /// Moves a file to Obsidian's `.trash` under a free name, which it returns.
    pub fn trash(&mut self, path: &VaultPath) -> Result<VaultPath> {
        let trash = self.view.locate(TRASH)?;
        let (stem, extension) = path.name().split_at(path.name().rfind('.').unwrap_or(path.name().len()));
        let mut free = self.view.locate(trash.join(path.name()).as_str())?;
        for number in 2.. {
            if self.view.kind(&free)?.is_none() {
                break;
            }
            free = self.view.locate(trash.join(&format!("{stem} {number}{extension}")).as_str())?;
        }
        self.move_file(path, &free).map(|()| free)
    }

    pub(super) fn move_tidying(&mut self, from: &VaultPath, to: &VaultPath, tidy: Vec<VaultPath>) -> Result<()> {
        self.view.ensure_writable(from)?;
        self.ensure_placeable(to)?;
        let entry = self.view.entry(from)?.ok_or_else(|| Error::not_found(format!("There is no file {from}.")))?;
        if entry.kind == Kind::Folder {
            return Err(Error::invalid(format!("{from}/ is a folder. Files are moved and deleted one at a time.")));
        }
        if is_taken(&self.view, from, to)? {
            return Err(taken(to));
        }
        let (contents, seen) = match entry.size > LARGEST_READ {
            true => (Arc::default(), format!("{} {:?}", entry.size, entry.modified)),
            false => self.view.read(from)?.map(|bytes| (bytes.clone(), version(&bytes))).unwrap_or_default(),
        };
        self.target(from, Some(seen));
        self.target(to, Some(String::new()));
        self.leave(from, None);
        self.moves.push((to.clone(), from.clone()));
        let moved = Rewrite::new(self.view.key(to), to.to_string(), contents.clone(), contents.clone());
        self.rewrites.push(Rewrite { moved_from: Some(self.view.key(from)), author: Author::Nobody, ..moved });
        self.rewrites.extend((to.stem() != from.stem()).then(|| Rewrite::remark(to.stem())));
        self.name_folders(to);
        let block = Block::Change { label: "Path".into(), from: from.to_string(), to: to.to_string() };
        self.push(Step::Move { from: from.clone(), to: to.clone(), tidy }, block, Some(contents));
        Ok(())
    }

    /// Deletes a file permanently. Only an undo does this, and only to a file that Salver created.
    pub(super) fn remove(&mut self, path: &VaultPath, read: &[u8], tidy: Vec<VaultPath>) -> Result<()> {
        self.view.ensure_writable(path)?;
        self.target(path, Some(version(read)));
        self.blocks.push(Block::Text { label: "Removes".into(), value: path.to_string() });
        self.push(Step::Remove { path: path.clone(), before: version(read), tidy }, difference(path, read, b""), None);
        Ok(())
    }

    /// `subject` is the file that the call is about. The result is its path and new version, and then `answer`.
    pub fn finish(mut self, title: &str, subject: &VaultPath, answer: Map<String, Value>) -> Plan<Change> {
        let mut preview = Preview::new(title, subject.as_str());
        let unshown = self.blocks.split_off(self.blocks.len().min(MOST_BLOCKS)).len();
        preview.blocks = self.blocks;
        if unshown > 0 {
            preview = preview.text("Also", format!("{unshown} more files change."));
        }
        let paths: Vec<_> = self.steps.iter().flat_map(Step::paths).cloned().collect();
        let change = Change {
            root: self.view.root().to_owned(),
            subject: subject.clone(),
            steps: self.steps,
            answer,
            overwrites: false,
            named: Vec::new(),
        };
        let mut plan =
            Plan { targets: self.targets, leaves: self.leaves, rewrites: self.rewrites, ..Plan::new(change, preview) };
        let is_trashed =
            |path: &VaultPath| path.names().next() == Some(TRASH) && self.moves.iter().any(|(to, _)| to == path);
        let mut paths: Vec<_> = paths.iter().filter(|path| !is_trashed(path)).collect();
        // A write that changes nothing is still about its file.
        paths.extend(paths.is_empty().then_some(subject));
        plan.facts = facts_of(self.view.root(), paths.iter().copied());
        let hidden = paths.iter().find(|path| path.is_hidden() && !plan.change.steps.is_empty());
        match (self.unkept, hidden) {
            (Some(path), _) => {
                plan.irreversible(format!("The change to {path} is too large to keep, so this cannot be undone."))
            }
            (_, Some(path)) => plan.ask(format!("{path} is a hidden file, which may be another program's settings.")),
            (None, None) => plan,
        }
    }

    fn ensure_editable(&self, path: &VaultPath) -> Result<()> {
        self.ensure_placeable(path)?;
        let on_disk = self.moves.iter().find(|(to, _)| to == path).map_or(path, |(_, from)| from);
        match self.view.disk.metadata(on_disk)? {
            Some(found) if found.is_dir() => Err(Error::invalid(format!("{path}/ is a folder. Name a file in it."))),
            // Renaming another file over it would succeed, and so get around the read-only flag.
            Some(found) if found.permissions().readonly() => Err(Error::conflict(format!("{path} is read-only."))),
            _ => Ok(()),
        }
    }

    fn ensure_placeable(&self, path: &VaultPath) -> Result<()> {
        self.view.ensure_writable(path)?;
        let mut folder = path.parent();
        while !folder.is_root() {
            if self.view.kind(&folder)? == Some(Kind::File) {
                return Err(Error::conflict(format!("{folder} is a file, so nothing can go inside it.")));
            }
            folder = folder.parent();
        }
        Ok(())
    }

    /// Only the first version given for a file is kept, since that is its version before the change.
    fn target(&mut self, path: &VaultPath, version: Option<String>) {
        let key = self.view.key(path);
        if self.targets.iter().all(|target| target.key != key) {
            self.targets
                .push(Target { optional_suffix: Some(".md".into()), ..Target::new(key, path.to_string(), version) });
        }
    }

    /// Returns what the file is left with. The edits that follow a move only mend its links.
    fn rewrite(&mut self, path: &VaultPath, old: Option<&[u8]>, new: Arc<[u8]>, author: Author) -> Contents {
        let author = if self.moves.is_empty() { author } else { Author::Nobody };
        let rewrite = Rewrite::new(self.view.key(path), path.to_string(), old.unwrap_or_default().into(), new.clone());
        self.rewrites.push(Rewrite { author, ..rewrite });
        self.rewrites.extend(old.is_none().then(|| Rewrite::remark(path.stem())));
        self.name_folders(path);
        Some(new)
    }

    /// Adds the names of the folders that would be created to the rewrites, since a name is stored text too.
    fn name_folders(&mut self, path: &VaultPath) {
        let folders = self.view.disk.missing_folders(path);
        self.rewrites.extend(folders.iter().map(|folder| Rewrite::remark(folder.name())));
    }

    fn push(&mut self, step: Step, block: Block, contents: Contents) {
        self.leave(step.path(), contents);
        self.blocks.push(block);
        self.steps.push(step);
    }

    fn leave(&mut self, path: &VaultPath, contents: Contents) {
        let key = self.view.key(path);
        self.view.overlay.set(key.clone(), contents.clone());
        self.leaves.push((key, contents));
    }
}

pub(super) fn difference(path: &VaultPath, old: &[u8], new: &[u8]) -> Block {
    match (str::from_utf8(old), str::from_utf8(new)) {
        (Ok(old), Ok(new)) => Block::Diff(Diff::between(path.as_str(), old, new)),
        _ => {
            let size = |bytes: &[u8]| format!("{} bytes", bytes.len());
            Block::Change { label: path.to_string(), from: size(old), to: size(new) }
        }
    }
}

fn taken(path: &VaultPath) -> Error {
    Error::conflict(format!("{path} already exists, and is never overwritten by this. Choose another name."))
}
