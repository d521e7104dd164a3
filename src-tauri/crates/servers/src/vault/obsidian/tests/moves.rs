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
fn a_canvas_follows_the_file() {
    let case =
        (r#"{"nodes":[{"file": "a.md"},{"file":"aa.md"}]}"#, r#"{"nodes":[{"file": "b/c.md"},{"file":"aa.md"}]}"#);
    check(&[], ("a.md", "b/c.md"), "Board.canvas", &[case]);
}
