//! Planning the move of a file, or of a folder with all that is in it.

use std::sync::Arc;

use salver_core::text::clip;
use salver_core::tool::{Author, Block, Rewrite};
use salver_core::{Code, Error, Result};

use super::{Draft, TRASH, taken};
use crate::obsidian::files::step::{Step, is_taken};
use crate::obsidian::files::view::LARGEST_READ;
use crate::obsidian::files::{Entry, Kind, VaultPath, version};
use crate::planned;

/// Each file of a folder is checked, traced and shown to the owner's rules.
const MOST_ENTRIES: usize = 5000;
/// Hidden files that no program takes for its settings.
const LITTER: [&str; 3] = [".DS_Store", ".gitkeep", ".keep"];

impl Draft {
    /// Moves a file or a folder. It never overwrites another, and rewrites no link.
    pub fn move_file(&mut self, from: &VaultPath, to: &VaultPath) -> Result<()> {
        self.move_tidying(from, to, Vec::new())
    }

    /// Moves a file or a folder to Obsidian's `.trash` under a free name, which it returns.
    pub fn trash(&mut self, path: &VaultPath) -> Result<VaultPath> {
        let (trash, name) = (self.view.locate(TRASH)?, path.name());
        let is_file = self.view.kind(path)? == Some(Kind::File);
        let (stem, extension) = name.split_at(name.rfind('.').filter(|_| is_file).unwrap_or(name.len()));
        let mut free = self.view.locate(trash.join(name).as_str())?;
        for number in 2.. {
            if self.view.kind(&free)?.is_none() {
                break;
            }
            free = self.view.locate(trash.join(&format!("{stem} {number}{extension}")).as_str())?;
        }
        self.move_file(path, &free).map(|()| free)
    }

    pub(in crate::obsidian::files) fn move_tidying(
        &mut self,
        from: &VaultPath,
        to: &VaultPath,
        tidy: Vec<VaultPath>,
    ) -> Result<()> {
        self.view.ensure_writable(from)?;
        self.ensure_placeable(to)?;
        let entry = self.view.entry(from)?.ok_or_else(|| Error::not_found(format!("There is no file {from}.")))?;
        if is_taken(&self.view, from, to)? {
            return Err(taken(to));
        }
        self.name_folders(to);
        self.blocks.push(Block::Change { label: "Path".into(), from: from.to_string(), to: to.to_string() });
        let is_folder = entry.kind == Kind::Folder;
        if is_folder {
            self.carry_folder(from, to)?;
            self.rewrites.extend((to.name() != from.name()).then(|| Rewrite::remark(to.name())));
        } else {
            let contents = if entry.size > LARGEST_READ { None } else { self.view.read(from)? };
            self.carry_file(&entry, to, contents);
            self.rewrites.extend((to.stem() != from.stem()).then(|| Rewrite::remark(to.stem())));
        }
        self.leave_tidied(&tidy);
        self.steps.push(Step::Move { from: from.clone(), to: to.clone(), tidy, is_folder });
        Ok(())
    }

    /// Without `contents`, later plans see the file as empty.
    fn carry_file(&mut self, entry: &Entry, to: &VaultPath, contents: Option<Arc<[u8]>>) {
        let from = &entry.path;
        let seen = contents.as_deref().map_or_else(|| format!("{} {:?}", entry.size, entry.modified), version);
        let contents = contents.unwrap_or_default();
        self.target(from, Some(seen));
        self.target(to, Some(String::new()));
        self.leave(from, None);
        self.leave(to, Some(contents.clone()));
        self.moves.insert(to.clone(), from.clone());
        let moved = Rewrite::new(self.view.key(to), to.to_string(), contents.clone(), contents);
        self.rewrites.push(Rewrite { moved_from: Some(self.view.key(from)), author: Author::Nobody, ..moved });
    }

    /// The folder moves in one step. Its files are still planned one by one, so that the guard, the owner's rules and
    /// later plans see each of them.
    fn carry_folder(&mut self, from: &VaultPath, to: &VaultPath) -> Result<()> {
        if to.below(from).is_some() {
            return Err(Error::invalid(format!("{from}/ cannot be moved into itself.")));
        }
        [from, to].into_iter().try_for_each(|folder| self.view.ensure_writable_below(folder))?;
        let (mut room, mut shown) = (LARGEST_READ, Vec::new());
        let entries = self.all_below(from)?;
        self.target(from, None);
        self.target(to, Some(String::new()));
        self.leave_folder(from, to);
        for entry in &entries {
            let (path, rest) = (&entry.path, entry.path.below(from).unwrap_or_default());
            let place = to.join(rest);
            self.view.ensure_writable(&place)?;
            if entry.kind == Kind::Folder {
                self.leave_folder(path, &place);
                continue;
            }
            // A folder can hold more pictures and films than fit in memory.
            let is_text = path.is_note() || path.is_canvas();
            let fits = is_text || entry.size <= room;
            room -= if fits && !is_text { entry.size } else { 0 };
            self.carry_file(entry, &place, fits.then(|| self.view.read(path).ok().flatten()).flatten());
            if !LITTER.contains(&path.name()) && !path.name().starts_with("._") {
                self.carried.extend([path.clone(), place]);
                shown.push(rest);
            }
        }
        let label = format!("{} file{}", shown.len(), if shown.len() == 1 { "" } else { "s" });
        self.blocks.push(Block::Text { label, value: clip(&shown.join(", "), 1500) });
        Ok(())
    }

    fn leave_folder(&mut self, from: &VaultPath, to: &VaultPath) {
        self.leave_at(planned::folder_key(self.view.root(), from), None);
        self.leave_at(planned::folder_key(self.view.root(), to), Some(Arc::default()));
        self.moves.insert(to.clone(), from.clone());
    }

    /// Every file and folder, hidden ones too, in order. All of them may be changed.
    fn all_below(&self, top: &VaultPath) -> Result<Vec<Entry>> {
        let (mut found, mut folders) = (Vec::new(), vec![top.clone()]);
        while let Some(folder) = folders.pop() {
            let (entries, others) = self.view.list_all(&folder).inspect_err(|_| self.view.quote_name(&folder))?;
            if let Some(other) = others.first() {
                self.view.quote_name(other);
                return Err(Error::conflict(format!(
                    "{top}/ cannot be moved or deleted, because {other} is a symbolic link or a special file."
                )));
            }
            for entry in entries {
                self.view.ensure_writable(&entry.path).inspect_err(|_| self.view.quote_name(&entry.path))?;
                folders.extend((entry.kind == Kind::Folder).then(|| entry.path.clone()));
                found.push(entry);
            }
            if found.len() > MOST_ENTRIES {
                let message = format!("{top}/ holds more than {MOST_ENTRIES} files and folders.");
                return Err(Error::new(Code::TooLarge, message).advise("Take its subfolders one at a time."));
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }
}
