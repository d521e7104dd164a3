use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::spare::{self, ASIDE, COPYING, PARTIAL};
use crate::{Folder, Held, Text, version};

const NOTE: &str = "n.md";

struct Scratch {
    folder: Folder,
    note: PathBuf,
    directory: tempfile::TempDir,
}

impl Scratch {
    fn with_note(text: Option<&str>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let note = directory.path().join(NOTE);
        if let Some(text) = text {
            fs::write(&note, text).unwrap();
        }
        Self { folder: Folder::open(directory.path()).unwrap(), note, directory }
    }

    fn hold(&self) -> Held {
        self.folder.hold(Path::new(NOTE)).unwrap().unwrap()
    }

    /// A spare of the replacement of "old" by "new".
    fn spare(&self, mark: &str, text: &str) -> PathBuf {
        let spare = spare::marked(&spare::new(Path::new(NOTE), &version(b"old"), &version(b"new")).unwrap(), mark);
        self.folder.dir.write(&spare, text).unwrap();
        spare
    }

    fn files(&self) -> String {
        let entries = self.directory.path().read_dir().unwrap().flatten();
        let read = |entry: fs::DirEntry| {
            Some(format!("{}={}", entry.file_name().display(), fs::read_to_string(entry.path()).ok()?))
        };
        entries.filter_map(read).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
    }
}

#[test]
fn only_the_expected_text_is_replaced() {
    let scratch = Scratch::with_note(None);
    let replace = |old: Option<&str>, new: Option<&str>| {
        (crate::replace(&scratch.note, old.map(str::as_bytes), new.map(str::as_bytes)).unwrap(), scratch.files())
    };
    assert_eq!(replace(Some("old"), Some("new")), (false, String::new()));
    assert_eq!(replace(None, Some("old")), (true, "n.md=old".into()));
    assert_eq!(replace(None, Some("new")), (false, "n.md=old".into()));
    assert_eq!(replace(Some("other"), Some("new")), (false, "n.md=old".into()));
    assert_eq!(replace(Some("old"), Some("new")), (true, "n.md=new".into()));
    assert_eq!(replace(Some("old"), None), (false, "n.md=new".into()));
    assert_eq!(replace(Some("new"), None), (true, String::new()));
}

#[test]
#[cfg(unix)]
fn a_new_file_is_private_and_an_old_one_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with_note(None);
    let mode = || scratch.note.metadata().unwrap().permissions().mode() & 0o777;
    assert!(crate::replace(&scratch.note, None, Some(b"old")).unwrap());
    assert_eq!(mode(), 0o600);
    fs::set_permissions(&scratch.note, fs::Permissions::from_mode(0o664)).unwrap();
    assert!(crate::replace(&scratch.note, Some(b"old"), Some(b"new")).unwrap());
    assert_eq!(mode(), 0o664);
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn the_creation_time_is_kept() {
    #[cfg(target_os = "macos")]
    use std::os::macos::fs::FileTimesExt;
    #[cfg(windows)]
    use std::os::windows::fs::FileTimesExt;
    let scratch = Scratch::with_note(Some("old"));
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    let times = fs::FileTimes::new().set_created(long_ago);
    fs::File::options().write(true).open(&scratch.note).unwrap().set_times(times).unwrap();
    let created = || scratch.note.metadata().unwrap().created().unwrap();
    assert_eq!(created(), long_ago, "this drive cannot set a creation time");
    assert!(crate::replace(&scratch.note, Some(b"old"), Some(b"new")).unwrap());
    assert_eq!(created(), long_ago);
}

#[test]
fn a_save_that_the_last_look_misses_is_put_back() {
    let (scratch @ Scratch { folder, .. }, note) = (&Scratch::with_note(Some("old")), Path::new(NOTE));
    let missed = || Held { text: Text::new(*b"what Salver read"), ..scratch.hold() };
    assert!(!folder.replace(note, Some(missed()), &Text::new(*b"new")).unwrap());
    assert!(!folder.remove(note, missed()).unwrap());
    assert!(!folder.replace(note, None, &Text::new(*b"new")).unwrap());
    assert_eq!(scratch.files(), "n.md=old");
}

