//! A path to `salver` that an app can keep: it outlives a rebuild, a `cargo clean` and a restart.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Code, Error, Result, files};

/// Cargo leaves one of these in its target folder, or in a profile's folder inside it.
const BUILD_MARKERS: [&str; 3] = ["CACHEDIR.TAG", ".cargo-lock", ".rustc_info.json"];
/// A program in one of these folders may soon be gone. They include those of a mounted AppImage or disk image, and of
/// an app that macOS has translocated.
const TEMPORARY_FOLDERS: [&str; 6] = ["/tmp", "/var/tmp", "/run", "/private/tmp", "/private/var/folders", "/Volumes"];

pub struct Program {
    /// The `salver` program beside the running executable, which may be the desktop app.
    pub source: PathBuf,
    copy: PathBuf,
}

impl Program {
    pub fn locate(home: &Home) -> Result<Self> {
        let name = format!("salver{EXE_SUFFIX}");
        Ok(Self { source: std::env::current_exe()?.with_file_name(&name), copy: home.programs().join(name) })
    }

    /// The path to write into an app's entry. The file may not exist until [`Self::install`].
    pub fn lasting_path(&self) -> &Path {
        let is_temporary = TEMPORARY_FOLDERS.iter().any(|folder| self.source.starts_with(folder))
            || self.source.starts_with(std::env::temp_dir())
            || self.source.ancestors().any(|folder| BUILD_MARKERS.iter().any(|marker| folder.join(marker).exists()));
        if is_temporary { &self.copy } else { &self.source }
    }

    pub fn install(&self) -> Result<&Path> {
        let path = self.lasting_path();
        let stamp =
            |path: &Path| fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok(), owner_only(&file)));
        match (stamp(&self.source), stamp(path)) {
            (None, None) => {
                let message = format!("{} is missing. Build or install Salver again.", self.source.display());
                return Err(Error::new(Code::NotSetUp, message));
            }
            (source @ Some(_), installed) if source != installed => self.replace_copy()?,
            _ => {}
        }
        Ok(path)
    }

    /// Brings a copy, if there is one, up to a newer build.
    pub fn refresh(&self) -> Result<()> {
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        match (modified(&self.source), modified(&self.copy)) {
            (Some(source), Some(copy)) if source > copy => self.replace_copy(),
            _ => Ok(()),
        }
    }

    /// The copy is replaced by a rename, so that an app launches either the old program or the new, and a running one
    /// is not disturbed.
    fn replace_copy(&self) -> Result<()> {
        files::private_dir(self.copy.parent().unwrap_or(&self.copy))?;
        let partial = self.copy.with_extension("new");
        let replace = || {
            let mut source = fs::File::open(&self.source)?;
            let (built, mut file) = (source.metadata()?, fs::File::create(&partial)?);
            std::io::copy(&mut source, &mut file)?;
            file.set_modified(built.modified()?)?;
            file.set_permissions(owner_only(&built))?;
            file.sync_all()?;
            drop(file);
            // Windows lets a running program be renamed, but not replaced.
            if cfg!(windows) && self.copy.exists() {
                fs::rename(&self.copy, self.copy.with_extension("old"))?;
            }
            fs::rename(&partial, &self.copy)
        };
        replace().inspect_err(|_| drop(fs::remove_file(&partial))).map_err(Error::io("write", &self.copy))
    }
}

fn owner_only(file: &fs::Metadata) -> fs::Permissions {
    #[cfg(unix)]
    return std::os::unix::fs::PermissionsExt::from_mode(std::os::unix::fs::MetadataExt::mode(file) & 0o700);
    #[cfg(not(unix))]
    file.permissions()
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_in_a_passing_place_is_copied() {
        let cases = [
            ("/usr/bin/salver", false),
            ("/Applications/Salver.app/Contents/MacOS/salver", false),
            ("/tmpfiles/salver", false),
            ("/tmp/.mount_Salver1/usr/bin/salver", true),
            ("/private/var/folders/x/AppTranslocation/Salver.app/Contents/MacOS/salver", true),
        ];
        for (source, copied) in cases {
            let program = Program { source: source.into(), copy: "/home/bin/salver".into() };
            assert_eq!(program.lasting_path() == program.copy, copied, "{source}");
        }
    }
}
