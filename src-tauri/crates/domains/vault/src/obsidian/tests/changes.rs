//! Daily notes, templates, tags and names, as Obsidian has them.

use salver_core::Code;
use serde_json::{Value, json};

use super::rig::{Rig, snapshot};

const CORE: &str = ".obsidian/daily-notes.json";
const PERIODIC: &str = ".obsidian/plugins/periodic-notes/data.json";
const PLUGINS: &str = ".obsidian/community-plugins.json";

fn add_to_day(rig: &Rig, date: &str) -> salver_core::Result<Value> {
    rig.call("appendToDailyNote", json!({"content": "- x", "date": date}))
}

#[test]
fn a_days_note_is_where_the_settings_put_it() {
    let core = (CORE, "\u{feff}{\"folder\": \"/Log/\", \"format\": \"YYYY/MMM/Do dddd\"}");
    let periodic = (PERIODIC, r#"{"daily": {"enabled": true, "folder": "P", "format": ""}}"#);
    let sets = r#"{"activeCalendarSet": "b", "calendarSets": [{"id": "a"}, {"id": "b", "day": {"enabled": true, "folder": "B"}}]}"#;
    let cases: [(&[(&str, &str)], &str); 8] = [
        (&[], "2026-12-29.md"),
        (&[core], "Log/2026/Dec/29th Tuesday.md"),
        (&[core, periodic, (PLUGINS, r#"["periodic-notes"]"#)], "P/2026-12-29.md"),
        (&[core, periodic, (PLUGINS, "[]")], "Log/2026/Dec/29th Tuesday.md"),
        (&[core, (PERIODIC, sets)], "B/2026-12-29.md"),
        (&[(".obsidian/app.json", r#"{"newFileLocation": "folder", "newFileFolderPath": "In"}"#)], "In/2026-12-29.md"),
        (&[(".work/app.json", "{}"), (".work/daily-notes.json", r#"{"folder": "W"}"#)], "W/2026-12-29.md"),
        (&[(CORE, r#"{"format": "DD.MM.YYYY"}"#)], "29.12.2026.md"),
    ];
    for (files, path) in cases {
        let rig = Rig::new(files);
        assert_eq!(add_to_day(&rig, "2026-12-29").unwrap()["vaultSubPath"], path);
        assert_eq!(rig.text(path), "- x");
    }
}

#[test]
fn a_days_note_is_named_in_the_language_of_the_others() {
    let settings = (CORE, r#"{"format": "YYYY-MM-DD dddd"}"#);
    let rig = Rig::new(&[settings, ("2026-12-21 Montag.md", ""), ("2026-12-22 Dienstag.md", "")]);
    assert_eq!(add_to_day(&rig, "2026-12-29").unwrap()["vaultSubPath"], "2026-12-29 Dienstag.md");
    assert_eq!(add_to_day(&rig, "2026-12-21").unwrap()["created"], false);
    assert!(add_to_day(&rig, "2026-12-30").unwrap_err().message.contains("its word for Wednesday"));
    let rig = Rig::new(&[settings, ("2026-12-22 Standup.md", "")]);
    assert_eq!(add_to_day(&rig, "2026-12-29").unwrap()["vaultSubPath"], "2026-12-29 Tuesday.md");
}

#[test]
fn a_days_note_starts_from_its_template_and_is_undone_whole() {
    let template = "---\r\nday: {{date}}\r\n---\r\n# {{title}}\r\n### Log\r\n\r\n### Next\r\n[[{{tomorrow}}]]\r\n";
    let rig = Rig::new(&[(CORE, r#"{"folder": "D", "template": "Meta/Day"}"#), ("Meta/Day.md", template)]);
    let before = snapshot(&rig.vault);
    for (heading, content) in [("Log", "- a"), ("## log", "- b"), ("Calls", "- c"), ("", "- d")] {
        rig.call("appendToDailyNote", json!({"content": content, "date": "2026-12-31", "heading": heading})).unwrap();
    }
    assert_eq!(
        rig.text("D/2026-12-31.md").replace("\r\n", "|"),
        "---|day: 2026-12-31|---|# 2026-12-31|### Log|- a|- b||### Next|[[2027-01-01]]||## Calls|- c|- d"
    );
    rig.undo_chain();
    assert_eq!(snapshot(&rig.vault), before);
}

#[test]
fn settings_that_cannot_be_followed_are_named() {
    let cases = [
        ("{\"folder\": ", "2026-12-29", "daily-notes.json cannot be read"),
        (r#"{"template": "Gone"}"#, "2026-12-29", "There is no template Gone"),
        (r#"{"folder": ".obsidian"}"#, "2026-12-29", "settings folder"),
        ("{}", "03/04/2026", "is not a date"),
    ];
    for (settings, date, cause) in cases {
        assert!(add_to_day(&Rig::new(&[(CORE, settings)]), date).unwrap_err().message.contains(cause), "{cause}");
    }
}

#[test]
fn a_new_note_takes_a_template_and_the_callers_properties() {
    let settings = (".obsidian/templates.json", r#"{"folder": "Forms", "dateFormat": "[some day]"}"#);
    let rig = Rig::new(&[settings, ("Forms/CRM/Person.md", "---\nmet: {{date}}\nstatus:\n---\n# {{title}}\n")]);
    let write = |path, template| {
        let content = "---\nstatus: lead\n---\nLikes tea.";
        rig.call("writeTextFile", json!({"vaultSubPath": path, "template": template, "content": content}))
    };
    write("People/Ann", "person").unwrap();
    assert_eq!(rig.text("People/Ann.md"), "---\nmet: some day\nstatus: lead\n---\n# Ann\nLikes tea.");
    assert!(write("People/Ann", "Person").unwrap_err().message.contains("already exists"));
    assert!(write("Bo", "Firm").unwrap_err().message.contains("The vault has Forms/CRM/Person.md"));
    assert!(rig.call("writeTextFile", json!({"vaultSubPath": "Bo"})).unwrap_err().message.contains("content"));
}

#[test]
fn a_tag_is_renamed_everywhere_in_one_step() {
    let rig = Rig::new(&[
        ("a.md", "---\ntags: [lead, client]\n---\n#Lead/hot #leader"),
        ("b.md", "`#lead`"),
        ("m.canvas", r##"{"nodes":[{"text":"a\n#lead","color":"#lead"}]}"##),
    ]);
    let before = snapshot(&rig.vault);
    let rename = |tag| rig.call("renameTag", json!({"tag": tag, "newTag": "#client"}));
    assert_eq!(rename("#lead").unwrap(), json!({"tagsUpdated": 3, "filesUpdated": 2, "updated": ["a.md", "m.canvas"]}));
    assert_eq!(rig.text("a.md"), "---\ntags: [client]\n---\n#client/hot #leader");
    assert_eq!(rig.text("m.canvas"), r##"{"nodes":[{"text":"a\n#client","color":"#lead"}]}"##);
    assert_eq!(rename("lead").unwrap_err().code, Code::NotFound);
    assert_eq!(rig.undo_chain().steps.len(), 1);
    assert_eq!(snapshot(&rig.vault), before);
}

#[test]
fn a_new_name_is_a_notes_unless_it_ends_as_a_file_does() {
    let rig = Rig::new(&[]);
    let write = |name: &str| rig.call("writeTextFile", json!({"vaultSubPath": name, "content": "x"}));
    for name in ["Node.js", "Claude.ai", "ASP.NET", "example.org", "Acme Inc.", "ann@shop.test", "Console", "COM10"] {
        assert_eq!(write(name).unwrap()["vaultSubPath"], format!("{name}.md"));
    }
    for name in ["Data.CSV", "three.js"] {
        assert!(write(name).unwrap()["notice"].as_str().unwrap().contains(&format!("write {name}.md")));
    }
    let long = "会".repeat(90);
    for name in ["What next?", "a*b", "\"q\"", "<a>", "con", "Nul.txt", "lpt1.old", "Inc./a", "a /b", "AUX/a"] {
        assert!(write(name).unwrap_err().message.contains("cannot carry"), "{name}");
    }
    assert_ne!(write(&long).unwrap_err().code, Code::Internal);
}

#[cfg(unix)]
#[test]
fn a_name_that_exists_stays_usable() {
    let rig = Rig::new(&[("Why?.md", "")]);
    rig.call("appendToFile", json!({"vaultSubPath": "Why?", "content": "x"})).unwrap();
    rig.call("moveFile", json!({"vaultSubPath": "Why?", "newVaultSubPath": "Old/"})).unwrap();
    assert_eq!(rig.text("Old/Why?.md"), "x");
}

#[test]
fn a_screenshot_is_found_and_linked_with_a_plain_space() {
    let rig = Rig::new(&[("9.41\u{202f}AM.png", ""), ("a.md", "![[9.41 AM.png]]")]);
    rig.call("moveFile", json!({"vaultSubPath": "9.41 AM.png", "newVaultSubPath": "shot"})).unwrap();
    assert_eq!(rig.text("a.md"), "![[shot.png]]");
}

#[test]
fn a_settings_folder_of_any_name_is_read_only() {
    let rig = Rig::new(&[(".work/core-plugins.json", "{}"), (".trash/app.json", "")]);
    let write = |path: &str| rig.call("writeTextFile", json!({"vaultSubPath": path, "content": "x"}));
    for path in [".obsidian-mobile/app.json", "a/.Obsidian.ipad/b.json", ".WORK/plugins/a/main.js"] {
        assert_eq!(write(path).unwrap_err().code, Code::DeniedByPolicy, "{path}");
    }
    write(".trash/a.md").unwrap();
    rig.call("readTextFile", json!({"vaultSubPath": ".work/core-plugins.json"})).unwrap();
}