#[test]
fn without_an_exchange_or_links_nothing_is_overwritten() {
    let (scratch @ Scratch { folder, .. }, note) = (&Scratch::with_note(Some("saved")), Path::new(NOTE));
    let spare = scratch.spare("", "new");
    assert_eq!(folder.place_by_copy(&spare, note).unwrap_err().kind(), ErrorKind::AlreadyExists);
    folder.swap_in_two_steps(&spare, note, Path::new("aside")).unwrap();
    folder.place_by_copy(&scratch.spare("", "copied"), Path::new("free")).unwrap();
    assert_eq!(scratch.files(), "aside=saved, free=copied, n.md=new");
}

#[test]
fn a_crash_at_any_point_loses_no_save_and_leaves_no_spare() {
    type Spares = &'static [(&'static str, &'static str)];
    let cases: [(Option<&str>, Spares, &str); 14] = [
        (Some("old"), &[("", "new")], "n.md=old"),
        (Some("ne"), &[("", "new")], "n.md=ne"),
        (Some("new"), &[("", "old")], "n.md=new"),
        (Some("new"), &[("", "saved")], "n.md=saved"),
        (Some("saved again"), &[("", "saved")], "n (conflicted copy 1).md=saved, n.md=saved again"),
        (None, &[("", "new"), (ASIDE, "old")], "n.md=old"),
        (None, &[("", "new"), (ASIDE, "saved")], "n.md=saved"),
        (Some("new"), &[("", "new"), (ASIDE, "old")], "n.md=new"),
        (Some("afresh"), &[("", "new"), (ASIDE, "old")], "n (conflicted copy 1).md=old, n.md=afresh"),
        (Some("saved"), &[(ASIDE, "saved"), (ASIDE, "new")], "n.md=saved"),
        (None, &[(COPYING, "new"), (ASIDE, "old")], "n.md=old"),
        (Some(""), &[(COPYING, "new"), (ASIDE, "old")], "n.md=new"),
        (Some("ne"), &[(COPYING, "new"), (ASIDE, "saved")], "n.md=saved"),
        (Some("sa"), &[(COPYING, "saved"), (ASIDE, "new")], "n.md=saved"),
    ];
    for (in_note, spares, expected) in cases {
        let scratch = Scratch::with_note(in_note);
        for (mark, text) in spares {
            scratch.spare(mark, text);
        }
        fs::write(spare::new(&scratch.note, PARTIAL, PARTIAL).unwrap(), "ne").unwrap();
        crate::recover(scratch.directory.path()).unwrap();
        assert_eq!(scratch.files(), expected, "{in_note:?} {spares:?}");
    }
}

#[test]
fn a_move_that_a_crash_cut_short_is_finished() {
    let scratch = Scratch::with_note(None);
    fs::write(spare::new(&scratch.note, spare::NO_FILE, spare::MOVING).unwrap(), "moved").unwrap();
    scratch.folder.recover([Path::new(NOTE)]).unwrap();
    assert_eq!(scratch.files(), "n.md=moved");
}

/// The editor has found the old file by its name, and is held up until Salver's write is over.
#[test]
#[cfg(unix)]
fn a_save_to_the_file_that_was_replaced_reaches_the_note() {
    let cases: [(crate::Merge, &str); 2] = [
        (|saved, base, current| Some([saved, base, current].join("+")), "n.md=mine+old+new"),
        (|_, _, _| None, "n (conflicted copy 1).md=new, n.md=mine"),
    ];
    for (merge, expected) in cases {
        let (scratch, elsewhere) = (Scratch::with_note(Some("old")), tempfile::tempdir().unwrap());
        let (folder, old_file) = (scratch.folder.clone().merging(merge), elsewhere.path().join("link"));
        fs::hard_link(&scratch.note, &old_file).unwrap();
        assert!(folder.replace(Path::new(NOTE), Some(scratch.hold()), &Text::new(*b"new")).unwrap());
        fs::write(old_file, "mine").unwrap();
        crate::held::patiently(|| Ok((scratch.files() == expected).then_some(()))).unwrap();
        assert_eq!(scratch.files(), expected);
    }
}
