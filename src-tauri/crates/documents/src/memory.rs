//! A reader's cap on memory. It is counted in the allocator, because macOS enforces no limit of its own.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

/// The exit code of a reader that has passed its cap.
pub const EXIT_OVER_CAP: c_int = 77;
/// The cap of a process that is not a reader. Such a process counts nothing.
const NONE: isize = 0;

static CAP: AtomicIsize = AtomicIsize::new(NONE);
/// Signed, since what was allocated before the counting began may be freed after it.
static HELD: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Capped = Capped;

struct Capped;

unsafe extern "C" {
    /// Unlike `exit`, it runs nothing that could allocate.
    pub safe fn _exit(code: c_int) -> !;
}

/// From here on the process ends when it holds this much more than it does now.
pub fn allow(bytes: usize) {
    CAP.store(HELD.load(Relaxed).saturating_add_unsigned(bytes).max(1), Relaxed);
}

pub fn held() -> usize {
    HELD.load(Relaxed).try_into().unwrap_or(0)
}

/// It ends the process, because a parser that is told of a failed allocation may go on with part of the file.
#[inline(always)]
fn counted(growth: isize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let cap = CAP.load(Relaxed);
    if cap == NONE {
        return allocate();
    }
    if HELD.fetch_add(growth, Relaxed).saturating_add(growth) > cap {
        _exit(EXIT_OVER_CAP);
    }
    let block = allocate();
    if block.is_null() { _exit(EXIT_OVER_CAP) } else { block }
}

// SAFETY: every call is passed on to `System` unchanged. No layout's size is above `isize::MAX`.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(layout.size() as isize, || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(layout.size() as isize, || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        counted(size as isize - layout.size() as isize, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if CAP.load(Relaxed) != NONE {
            HELD.fetch_sub(layout.size() as isize, Relaxed);
        }
        unsafe { System.dealloc(block, layout) }
    }
}
