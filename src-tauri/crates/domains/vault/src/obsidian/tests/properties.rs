//! What must hold for any input. The seed is fixed, so that a failure can be seen again.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use super::rig::{Rig, snapshot};
use crate::obsidian::note::sections::{Mode, Section};
use crate::obsidian::note::{Structure, frontmatter, properties, replace};

const PATHS: &[&str] = &["A.md", "b/B.md", "b/c/Cafe\u{301}.md", "new/deep/D.md", "b/A.md"];
const FOLDERS: &[&str] = &["b", "b/c", "new", "new/deep"];
const LINES: &[&str] = &[
    "# H",
    "## Sub",
    "H\n===",
    "",
    "word",
    "- [ ] task  ",
    "[[A]] and [b](b/B.md)",
    "| [[B\\|x]] |",
    "```",
    "%%",
    "#tag 会议",
    "---",
    "\t![[Café#H]]",
    "[[",
    "[x]: <A.md>",
    "[é](é",
    "$a$ <b>",
];
/// Each is one property, under a name of its own.
const ENTRIES: &[&str] = &[
    "zip: 01234",
    "due: 2026-01-05   # when",
    "boss: \"[[A]]\"",
    "'quoted key': 'it''s'",
    "flow: [a,  \"b\" , 3]",
    "list:\n- a\n# between\n-   b",
    "deep:\n    - x: 1\n      y: 2",
    "text: |\n  one\n\n  two",
    "folded: >-\n  a\n  b",
    "long: a\n  b",
    "map:\n  k: v # c\n  l: [1]",
    "empty:",
    "名字: 张伟",
    "yes: no",
    "url: http://a.test/#b",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7258), failure_persistence: None, ..Config::default() }
}

fn body() -> impl Strategy<Value = String> {
    vec((select(LINES), select(&["\n", "\n", "\r\n", ""][..])), 0..8)
        .prop_map(|lines| lines.into_iter().flat_map(|(line, ending)| [line, ending]).collect())
}

fn note() -> impl Strategy<Value = String> {
    let starts = &["", "\u{feff}", "---\nzip: 01234 # c\nboss: '[[B]]'\n---\n", "\u{feff}---\r\nk: [a]\r\n---\r\n"][..];
    (select(starts), body()).prop_map(|(start, body)| format!("{start}{body}"))
}

fn value() -> impl Strategy<Value = Value> {
    let tricky =
        &["007", "no", "null", "~", "1e3", "a: b", "# c", "- d", "[[A]]", " x ", "", "a\nb", "'", "12:30", "0x1F"][..];
    let text = prop_oneof![select(tricky).prop_map(Value::from), any::<String>().prop_map(Value::from)];
    let scalar =
        prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), any::<i32>().prop_map(Value::from), text];
    scalar.prop_recursive(2, 8, 4, |inner| {
        let map =
            vec((select(&["k", "l", "a b"][..]), inner.clone()), 0..3).prop_map(|fields| fields.into_iter().collect());
        prop_oneof![vec(inner, 0..4).prop_map(Value::from), map]
    })
}

