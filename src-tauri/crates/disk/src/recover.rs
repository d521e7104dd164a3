//! Clearing away what a crash left of a replacement. A save that was caught in a spare is put back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use crate::Folder;
use crate::folder::{optional, parent};
use crate::held::version;
use crate::spare::{ASIDE, COPYING, NO_FILE, PARTIAL, Spare, file_key};

impl Folder {
    /// Call it only while none of these files is being replaced.
    pub fn recover<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
        let by_key: BTreeMap<_, _> = paths.into_iter().map(|path| ((parent(path), file_key(path)), path)).collect();
        for folder in by_key.keys().map(|(folder, _)| *folder).collect::<BTreeSet<_>>() {
            for name in self.spares_in(folder)? {
                if let Some(spare) = Spare::parse(&name)
                    && let Some(path) = by_key.get(&(folder, spare.file.to_owned()))
                {
                    self.recover_spare(&path.with_file_name(&name), &spare, path)?;
                }
            }
        }
        Ok(())
    }

    /// Recovers every file directly in this folder. A file whose name was too long to fit in its spare's name is
    /// restored under the hash of that name.
    pub(crate) fn recover_all(&self) -> io::Result<()> {
        let names = self.spares_in(Path::new("."))?;
        self.recover(names.iter().filter_map(|name| Some(Path::new(Spare::parse(name)?.file))))
    }

    /// Lists the spares in a folder. A spare that was being copied comes first, since what to do with the others
    /// depends on what the file then holds.
    fn spares_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = optional(self.dir.read_dir(folder))?.into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| Spare::parse(name).is_some()).collect();
        names.sort_by_key(|name| Spare::parse(name).is_some_and(|spare| !spare.unique.ends_with(COPYING)));
        Ok(names)
    }

    fn recover_spare(&self, at: &Path, spare: &Spare, path: &Path) -> io::Result<()> {
        if spare.new == PARTIAL {
            self.discard(at);
            return Ok(());
        }
        let (text, in_place) = (self.dir.read(at)?, self.read(path)?);
        if spare.unique.ends_with(COPYING) && in_place.as_ref().is_some_and(|start| text.starts_with(start)) {
            return self.dir.rename(at, &self.dir, path);
        }
        let (found, in_place) = (version(&text), in_place.as_deref().map(version));
        // If the file was moved aside, another program may have created a new one without seeing the old text. The old
        // text must then be kept.
        let is_superseded = match &in_place {
            Some(in_place) => in_place == spare.new || !spare.unique.ends_with(ASIDE),
            None => spare.new == NO_FILE,
        };
        if found == spare.new || in_place.as_ref() == Some(&found) || found == spare.old && is_superseded {
            self.discard(at);
            return Ok(());
        }
        self.put_back(at, path, spare.new)
    }
}
