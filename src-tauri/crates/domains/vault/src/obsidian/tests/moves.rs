//! Every kind of link through a move, and back through its undo.

use serde_json::json;

use super::rig::{Rig, snapshot};

/// `source` holds each case's first text before the move, and its second afterwards.
fn check(others: &[&str], (from, to): (&str, &str), source: &str, cases: &[(&str, &str)]) {
    let [before, after] =
        [0, 1].map(|side| cases.iter().map(|case| [case.0, case.1][side]).collect::<Vec<_>>().join("\n\n"));
    let files: Vec<_> =
        others.iter().chain([&from]).map(|path| (*path, "")).chain([(source, before.as_str())]).collect();
    let rig = Rig::new(&files);
    let untouched = snapshot(&rig.vault);
    rig.call("moveFile", json!({"vaultSubPath": from, "newVaultSubPath": to})).unwrap();
    assert_eq!(rig.text(if source == from { to } else { source }), after);
    rig.undo_chain();
    assert_eq!(snapshot(&rig.vault), untouched);
}

#[test]
fn a_rename_rewrites_each_kind_of_link_and_nothing_in_code() {
    let same = |text| (text, text);
    let cases = [
        (
            "---\nboss: \"[[Old]]\" # [[Old]]\nbare: [[Old]]\nl:\n  - '[[Old|x]]'\n---",
            "---\nboss: \"[[O'New]]\" # [[Old]]\nbare: [[O'New]]\nl:\n  - '[[O''New|x]]'\n---",
        ),
        ("[[Old#H|al]] ![[old#^b]] [[Old.md]] [[ Old ]]\r", "[[O'New#H|al]] ![[O'New#^b]] [[O'New.md]] [[ O'New ]]\r"),
        ("| a |\n|---|\n| [[Old\\|z]] |", "| a |\n|---|\n| [[O'New\\|z]] |"),
        (
            "[t](Old.md#H \"title\") [u](<Old>) [![i](Old.md)](Old)",
            "[t](O'New.md#H \"title\") [u](<O'New>) [![i](O'New.md)](O'New)",
        ),
        ("$5 to [[Old]], or US$7 [t](Old.md \"a](b\")", "$5 to [[O'New]], or US$7 [t](O'New.md \"a](b\")"),
        ("[ref]: Old.md", "[ref]: O'New.md"),
        ("> [!note]\n> - %% [[Old]] %%", "> [!note]\n> - %% [[O'New]] %%"),
        same("`[[Old]]` \\[[Old]] [[Older]] [w](https://example.test/Old.md) <!-- [[Old]] -->"),
        same("```\n[[Old]] [t](Old.md)\n```"),
        same("    [[Old]]"),
    ];
    check(&["Older.md"], ("Old.md", "O'New.md"), "Source.md", &cases);
}

#[test]
fn a_move_keeps_the_style_of_each_path() {
    let cases = [
        ("![[in/a]] [t](in/a.md) [[a|b]]", "![[out/a b]] [t](out/a%20b.md) [[a b|b]]"),
        ("[r](../in/a.md) [[/in/a]]", "[r](../out/a%20b.md) [[/out/a b]]"),
    ];
    check(&[], ("in/a.md", "out/a b.md"), "notes/Source.md", &cases);
    check(
        &[],
        ("p.png", "img/p (1).png"),
        "S.md",
        &[("![[p.png|80]] ![](p.png)", "![[p (1).png|80]] ![](p%20%281%29.png)")],
    );
    check(&[], ("in/a.md", "out/a.md"), "S.md", &[("[[a]] [[in/a]]", "[[a]] [[out/a]]")]);
    check(&[], ("note.md", "Note.md"), "S.md", &[("[[note]]", "[[Note]]")]);
}

#[test]
fn links_to_a_namesake_keep_leading_to_it() {
    check(&["deep/er/Ann.md"], ("Bo.md", "Ann.md"), "S.md", &[("[[Ann]] [[Bo]]", "[[deep/er/Ann]] [[Ann]]")]);
    check(&["b/Ann.md"], ("a/Ann.md", "a/Lee.md"), "b/S.md", &[("[[Ann]] [[a/Ann]]", "[[Ann]] [[a/Lee]]")]);
}

#[test]
fn the_moved_note_keeps_its_own_links() {
    let cases = [("[n](./N.md) [[N]] [[#H]] [[S#H]] [[Gone]]", "[n](../a/N.md) [[a/N]] [[#H]] [[T#H]] [[Gone]]")];
    check(&["a/N.md", "b/N.md"], ("a/S.md", "b/T.md"), "a/S.md", &cases);
}

#[test]
fn a_property_link_is_found_however_yaml_spells_it() {
    let case = ("---\na: [[Lé, Ann]]\nb: \"[[L\\u00e9, Ann]]\"\n---", "---\na: [[Bo]]\nb: \"[[Bo]]\"\n---");
    check(&[], ("Lé, Ann.md", "Bo.md"), "S.md", &[case]);
}

#[test]
fn a_note_stays_a_note_that_can_be_linked_to() {
    let rig = Rig::new(&[("a.md", "")]);
    let moved = |to: &str| rig.call("moveFile", json!({"vaultSubPath": "a", "newVaultSubPath": to}));
    assert!(moved("Report [draft]").unwrap_err().message.contains("because of its ]"));
    assert_eq!(moved("Node.js").unwrap()["vaultSubPath"], "Node.js.md");
    let written = rig.call("writeTextFile", json!({"vaultSubPath": "Amazon.com", "content": ""}));
    assert_eq!(written.unwrap()["vaultSubPath"], "Amazon.com.md");
}

#[test]
fn a_move_is_undone_despite_a_read_only_note_and_a_deleted_one() {
    let rig = Rig::new(&[("a.md", "[[a#h]]"), ("b.md", "[[a]]")]);
    let mut permissions = rig.vault.join("a.md").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(rig.vault.join("a.md"), permissions).unwrap();
    let answer = rig.call("moveFile", json!({"vaultSubPath": "a", "newVaultSubPath": "c"})).unwrap();
    assert_eq!((&answer["linksNotUpdated"], rig.text("c.md")), (&json!(["c.md is read-only."]), "[[a#h]]".to_owned()));
    std::fs::remove_file(rig.vault.join("b.md")).unwrap();
    rig.undo_chain();
    assert_eq!(rig.text("a.md"), "[[a#h]]");
}

#[test]
fn a_canvas_follows_the_file() {
    let case =
        (r#"{"nodes":[{"file": "a.md"},{"file":"aa.md"}]}"#, r#"{"nodes":[{"file": "b/c.md"},{"file":"aa.md"}]}"#);
    check(&[], ("a.md", "b/c.md"), "Board.canvas", &[case]);
}
