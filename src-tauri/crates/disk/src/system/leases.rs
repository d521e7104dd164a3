//! Linux's leases, which tell whether others have a file open, and make them wait. Closing the file ends one.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;

use crate::held::patiently;

const F_SETSIG: libc::c_int = 10;
/// NFS, CIFS and SMB2 also refuse a lease whenever their server has granted none.
const REMOTE: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

/// A read lease is granted only on a file that nobody has open for writing. It is given back at once.
pub fn has_writer(file: &File) -> Option<bool> {
    if lease(file, libc::F_RDLCK)? { lease(file, libc::F_UNLCK).map(|_| false) } else { Some(true) }
}

/// A write lease is granted only on a file that nobody else has open, so this waits for those who do.
pub fn hold_off_others(file: &File) {
    let _ = patiently(|| Ok((lease(file, libc::F_WRLCK) != Some(false)).then_some(())));
}

/// Whether it was granted, or `None` where a refusal says nothing about other programs.
#[allow(unsafe_code)]
fn lease(file: &File, kind: libc::c_int) -> Option<bool> {
    let control = |command: libc::c_int, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and these commands take a number and touch no memory.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // Opening a leased file sends a signal to the lease's holder. The default, SIGIO, would end Salver, whereas SIGURG
    // is ignored.
    control(F_SETSIG, libc::SIGURG).ok()?;
    match control(libc::F_SETLEASE, kind) {
        Ok(()) => Some(true),
        Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
            (!REMOTE.contains(&(rustix::fs::fstatfs(file).ok()?.f_type as u32))).then_some(false)
        }
        Err(_) => None,
    }
}
