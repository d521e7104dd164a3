//! Moving and deleting whole folders.

use salver_core::Code;
use serde_json::{Value, json};

use super::rig::{Rig, snapshot};

fn move_to(rig: &Rig, from: &str, to: &str) -> salver_core::Result<Value> {
    rig.call("moveFile", json!({"vaultSubPath": from, "newVaultSubPath": to}))
}

#[test]
fn a_folder_moves_whole_and_links_keep_their_style() {
    let rig = Rig::new(&[
        ("Work/a.md", "[[b]] [b](sub/b.md) [[Work/sub/b]] [h](../Home.md) [[Home]]"),
        ("Work/sub/b.md", "[a](../a.md) ![[p.png]]"),
        ("Work/sub/p.png", "picture"),
        ("Work/.DS_Store", ""),
        ("Workshop/c.md", "[a](../Work/a.md)"),
        ("Home.md", "---\nup: \"[[Work/a]]\"\n---\n[[a]] [[/Work/a#H|x]] ![](Work/sub/p.png) [[Workshop/c]]"),
        ("Map.canvas", r#"{"nodes":[{"file":"Work/a.md"},{"text":"\"[[Work/sub/b]]\"\n[[b]]"}]}"#),
    ]);
    std::fs::create_dir(rig.vault.join("Work/empty")).unwrap();
    let before = snapshot(&rig.vault);
    let answer = move_to(&rig, "work", "Old jobs/").unwrap();
    assert_eq!((&answer["vaultSubPath"], &answer["linksUpdated"]), (&json!("Old jobs/Work"), &json!(8)));
    let expected = [
        ("Old jobs/Work/a.md", "[[b]] [b](sub/b.md) [[Old jobs/Work/sub/b]] [h](../../Home.md) [[Home]]"),
        ("Old jobs/Work/sub/b.md", "[a](../a.md) ![[p.png]]"),
        ("Workshop/c.md", "[a](../Old%20jobs/Work/a.md)"),
        (
            "Home.md",
            "---\nup: \"[[Old jobs/Work/a]]\"\n---\n[[a]] [[/Old jobs/Work/a#H|x]] ![](Old%20jobs/Work/sub/p.png) [[Workshop/c]]",
        ),
        ("Map.canvas", r#"{"nodes":[{"file":"Old jobs/Work/a.md"},{"text":"\"[[Old jobs/Work/sub/b]]\"\n[[b]]"}]}"#),
    ];
    expected.into_iter().for_each(|(path, text)| assert_eq!(rig.text(path), text));
    assert!(rig.vault.join("Old jobs/Work/empty").is_dir() && !rig.vault.join("Work").exists());
    let links = rig.call("getLinks", json!({"vaultSubPath": "Old jobs/Work/sub/p.png"})).unwrap();
    assert_eq!(links["backlinks"]["total"], 2);
    assert_eq!(rig.undo_chain().steps.len(), 1);
    assert_eq!(snapshot(&rig.vault), before);
}

#[test]
fn a_destination_is_read_as_it_is_meant() {
    let cases = [
        ("A", "B", "B"),
        ("A/", "B/", "B"),
        ("A", "X", "X/A"),
        ("A", "N/A/", "N/A"),
        ("A", "a", "a"),
        ("A", "v1.md", "v1.md"),
    ];
    for (from, to, place) in cases {
        let rig = Rig::new(&[("A/n.md", "n"), ("X/m.md", "")]);
        assert_eq!(move_to(&rig, from, to).unwrap()["vaultSubPath"], place);
        assert_eq!(rig.text(&format!("{place}/n.md")), "n");
    }
    let rig = Rig::new(&[("A/n.md", ""), ("X/A/m.md", ""), ("X.md", "")]);
    let refusals = [("A", "X/", "already exists"), ("A", "X/A", "already exists"), ("A", "A/B", "into itself")];
    for (from, to, cause) in refusals.into_iter().chain([("X", "Y", "could be the note"), ("/", "Y", "vault itself")]) {
        assert!(move_to(&rig, from, to).unwrap_err().message.contains(cause), "{from} to {to}");
    }
}

#[test]
fn a_folder_carries_nothing_into_or_out_of_a_guarded_place() {
    let rig = Rig::new(&[("Nested/.git/HEAD", ""), ("Inner/.obsidian/app.json", ""), ("Mine/hooks/pre-commit", "")]);
    git2::Repository::init(&rig.vault).unwrap().config().unwrap().set_str("core.hooksPath", "tools/hooks").unwrap();
    for (from, to) in [("Nested", "B"), ("Inner", "B"), ("Mine", "tools")] {
        assert_eq!(move_to(&rig, from, to).unwrap_err().code, Code::DeniedByPolicy, "{from}");
    }
    assert_eq!(rig.call("deleteFile", json!({"vaultSubPath": "Nested"})).unwrap_err().code, Code::DeniedByPolicy);
}

#[test]
fn a_deleted_folder_comes_back_after_its_name_was_used_again() {
    let rig = Rig::new(&[("v1.2/a.md", "old"), (".trash/v1.2/x.md", "")]);
    let before = snapshot(&rig.vault);
    assert_eq!(rig.call("deleteFile", json!({"vaultSubPath": "v1.2"})).unwrap()["movedTo"], ".trash/v1.2 2");
    rig.call("writeTextFile", json!({"vaultSubPath": "v1.2/a", "content": "new"})).unwrap();
    rig.undo_chain();
    assert_eq!(snapshot(&rig.vault), before);
}

#[test]
fn a_move_says_when_obsidians_settings_name_the_folder() {
    let rig = Rig::new(&[("Log/Days/a.md", ""), (".obsidian/daily-notes.json", r#"{"folder":"Log/Days"}"#)]);
    assert!(move_to(&rig, "Log", "Diary").unwrap()["notice"].as_str().unwrap().contains("still name Log/Days"));
}

#[cfg(unix)]
#[test]
fn a_symlink_that_leaves_the_vault_is_closed_and_named() {
    let rig = Rig::new(&[("Team/a.md", "kettle"), ("../outside/b.md", "kettle [[a]]")]);
    std::os::unix::fs::symlink(rig.scratch.path().join("outside"), rig.vault.join("Team/Shared")).unwrap();
    std::os::unix::fs::symlink("Team", rig.vault.join("Inside")).unwrap();
    let moved = move_to(&rig, "Team/a", "Team/c").unwrap();
    assert!(moved["linksNotUpdated"][0].as_str().unwrap().starts_with("Team/Shared is a symbolic link"), "{moved}");
    for (tool, arguments) in [("listFiles", json!({})), ("searchNotes", json!({"query": "kettle"}))] {
        let answer = rig.call(tool, arguments).unwrap();
        assert_eq!((&answer["total"], &answer["couldNotRead"]["paths"]), (&json!(1), &json!(["Team/Shared"])));
    }
    let read = rig.call("readTextFile", json!({"vaultSubPath": "Team/Shared/b"}));
    assert!(read.unwrap_err().message.contains("outside the vault"));
    assert!(move_to(&rig, "Team", "Crew").unwrap_err().message.contains("Team/Shared is a symbolic link"));
}
