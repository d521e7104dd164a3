//! Bases as files, and agreement of tasks and broken links with the Tasks plugin's demo vault.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::oracle::{read, samples};
use super::rig::{Rig, snapshot};
use crate::obsidian::note::tasks;

/// The example in Obsidian's "Bases syntax", with a second view.
const BASE: &str = r#"
filters:
  or:
    - file.hasTag("tag")
    - and:
        - file.hasTag("book")
        - file.hasLink("Textbook")
    - not:
        - file.hasTag("book")
        - file.inFolder("Required Reading")
formulas:
  formatted_price: 'if(price, price.toFixed(2) + " dollars")'
  ppu: "(price / age).toFixed(2)"
  broken: file.
properties:
  status:
    displayName: Status
summaries:
  customAverage: 'values.mean().round(3)'
views:
  - type: table
    name: "My table"
    limit: 10
    groupBy:
      property: note.age
      direction: DESC
    filters:
      and:
        - 'status != "done"'
        - or:
            - "formula.ppu > 5"
            - "price > 2.1"
    order:
      - file.name
      - file.ext
      - note.age
      - formula.ppu
      - formula.formatted_price
  - type: cards
    name: Dearest
    limit: 3
    order: [price, formula.broken, note.Gone for good]
    sort:
      - column: file.name
        direction: ASC
      - property: price
        direction: DESC
    summaries:
      price: customAverage
      age: Sum
"#;

