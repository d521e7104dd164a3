//! Linux and macOS.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{RenameFlags, XattrFlags};
use rustix::io::Errno;

#[cfg(target_os = "linux")]
pub use super::leases::{has_writer, hold_off_others};
use crate::Folder;
use crate::folder::parent;

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> Option<bool> {
    None
}

#[cfg(not(target_os = "linux"))]
pub fn hold_off_others(_: &File) {}

pub fn exchange<'a>(folder: &Folder, spare: &'a Path, path: &Path, _aside: &'a Path) -> io::Result<Option<&'a Path>> {
    Ok(rename_with(folder, spare, path, RenameFlags::EXCHANGE)?.then_some(spare))
}

pub fn rename_new(folder: &Folder, from: &Path, to: &Path) -> io::Result<bool> {
    rename_with(folder, from, to, RenameFlags::NOREPLACE)
}

/// False when the file system lacks this kind of rename.
fn rename_with(folder: &Folder, from: &Path, to: &Path, flags: RenameFlags) -> io::Result<bool> {
    let (source, target) = (folder.dir.open_dir(parent(from))?, folder.dir.open_dir(parent(to))?);
    let [from, to] = [from, to].map(|path| path.file_name().unwrap_or_default());
    match rustix::fs::renameat_with(&source, from, &target, to, flags) {
        Ok(()) => Ok(true),
        Err(cause) if [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&cause) => Ok(false),
        Err(cause) => Err(cause.into()),
    }
}

/// Copies the owner, the extended attributes (which include Linux's access lists), the mode and macOS's creation time
/// to the new file.
pub fn inherit(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    // Only root may change a file's owner, but a member of the file's group may still set that group.
    let _ =
        fchown(new, Some(metadata.uid()), Some(metadata.gid())).or_else(|_| fchown(new, None, Some(metadata.gid())));
    let mut names = vec![0_u8; rustix::fs::flistxattr_query(old).unwrap_or(0)];
    let length = if names.is_empty() { 0 } else { rustix::fs::flistxattr(old, &mut names[..])? };
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        match copy_attribute(old, new, name) {
            Err(cause) if [Errno::NOSPC, Errno::DQUOT, Errno::IO].contains(&cause) => return Err(cause.into()),
            // The system keeps some attributes for itself to set.
            _ => {}
        }
    }
    #[cfg(target_os = "macos")]
    if let Ok(created) = metadata.created() {
        use std::os::macos::fs::FileTimesExt;
        // Some network drives keep no such time.
        let _ = new.set_times(std::fs::FileTimes::new().set_created(created));
    }
    new.set_permissions(metadata.permissions())
}

fn copy_attribute(old: &File, new: &File, name: &[u8]) -> rustix::io::Result<()> {
    let mut value = vec![0_u8; rustix::fs::fgetxattr_query(old, name)?];
    let length = rustix::fs::fgetxattr(old, name, &mut value[..])?;
    value.truncate(length);
    rustix::fs::fsetxattr(new, name, &value, XattrFlags::empty())
}