fn edit() -> impl Strategy<Value = (&'static str, Value)> {
    let modes = select(&["replace", "append", "prepend"][..]);
    let edits = prop_oneof![
        note().prop_map(|content| ("writeTextFile", json!({"content": content}))),
        body().prop_map(|content| ("appendToFile", json!({"content": content}))),
        (select(LINES), body())
            .prop_map(|(old, new)| ("replaceText", json!({"oldText": old, "newText": new, "replaceAll": true}))),
        (modes, body())
            .prop_map(|(mode, content)| ("editSection", json!({"heading": "H", "mode": mode, "content": content}))),
        value().prop_map(|value| ("updateFrontmatterProperties", json!({"properties": {"k": value}}))),
        select(PATHS).prop_map(|path| ("moveFile", json!({"newVaultSubPath": path}))),
        Just(("deleteFile", json!({}))),
        (select(FOLDERS), select(FOLDERS))
            .prop_map(|(from, to)| ("moveFile", json!({"vaultSubPath": from, "newVaultSubPath": to}))),
        select(FOLDERS).prop_map(|folder| ("deleteFile", json!({"vaultSubPath": folder}))),
        Just(("renameTag", json!({"tag": "tag", "newTag": "tag/new"}))),
    ];
    (select(PATHS), edits).prop_map(|(path, (tool, mut arguments))| {
        if tool != "renameTag" && arguments["vaultSubPath"].is_null() {
            arguments["vaultSubPath"] = path.into();
        }
        (tool, arguments)
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_edits_undone_restore_every_byte(notes in vec(note(), 3), edits in vec(edit(), 1..14)) {
        let rig = Rig::new(&PATHS.iter().copied().zip(notes.iter().map(String::as_str)).collect::<Vec<_>>());
        let before = snapshot(&rig.vault);
        for (tool, arguments) in edits {
            let so_far = snapshot(&rig.vault);
            if let Err(error) = rig.call(tool, arguments) {
                prop_assert_ne!(error.code, salver_core::Code::Internal, "{}", error);
                prop_assert_eq!(snapshot(&rig.vault), so_far, "a refusal changed something");
            }
        }
        rig.undo_chain();
        prop_assert_eq!(snapshot(&rig.vault), before);
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn setting_one_property_changes_no_other_line(
        entries in proptest::sample::subsequence(ENTRIES, 1..6).prop_shuffle(),
        chosen in any::<prop::sample::Index>(),
        ending in select(&["\n", "\r\n"][..]),
        value in value(),
    ) {
        let at = chosen.index(entries.len());
        let block = |entries: &[&str]| entries.iter().map(|entry| format!("# note\n{entry}\n\n")).collect::<String>();
        let head = format!("\u{feff}---\n{}# note\n", block(&entries[..at])).replace('\n', ending);
        let tail = format!("\n\n{}---\nBody", block(&entries[at + 1..])).replace('\n', ending);
        let note = format!("{head}{}{tail}", entries[at].replace('\n', ending));
        let mut wanted = frontmatter::read(&note).unwrap();
        let name = wanted.keys().nth(at).unwrap().clone();
        wanted.insert(name.clone(), value.clone());

        let edited = properties::update(&note, Map::from_iter([(name, value)]), &[]).unwrap();
        prop_assert!(edited.starts_with(&head) && edited.ends_with(&tail), "{edited:?}");
        prop_assert_eq!(frontmatter::read(&edited).unwrap(), wanted);
        prop_assert!(ending == "\n" || !edited.replace(ending, "").contains('\n'), "{edited:?}");
    }

    #[test]
    fn any_note_is_parsed_and_written_back_as_it_was(note in note(), line in select(LINES)) {
        for link in Structure::of(&note).links {
            prop_assert!(link.whole.start <= link.written.start && note.get(link.written.end..link.whole.end).is_some());
        }
        for section in Section::all(&note) {
            let body = &note[section.body.clone()];
            prop_assert_eq!(section.edit(&note, Mode::Replace, body).unwrap(), note.as_str());
        }
        if let Ok((edited, _)) = replace::replace(&note, line, line, true) {
            prop_assert_eq!(edited, note);
        }
    }
}

#[cfg(unix)]
#[test]
fn no_path_leaves_the_root() {
    let rig = Rig::new(&[
        ("A.md", "inside"),
        ("sub/B.md", "inside"),
        (".git/config", "secret"),
        (".obsidian/app.json", "{}"),
    ]);
    let outside = rig.scratch.path().join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::write(outside.join("S.md"), "secret").unwrap();
    for (link, target) in [
        ("out", outside.clone()),
        ("S.md", outside.join("S.md")),
        ("dangling.md", outside.join("new.md")),
        ("up", "..".into()),
        ("g", ".git".into()),
    ] {
        std::os::unix::fs::symlink(target, rig.vault.join(link)).unwrap();
    }
    let guarded =
        || [outside.clone(), rig.vault.join(".git"), rig.vault.join(".obsidian")].map(|folder| snapshot(&folder));
    let (before, absolute) = (guarded(), outside.to_string_lossy().into_owned());
    let names = [
        "..",
        ".",
        "",
        "sub",
        "out",
        "up",
        "g",
        "outside",
        "vault",
        "S.md",
        "S",
        "dangling.md",
        ".git",
        ".GIT",
        ".Obsidian",
        "config",
        "app.json",
        "~",
        &absolute,
    ];
    let paths =
        vec((select(names.map(str::to_owned).to_vec()), select(&["/", "\\", "//"][..])), 1..5).prop_map(|parts| {
            parts.into_iter().map(|(name, slash)| format!("{slash}{name}")).collect::<String>()[1..].to_owned()
        });

    proptest!(seeded(300), |(path in paths)| {
        let calls = [
            ("readTextFile", json!({"vaultSubPath": path})),
            ("searchNotes", json!({"query": "secret", "folder": path})),
            ("appendToFile", json!({"vaultSubPath": path, "content": "x"})),
            ("moveFile", json!({"vaultSubPath": path, "newVaultSubPath": "moved.md"})),
            ("moveFile", json!({"vaultSubPath": "moved.md", "newVaultSubPath": path})),
        ];
        for (tool, arguments) in calls {
            let answer = rig.call(tool, arguments).map(|answer| answer.to_string()).unwrap_or_default();
            prop_assert!(!answer.contains("secret"), "{tool}: {answer}");
        }
        prop_assert_eq!(&guarded(), &before);
        prop_assert_eq!(rig.scratch.path().read_dir().unwrap().count(), 3);
    });
}
