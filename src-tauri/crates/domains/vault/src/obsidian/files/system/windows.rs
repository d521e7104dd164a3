//! Windows. Its calls take whole paths, which `View::locate` has found to pass through no link.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr::null;

use crate::obsidian::files::VaultPath;
use crate::obsidian::files::disk::Disk;
use crate::obsidian::files::held::patiently;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn ReOpenFile(file: RawHandle, access: u32, share: u32, flags: u32) -> RawHandle;
    fn MoveFileExW(from: *const u16, to: *const u16, flags: u32) -> i32;
    fn ReplaceFileW(
        replaced: *const u16,
        replacement: *const u16,
        backup: *const u16,
        flags: u32,
        exclude: *const c_void,
        reserved: *const c_void,
    ) -> i32;
}

const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_UNABLE_TO_REMOVE_REPLACED: i32 = 1175;

/// A file cannot be opened without sharing it for writing while somebody writes to it.
pub fn has_writer(file: &File) -> Option<bool> {
    const GENERIC_READ: u32 = 0x8000_0000;
    const FILE_SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    // SAFETY: the handle is open for as long as `file` is.
    let handle = unsafe { ReOpenFile(file.as_raw_handle(), GENERIC_READ, FILE_SHARE_READ_AND_DELETE, 0) };
    if handle as isize == -1 {
        return (io::Error::last_os_error().raw_os_error() == Some(ERROR_SHARING_VIOLATION)).then_some(true);
    }
    // SAFETY: the handle is new, and nothing else closes it.
    drop(unsafe { OwnedHandle::from_raw_handle(handle) });
    Some(false)
}

/// The file that comes in takes over the creation time, the access list and the streams of the one that goes out.
pub fn exchange(disk: &Disk, spare: &VaultPath, path: &VaultPath) -> io::Result<bool> {
    const REPLACEFILE_IGNORE_MERGE_ERRORS: u32 = 0x2;
    // Named like the spare, so that it is found after a crash.
    let backup = spare.parent().join(&spare.name().replace(".tmp", "b.tmp"));
    let [replaced, replacement, kept] = [path, spare, &backup].map(|path| wide(disk, path));
    let flags = REPLACEFILE_IGNORE_MERGE_ERRORS;
    // SAFETY: the three paths end in zero, and outlive the call.
    let replace =
        || unsafe { ReplaceFileW(replaced.as_ptr(), replacement.as_ptr(), kept.as_ptr(), flags, null(), null()) };
    // It can fail with the old file moved out, and the new one not yet in.
    once_free(replace).inspect_err(|_| drop(rename_new(disk, &backup, path)))?;
    match rename_new(disk, &backup, spare) {
        Ok(()) => Ok(true),
        Err(cause) => disk.dir.rename(&backup, &disk.dir, path).and(Err(cause)),
    }
}

pub fn rename_new(disk: &Disk, from: &VaultPath, to: &VaultPath) -> io::Result<()> {
    let (from, to) = (wide(disk, from), wide(disk, to));
    // SAFETY: both paths end in zero, and outlive the call.
    once_free(|| unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) })
}

/// [`exchange`] carries all of it over.
pub fn inherit(_old: &File, _new: &File) -> io::Result<()> {
    Ok(())
}

/// Virus scanners and sync programs hold a file for a moment after each change. `call` returns zero when it fails.
fn once_free(call: impl Fn() -> i32) -> io::Result<()> {
    let attempt = || {
        if call() != 0 {
            return Ok(Some(()));
        }
        let cause = io::Error::last_os_error();
        let is_held = matches!(cause.raw_os_error(), Some(ERROR_SHARING_VIOLATION | ERROR_UNABLE_TO_REMOVE_REPLACED));
        if is_held { Ok(None) } else { Err(cause) }
    };
    patiently(attempt)?.ok_or_else(|| io::Error::from_raw_os_error(ERROR_SHARING_VIOLATION))
}

fn wide(disk: &Disk, path: &VaultPath) -> Vec<u16> {
    let whole = path.names().fold(disk.root.to_path_buf(), |folder, name| folder.join(name));
    whole.as_os_str().encode_wide().chain([0]).collect()
}