fn column(answer: &Value, pointer: &str) -> Value {
    answer["items"].as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn library(base: &str) -> Rig {
    Rig::new(&[
        ("Bases/Books.base", base),
        ("Required Reading/tagged.md", "---\nprice: 3\nage: 1\n---\n#tag"),
        ("Required Reading/required.md", "---\nprice: 90\nage: 1\n---\n"),
        ("linked.md", "---\nprice: 10\nage: 4\ntags: [book]\n---\n[[Textbook]]"),
        ("unlinked.md", "---\nprice: 80\nage: 4\ntags: [book]\n---\n"),
        ("cheap but new.md", "---\nprice: 2\nage: 0.25\n---\n"),
        ("cheap.md", "---\nprice: 2\nage: 1\n---\n"),
        ("done.md", "---\nprice: 7\nage: 1\nstatus: done\n---\n"),
        ("Hub.md", "---\nage: 4\n---\n```base\nfilters: age == this.age && file != this\n```\n"),
    ])
}

#[test]
fn the_manuals_base_runs_however_it_is_saved() {
    for base in [BASE.to_owned(), format!("\u{feff}{}", BASE.replace('\n', "\r\n"))] {
        let rig = library(&base);
        let answer = rig.call("queryNotes", json!({"base": "books"})).unwrap();
        assert_eq!(column(&answer, "/values/file.name"), json!(["linked", "tagged", "cheap but new"]));
        assert_eq!(column(&answer, "/group"), json!([4, 1, 0.25]));
        let first = json!({
            "file.name": "linked", "file.ext": "md", "age": 4, "formula.ppu": "2.50",
            "formula.formatted_price": "10.00 dollars",
        });
        assert_eq!((&answer["items"][0]["values"], &answer["views"]), (&first, &json!(["My table", "Dearest"])));

        let answer = rig.call("queryNotes", json!({"base": "Bases/Books.base", "view": "dearest"})).unwrap();
        assert_eq!(column(&answer, "/values/price"), json!([10, 7, 3]));
        assert_eq!((&answer["summaries"][0]["value"], &answer["summaries"][1]["value"]), (&json!(6.667), &json!(6)));
        assert!(answer["warnings"][0].as_str().unwrap().starts_with("formula.broken is left out"), "{answer}");

        let narrowed = json!({"base": "Books", "where": "formula.ppu < 5", "select": ["price * 2"]});
        assert_eq!(column(&rig.call("queryNotes", narrowed).unwrap(), "/values/price * 2"), json!([20, 6]));
        let embedded = rig.call("queryNotes", json!({"base": "Hub"})).unwrap();
        assert_eq!(column(&embedded, "/vaultSubPath"), json!(["linked.md", "unlinked.md"]));
    }
}

#[test]
fn a_base_that_cannot_run_says_why() {
    let doubling: String = (1..28).map(|n| format!("  f{n}: formula.f{0} + formula.f{0}\n", n - 1)).collect();
    let doubling = format!("filters: formula.f27\nformulas:\n  f0: '1'\n{doubling}");
    let cases = [
        ("filters: [", "not valid YAML"),
        ("just text", "not `name: value`"),
        ("filter: price > 1", "filter in place of filters"),
        ("filters:\n  xor: [price]", "one of and, or and not"),
        ("filters: prise > 1", "No note has a property prise"),
        ("filters: taggedWith(file.file, 'a')", "taggedWith() is not supported"),
        ("filters: formula.a\nformulas: {a: formula.b, b: formula.a}", "a refers to itself"),
        ("views:\n  - limit: many", "limit"),
        ("views:\n  - sort: [{property: age, direction: UP}]", "UP is neither"),
        ("views:\n  - summaries: {age: Avrage}", "Did you mean Average"),
        (&doubling, "too many steps"),
    ];
    let rig = library(BASE);
    let error = |arguments: Value| rig.call("queryNotes", arguments).unwrap_err().message;
    assert!(error(json!({"base": "Books", "view": "x"})).contains("My table, Dearest"));
    assert!(error(json!({"base": "Films"})).contains("Bases/Books.base"));
    assert!(error(json!({"base": "done"})).contains("neither a .base file"));
    assert!(error(json!({"view": "Dearest"})).contains("Give base too"));
    for (base, expected) in cases {
        std::fs::write(rig.vault.join("Bases/Books.base"), base).unwrap();
        let message = error(json!({"base": "Books"}));
        assert!(message.contains(expected), "{base}: {message}");
    }
}

#[test]
fn a_guessed_name_is_taken_only_if_it_can_mean_one_property() {
    let ann = "---\nLast Contacted: 2020-01-01\nlast_name: Lee\nlast_call: 2020-01-01\ncall_date: 2020-01-01\n---\n";
    let rig = Rig::new(&[("Ann.md", ann), ("Bo.md", "---\nlast_contacted: 2999-01-01\n---\n")]);
    for guess in ["last_contact", "lastContactDate", "date_last_contacted", "contacted_at"] {
        let answer = rig.call("queryNotes", json!({"where": format!("{guess} < today() - '30d'")})).unwrap();
        assert_eq!(column(&answer, "/vaultSubPath"), json!(["Ann.md"]));
        assert_eq!(answer["warnings"], json!([format!("No note has {guess}, so Last Contacted was used.")]));
    }
    for guess in ["next_contact", "name", "called", "date"] {
        let error = rig.call("queryNotes", json!({"where": guess})).unwrap_err();
        assert!(error.message.starts_with("No note has a property"), "{guess}");
    }
}

#[test]
fn inline_fields_count_except_in_a_base_and_quoted_numbers_sort_as_numbers() {
    let rig = Rig::new(&[
        ("a.md", "---\nworth: '80'\n---\nworth:: 1"),
        ("b.md", "---\nworth:\n---\nWorth:: 900"),
        ("c.md", "worth:: 100"),
        ("All.base", "filters: worth > 5"),
    ]);
    let notes = |arguments| column(&rig.call("queryNotes", arguments).unwrap(), "/vaultSubPath");
    assert_eq!(notes(json!({"where": "worth > 5", "sort": "worth desc"})), json!(["b.md", "c.md", "a.md"]));
    assert_eq!(notes(json!({"base": "All"})), json!(["a.md"]));
}

#[test]
fn templates_and_bare_checkboxes_are_not_part_of_an_answer() {
    let template = "- [ ] Greet [[{{title}} log]] [[Gone]]";
    let rig = Rig::new(&[
        ("Templates/Person.md", template),
        ("Day.md", "- [ ] Plan"),
        ("Templates.md", "- [ ] Tidy\n- [ ] "),
        (".obsidian/daily-notes.json", r#"{"template": "Day"}"#),
    ]);
    for tool in ["queryNotes", "listTasks"] {
        let answer = rig.call(tool, json!({})).unwrap();
        assert_eq!(column(&answer, "/vaultSubPath"), json!(["Templates.md"]));
        assert_eq!(answer["templatesLeftOut"], 2);
        assert_eq!(rig.call(tool, json!({"folder": "Templates"})).unwrap()["total"], 1);
    }
    assert_eq!(column(&rig.call("findBrokenLinks", json!({})).unwrap(), "/link"), json!(["Gone"]));
}

#[test]
fn bases_follow_a_rename_and_those_that_cannot_are_named() {
    let leads = "\u{feff}filters:\r\n  and:\r\n    - file.hasTag(\"Lead\") # ours\r\n    - file.inFolder(\"People\")\r\n    \
                 - file.hasLink(\"Acme\")\r\nviews:\r\n  - type: table\r\n    name: All\r\n";
    let rig = Rig::new(&[
        ("People/Ann.md", "#lead [[Acme]]"),
        ("Acme.md", ""),
        ("People/Leads.base", leads),
        ("Other.base", "filters: team == \"People\" && file.hasTag('leader')"),
        ("Home.md", "```base\nfilters: file.hasTag('lead/hot')\n```"),
        ("View.md", "```dataview\nLIST FROM \"People\" AND #leader\n```"),
    ]);
    let before = super::rig::snapshot(&rig.vault);
    let renamed = rig.call("renameTag", json!({"tag": "lead", "newTag": "lead/new"})).unwrap();
    let moved = rig.call("moveFile", json!({"vaultSubPath": "People", "newVaultSubPath": "CRM/Contacts"})).unwrap();
    rig.call("moveFile", json!({"vaultSubPath": "Acme", "newVaultSubPath": "Acme Ltd"})).unwrap();
    assert_eq!(
        [&renamed["queriesWithOldName"], &moved["queriesWithOldName"]],
        [&json!(["Home.md"]), &json!(["Other.base", "View.md"])]
    );
    let followed = leads.replace("Lead", "lead/new").replace("People", "CRM/Contacts").replace("Acme", "Acme Ltd");
    assert_eq!(rig.text("CRM/Contacts/Leads.base"), followed);
    assert_eq!(rig.call("queryNotes", json!({"base": "Leads"})).unwrap()["total"], 1);
    rig.undo_chain();
    assert_eq!(super::rig::snapshot(&rig.vault), before);
}

#[test]
fn tasks_are_those_of_the_dumps() {
    let Some(folder) = samples().map(|folder| folder.join("obsidian-oracle")) else { return };
    let mut compared = 0;
    for dump in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|file| file.is_file()).map(read) {
        let items = dump["cachedMetadata"]["listItems"].as_array().into_iter().flatten();
        let theirs =
            items.filter(|it| it["task"].is_string()).map(|it| json!([it["position"]["start"]["line"], it["task"]]));
        let ours = tasks::all(dump["fileContents"].as_str().unwrap());
        compared += ours.len();
        let ours = ours.iter().map(|task| json!([task.line - 1, task.symbol]));
        assert_eq!(Value::from_iter(ours), Value::from_iter(theirs), "{}", dump["filePath"]);
    }
    assert!(compared > 150, "only {compared} tasks were compared");
}

#[test]
fn the_demo_vault_has_the_tasks_and_broken_links_that_obsidian_finds() {
    let Some(folder) = samples() else { return };
    let notes = snapshot(&folder.join("demo-vault"));
    let mut files: Vec<_> =
        notes.iter().filter_map(|(path, bytes)| Some((&path[..], str::from_utf8(bytes.as_ref()?).unwrap()))).collect();
    // The samples lack the attachments.
    let resolved = read(folder.join("obsidian-oracle/metadataCache/resolvedLinks.json"));
    let targets = resolved.as_object().unwrap().values().flat_map(|targets| targets.as_object().unwrap().keys());
    files.extend(targets.filter(|path| !notes.contains_key(*path)).map(|path| (&path[..], "")));
    let rig = Rig::new(&files);

    let formats = rig.call("listTasks", json!({"folder": "Formats"})).unwrap();
    for note in ["Formats/Tasks Format.md", "Formats/Dataview Format.md"] {
        let field = |words: &str, name: &str| {
            let is_it = |it: &&Value| it["vaultSubPath"] == note && it["text"].as_str().unwrap().contains(words);
            formats["items"].as_array().unwrap().iter().find(is_it).unwrap()[name].clone()
        };
        for (day, name) in (13..).zip(["created", "scheduled", "start", "due", "done", "cancelled"]) {
            assert_eq!(field(&format!("Has a {name} date"), name), format!("2023-04-{day}"), "{note}");
        }
        for name in ["Lowest", "Low", "Medium", "High", "Highest"] {
            assert_eq!(field(&format!("{name} priority"), "priority"), name.to_lowercase(), "{note}");
        }
        assert_eq!([field("a done date", "status"), field("a cancelled date", "status")], ["done", "cancelled"]);
    }

    let unresolved = read(folder.join("obsidian-oracle/metadataCache/unresolvedLinks.json"));
    let theirs = unresolved
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(source, links)| links.as_object().unwrap().keys().map(move |link| format!("{source}: {link}")));
    let ours = rig.call("findBrokenLinks", json!({})).unwrap();
    let described = |it: &Value| format!("{}: {}", it["vaultSubPath"].as_str().unwrap(), it["link"].as_str().unwrap());
    let ours: BTreeSet<_> = ours["items"].as_array().unwrap().iter().map(described).collect();
    assert_eq!(ours, theirs.collect());
}
