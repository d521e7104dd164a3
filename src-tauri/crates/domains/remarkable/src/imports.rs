//! Documents that the owner has imported. They are records, not a cache: nothing else holds them.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use salver_core::clock::{Millis, local_instant};
use salver_core::events::Event;
use salver_core::{Error, Result, files};

use super::Remarkable;
use super::library::archive::{self, Unpacked};
use super::library::{self, IMPORT_MARK, Shelf, Summary};

pub const LARGEST_IMPORT_BYTES: usize = 512 << 20;

/// Held while a document's folder is swapped.
static TURN: Mutex<()> = Mutex::new(());

impl Remarkable {
    /// A document that was imported before is replaced, unless that would put an older version in its place.
    pub async fn import(&self, file_name: String, bytes: Vec<u8>) -> Result<Summary> {
        let name = file_name.clone();
        let unpack = move |folder: &Path| {
            let file = folder.with_extension("archive");
            fs::write(&file, bytes).map_err(Error::io("write", &file))?;
            archive::unpack(&name, &file, folder)
        };
        self.import_with(file_name, unpack).await
    }

    pub(super) async fn import_with(
        &self,
        file_name: String,
        unpack: impl FnOnce(&Path) -> Result<Unpacked> + Send + 'static,
    ) -> Result<Summary> {
        let (imports, now) = (self.imports_folder(), self.services.clock.millis());
        let summary = files::blocking(move || {
            files::private_dir(&imports)?;
            // Hidden, so that the library passes over it.
            let scratch = tempfile::tempdir_in(&imports).map_err(Error::io("write in", &imports))?;
            let unpacked = unpack(&scratch.path().join("new"))?;
            let summary = finish(&unpacked, &file_name, now)?;
            let (_turn, place) = (TURN.lock(), imports.join(&summary.id));
            if let Ok(old) = Shelf::at(&place).open(&summary.id)
                && old.summary.modified_at > summary.modified_at
            {
                let age = match summary.modified_at {
                    0 => "has no date, and the version in the library may be".to_owned(),
                    at => format!("is of {}, and the version in the library is", local_instant(at)),
                };
                return Err(Error::conflict(format!(
                    "{file_name} {age} newer, of {}. Remove that one first.",
                    local_instant(old.summary.modified_at)
                )));
            }
            swap(&unpacked.root, &place, &scratch.path().join("old")).map_err(Error::io("write", &place))?;
            Ok(summary)
        });
        let summary = summary.await?;
        self.imports_changed().await?;
        Ok(summary)
    }

    /// Its exports stay.
    pub async fn remove_import(&self, id: String) -> Result<()> {
        let imports = self.imports_folder();
        files::blocking(move || {
            let _turn = TURN.lock();
            if !library::imported_ids(&imports).contains(&id) {
                return Err(Error::not_found("That document is not an imported one, or is already removed."));
            }
            fs::remove_dir_all(imports.join(&id)).map_err(Error::io("delete", &imports.join(&id)))
        })
        .await?;
        self.imports_changed().await
    }

    async fn imports_changed(&self) -> Result<()> {
        let imports = self.imports_folder();
        let has_any = files::blocking(move || Ok(!library::imported_ids(&imports).is_empty())).await?;
        if self.has_imports.swap(has_any, Ordering::Relaxed) != has_any {
            self.services.events.emit(Event::Catalog);
        }
        self.announce();
        Ok(())
    }
}

/// Marks it as imported, checks that it opens, and puts it safely on disk.
fn finish(Unpacked { root, id, files: unpacked }: &Unpacked, file_name: &str, now: Millis) -> Result<Summary> {
    let metadata = root.join(format!("{id}.metadata"));
    // Old archives have none. They get no time either, so they never pass for the later version.
    if !metadata.exists() {
        let name = Path::new(file_name).file_stem().unwrap_or_default().display().to_string();
        let json = serde_json::json!({"visibleName": name, "type": "DocumentType"});
        files::write_atomic(&metadata, json.to_string().as_bytes())?;
    }
    files::write_atomic(&root.join(IMPORT_MARK), now.to_string().as_bytes())?;
    let document =
        Shelf::at(root).open(id).map_err(|error| Error::invalid(format!("{file_name}: {}", error.message)))?;
    for path in unpacked {
        fs::File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.sync_all())
            .map_err(Error::io("write", path))?;
    }
    Ok(document.summary)
}

fn swap(new: &Path, place: &Path, aside: &Path) -> std::io::Result<()> {
    if place.exists() {
        fs::rename(place, aside)?;
    }
    fs::rename(new, place).inspect_err(|_| drop(fs::rename(aside, place)))
}
