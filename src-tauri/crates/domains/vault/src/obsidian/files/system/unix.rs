//! Linux and macOS.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, fchown};

use rustix::fs::{RenameFlags, XattrFlags};
use rustix::io::Errno;

use crate::obsidian::files::VaultPath;
use crate::obsidian::files::disk::Disk;

/// Linux grants a read lease only on a file that nobody has open for writing. It is given back at once.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn has_writer(file: &File) -> Option<bool> {
    use std::os::fd::AsRawFd;
    const F_SETSIG: libc::c_int = 10;
    /// NFS, CIFS and SMB2 also refuse a lease whenever their server has granted none.
    const REMOTE: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
    let control = |command: libc::c_int, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and these commands take a number and touch no memory.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // A writer that arrives during the lease raises a signal. The usual one would end Salver, and this one is ignored.
    control(F_SETSIG, libc::SIGURG).ok()?;
    match control(libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK).ok().map(|()| false),
        Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
            (!REMOTE.contains(&(rustix::fs::fstatfs(file).ok()?.f_type as u32))).then_some(true)
        }
        Err(_) => None,
    }
}

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> Option<bool> {
    None
}

pub fn exchange(disk: &Disk, spare: &VaultPath, path: &VaultPath) -> io::Result<bool> {
    rename_with(disk, spare, path, RenameFlags::EXCHANGE)
}

pub fn rename_new(disk: &Disk, from: &VaultPath, to: &VaultPath) -> io::Result<()> {
    if rename_with(disk, from, to, RenameFlags::NOREPLACE)? {
        return Ok(());
    }
    // A link never overwrites either. A crash would leave both names, which is tidied only for a temporary file.
    if from.name().ends_with(".tmp") && disk.dir.hard_link(from, &disk.dir, to).is_ok() {
        return disk.dir.remove_file(from);
    }
    match disk.dir.symlink_metadata(to) {
        Ok(_) => Err(ErrorKind::AlreadyExists.into()),
        Err(_) => disk.dir.rename(from, &disk.dir, to),
    }
}

/// False when the file system lacks this kind of rename.
fn rename_with(disk: &Disk, from: &VaultPath, to: &VaultPath, flags: RenameFlags) -> io::Result<bool> {
    let (source, target) = (disk.dir.open_dir(from.parent())?, disk.dir.open_dir(to.parent())?);
    match rustix::fs::renameat_with(&source, from.name(), &target, to.name(), flags) {
        Ok(()) => Ok(true),
        Err(cause) if [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&cause) => Ok(false),
        Err(cause) => Err(cause.into()),
    }
}

/// The owner, the extended attributes (Linux's access lists among them), the mode and macOS's creation time.
pub fn inherit(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    // Only root may give a file away, but a member of its group may keep that.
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
