//! Windows. Its calls take whole paths, so the caller must have found that they pass through no link.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::{File, FileTimes};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::FileTimesExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::path::Path;
use std::ptr::null;

use crate::Folder;
use crate::held::patiently;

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

/// Reopens the file without sharing it for writing, which fails if another program has it open for writing.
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

/// Nothing is ever copied into place here, since every drive can rename without overwriting.
pub fn hold_off_others(_: &File) {}

/// The file that comes in takes over the creation time, the access list and the streams of the one that goes out. This
/// can fail with the old file moved aside, and the new one not yet in.
pub fn exchange<'a>(folder: &Folder, spare: &'a Path, path: &Path, aside: &'a Path) -> io::Result<Option<&'a Path>> {
    const REPLACEFILE_IGNORE_MERGE_ERRORS: u32 = 0x2;
    let [replaced, replacement, kept] = [path, spare, aside].map(|path| wide(folder, path));
    let flags = REPLACEFILE_IGNORE_MERGE_ERRORS;
    // SAFETY: the three paths end in zero, and outlive the call.
    let replace =
        || unsafe { ReplaceFileW(replaced.as_ptr(), replacement.as_ptr(), kept.as_ptr(), flags, null(), null()) };
    once_free(replace).map(|()| Some(aside))
}

pub fn rename_new(folder: &Folder, from: &Path, to: &Path) -> io::Result<bool> {
    let (from, to) = (wide(folder, from), wide(folder, to));
    // SAFETY: both paths end in zero, and outlive the call.
    once_free(|| unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) }).map(|()| true)
}

/// Copies the creation time, unless the drive keeps none, as on some network drives. [`exchange`] carries over all
/// other metadata, and on most drives this time too.
pub fn inherit(old: &File, new: &File) -> io::Result<()> {
    if let Ok(created) = old.metadata()?.created() {
        let _ = new.set_times(FileTimes::new().set_created(created));
    }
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

fn wide(folder: &Folder, path: &Path) -> Vec<u16> {
    let whole = path.iter().fold(folder.root.to_path_buf(), |whole, name| whole.join(name));
    whole.as_os_str().encode_wide().chain([0]).collect()
}
