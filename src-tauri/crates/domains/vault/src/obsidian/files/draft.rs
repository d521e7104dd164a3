//! Working a change out, file by file, without touching the disk.

mod moves;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use salver_core::tool::{Author, Block, Contents, Diff, Plan, Preview, Rewrite, Target};
use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::splice::Splice;
use super::step::{Step, appended};
use super::{Change, Kind, VaultPath, View, version};
use crate::obsidian::note::template::Filled;
use crate::planned;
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
    targeted: HashSet<VaultPath>,
    leaves: Vec<(String, Contents)>,
    rewrites: Vec<Rewrite>,
    unkept: Option<VaultPath>,
    /// New and old paths, since the disk knows a moved file only by its old one.
    moves: HashMap<VaultPath, VaultPath>,
    /// The old and new paths of what moves along with its folder.
    carried: Vec<VaultPath>,
    template: Option<Filled>,
}

impl Draft {
    pub fn new(view: View) -> Self {
        Self {
            view,
            steps: Vec::new(),
            blocks: Vec::new(),
            targets: Vec::new(),
            targeted: HashSet::new(),
            leaves: Vec::new(),
            rewrites: Vec::new(),
            unkept: None,
            moves: HashMap::new(),
            carried: Vec::new(),
            template: None,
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

    /// As [`Draft::write`], for an edit after which each line means what it did. `in_step` is `new` with any lines that
    /// it drops, since marks of outside text pass from each old line to the new one of the same number.
    pub fn reword(&mut self, path: &VaultPath, old: &str, new: &str, in_step: &str) -> Result<()> {
        let first = self.rewrites.len();
        self.write(path, Some(old.as_bytes()), new.as_bytes())?;
        if let Some(rewrite) = self.rewrites.get_mut(first) {
            rewrite.author = Author::Nobody;
            if new.lines().count() != old.lines().count() {
                rewrite.after = in_step.as_bytes().into();
            }
        }
        Ok(())
    }

    /// Records words that the caller chose, and that no write of its own holds.
    pub fn remark(&mut self, words: &str) {
        self.rewrites.push(Rewrite::remark(words));
    }

    /// Creates a note from a template. The card shows `shown`, which lacks the time of day, so that the note can be
    /// written later and still be the change that was shown.
    pub fn create_from(&mut self, path: &VaultPath, new: &str, shown: &str, template: Filled) -> Result<()> {
        self.write(path, None, new.as_bytes())?;
        self.blocks.pop();
        self.blocks.push(difference(path, b"", shown.as_bytes()));
        self.template = Some(template);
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

    /// Deletes a file permanently. Only an undo does this, and only to a file that Salver created.
    pub(super) fn remove(&mut self, path: &VaultPath, read: &[u8], tidy: Vec<VaultPath>) -> Result<()> {
        self.view.ensure_writable(path)?;
        self.target(path, Some(version(read)));
        self.blocks.push(Block::Text { label: "Removes".into(), value: path.to_string() });
        let step = Step::Remove { path: path.clone(), before: version(read), tidy: tidy.clone() };
        self.push(step, difference(path, read, b""), None);
        self.leave_tidied(&tidy);
        Ok(())
    }

    /// Later plans must see that an emptied folder is gone, since one of them may put another in its place.
    fn leave_tidied(&mut self, folders: &[VaultPath]) {
        for folder in folders {
            if self.view.list_all(folder).is_ok_and(|(entries, others)| entries.is_empty() && others.is_empty()) {
                self.leave_at(planned::folder_key(self.view.root(), folder), None);
            }
        }
    }

    /// `subject` is the file that the call is about. The result is its path and new version, and then `answer`.
    pub fn finish(mut self, title: &str, subject: &VaultPath, answer: Map<String, Value>) -> Plan<Change> {
        let mut preview = Preview::new(title, subject.as_str());
        let unshown = self.blocks.split_off(self.blocks.len().min(MOST_BLOCKS)).len();
        preview.blocks = self.blocks;
        if unshown > 0 {
            preview = preview.text("Also", format!("{unshown} more files change."));
        }
        // Where a deleted file goes is Salver's own choice, so no rule is asked about it.
        let is_trashed = |path: &VaultPath| path.names().next() == Some(TRASH) && self.moves.contains_key(path);
        let paths = self.steps.iter().flat_map(Step::paths).filter(|path| !is_trashed(path));
        // Rules know a folder by its closing slash.
        let is_folder = |path: &VaultPath| self.view.planned_folder(path).is_some();
        let mut paths: Vec<_> = paths.map(|path| if is_folder(path) { path.join("") } else { path.clone() }).collect();
        paths.extend(self.carried.iter().filter(|path| !is_trashed(path)).cloned());
        // A write that changes nothing is still about its file.
        paths.extend(paths.is_empty().then(|| subject.clone()));
        let change = Change {
            root: self.view.root().to_owned(),
            subject: subject.clone(),
            about: None,
            steps: self.steps,
            answer,
            overwrites: false,
            named: Vec::new(),
            template: self.template,
        };
        let mut plan =
            Plan { targets: self.targets, leaves: self.leaves, rewrites: self.rewrites, ..Plan::new(change, preview) };
        plan.facts = facts_of(self.view.root(), &paths);
        let hidden = paths.iter().find(|path| path.is_hidden() && !plan.change.steps.is_empty());
        match (self.unkept, hidden) {
            (Some(path), _) => {
                plan.irreversible(format!("The change to {path} is too large to keep, so this cannot be undone."))
            }
            (_, Some(path)) => plan.ask(format!("{path} is a hidden file, which may be another program's settings.")),
            (None, None) => plan,
        }
    }

    /// As [`Draft::finish`], for a change that is about no one file.
    pub fn finish_about(self, title: &str, about: String, answer: Map<String, Value>) -> Plan<Change> {
        let mut plan = self.finish(title, &VaultPath::default(), answer);
        plan.preview.subject.clone_from(&about);
        plan.change.about = Some(about);
        plan
    }

    fn ensure_editable(&self, path: &VaultPath) -> Result<()> {
        self.ensure_placeable(path)?;
        let on_disk = self.moves.get(path).unwrap_or(path);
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
        if self.targeted.insert(path.clone()) {
            let key = self.view.key(path);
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
        if !self.moves.contains_key(path) {
            self.name_folders(path);
        }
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
        self.leave_at(self.view.key(path), contents);
    }

    fn leave_at(&mut self, key: String, contents: Contents) {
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
