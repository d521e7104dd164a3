use proptest::prelude::*;

use super::*;

struct Vault {
    view: View,
    _scratch: tempfile::TempDir,
}

impl Vault {
    fn new(notes: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (root, home) = (scratch.path().join("vault"), Home::at(&scratch.path().join("home")).unwrap());
        std::fs::create_dir(&root).unwrap();
        notes.iter().for_each(|(name, text)| std::fs::write(root.join(name), text).unwrap());
        let view =
            View::guarding(root.canonicalize().unwrap(), home.clone(), home.agents(), &[], Default::default()).unwrap();
        Self { view, _scratch: scratch }
    }

    /// As after a start.
    fn index(&self) -> Arc<Index> {
        Index::new(&self.view, Arc::default())
    }

    fn write(&self, index: &Index, name: &str, text: &str) {
        std::fs::write(self.view.root().join(name), text).unwrap();
        index.watch.mark(Some(VaultPath::default().join(name)));
    }

    /// The names that match, best first. One that lacks a word ends in a question mark.
    fn find(&self, index: &Arc<Index>, query: Query, tag: Option<&str>) -> Vec<String> {
        let scope = Scope { tag: tag.map(str::to_owned), ..Scope::default() };
        let name = |hit: &Hit| [hit.file.entry.path.stem(), if hit.missing.is_empty() { "" } else { "?" }].concat();
        index.search(&self.view, query, &scope, 100).unwrap().best.iter().map(name).collect()
    }
}

#[test]
fn a_new_a_loaded_and_an_edited_index_give_the_same_ranked_answers() {
    let blob = format!("{}needle", "A".repeat(200));
    let notes = [
        ("Ann.md", "Met at the CAFÉ."),
        ("Robert.md", "---\naliases: [Bob]\ntags: [crm/lead]\n---\nmail ann@example.test"),
        ("Plans.md", "planning with Ann and Bob. Ann agreed, Bob too. budget ok #crm"),
        ("Other.md", "planning: budget only, ok? Straße, cafe\u{301}"),
        ("会议.md", "今天的会议记录"),
        ("Meeting.md", "议会和记录，会议 → ✓"),
        ("Drawing.md", &blob),
        ("Fees.md", "The retainer is too expensive. A follow up."),
        ("Terms.md", "# Retainer\nA follow-up was sent out."),
        ("Q3 v1.2.md", "We follow."),
    ];
    let cases = [
        ("ann", None, "Ann Plans Robert Other"),
        ("bob", None, "Robert Plans"),
        ("cafe", None, "Ann Other"),
        ("STRASSE", None, "Other"),
        ("\"budget ok\"", None, "Plans"),
        ("cafe \"budget ok\"", None, "Plans?"),
        ("ann@example.test", None, "Robert"),
        ("eve@example.test", None, ""),
        ("v1.2", None, "Q3 v1.2"),
        ("bob agreed", None, "Plans Robert?"),
        ("会议", None, "会议 Meeting"),
        ("会议记录", None, "会议"),
        ("今", None, "会议"),
        ("✓", None, "Meeting"),
        ("needle", None, "Drawing"),
        ("bob", Some("crm/lead"), "Robert"),
        ("bob", Some("crm"), "Robert Plans"),
        ("md", None, ""),
        ("retainer", None, "Terms Fees"),
        ("retainers expensive", None, "Fees Terms?"),
        ("Why is Robert's retainer so expensive?", None, "Robert? Fees? Terms?"),
        ("retianer exepnsive", None, "Fees Terms?"),
        ("\"retainers\"", None, ""),
        ("pensi", None, "Fees"),
        ("follow-up", None, "Terms Fees Q3 v1.2?"),
        ("the quokka", None, ""),
        ("wombat", None, ""),
        ("wombta", None, ""),
    ];
    let vault = Vault::new(&notes);
    let check = |index: &Arc<Index>| {
        for (typed, tag, expected) in cases {
            assert_eq!(vault.find(index, Query::words(typed).unwrap(), tag).join(" "), expected, "{typed}");
        }
    };
    check(&vault.index());
    let loaded = vault.index();
    check(&loaded);
    assert_eq!(loaded.on_disk(&vault.view).unwrap().change_count(), 0, "a loaded index reads no note");

    for (name, text) in &notes[1..7] {
        vault.write(&loaded, name, "wombat");
        loaded.files(&vault.view).unwrap();
        vault.write(&loaded, name, text);
    }
    check(&loaded);
    let mut packed = Catalogue::clone(&loaded.on_disk(&vault.view).unwrap());
    packed.pack();
    assert_eq!(packed.slots.len(), notes.len());
    *loaded.catalogue.lock() = Some(Arc::new(packed));
    check(&loaded);
}

#[test]
fn only_a_sentence_puts_a_note_with_all_words_below_others_and_only_a_long_one_that_scatters_them() {
    let padding = |times| "lorem ipsum ".repeat(times);
    let vault = Vault::new(&[
        ("Glossary.md", &format!("kettle {} descale vinegar", padding(500))),
        ("Diary.md", &format!("{0} We used vinegar to descale the kettle. {0}", padding(900))),
        ("Kettle.md", &format!("{} descale with vinegar", padding(900))),
        ("Page.md", &format!("kettle {} descale vinegar", padding(400))),
        ("Descale kettle.md", "Use citric acid."),
    ]);
    let index = vault.index();
    let find = |typed| vault.find(&index, Query::words(typed).unwrap(), None);
    for typed in ["descale kettle vinegar", "a kettle with vinegar"] {
        assert_eq!(find(typed)[4..], ["Descale kettle?"], "{typed}");
    }
    let sentence = "how do I descale a kettle with vinegar";
    assert_eq!(find(sentence)[3..], ["Descale kettle?", "Glossary"]);
    let found = index.search(&vault.view, Query::words(sentence).unwrap(), &Scope::default(), 10).unwrap();
    assert_eq!(Vec::from_iter(found.scattered), [VaultPath::default().join("Glossary.md")]);
    assert_eq!(find("I just need something more on vinegar"), find("vinegar"));
}

#[test]
fn a_saved_index_that_is_damaged_anywhere_is_not_loaded() {
    let vault = Vault::new(&[("Ann.md", "# Kettle\n- [ ] call")]);
    let index = vault.index();
    index.files(&vault.view).unwrap();
    let (file, sound) = (index.saved_file(), std::fs::read(index.saved_file()).unwrap());
    assert!(Catalogue::load(&file).is_some());
    for at in 0..sound.len() {
        let mut flipped = sound.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped[..], &sound[..at]] {
            std::fs::write(&file, damaged).unwrap();
            assert!(Catalogue::load(&file).is_none(), "{at}");
        }
    }
}

#[test]
fn a_pattern_reads_only_the_notes_with_its_literal_parts() {
    let vault =
        Vault::new(&[("a.md", "- [ ] Invoice 2026"), ("b.md", "- [x] kettle"), ("c.md", "[[Teapot]] 会议记录")]);
    let catalogue = vault.index().on_disk(&vault.view).unwrap();
    let cases = [
        (r"invoice \d+", [true, false, false]),
        (r"^\s*[-*] \[ \]", [true, false, false]),
        (r"ket+le|\bteapots?", [false, true, true]),
        (r"会议.录", [false, false, true]),
        (r"(kettle)?\d", [true, true, true]),
    ];
    for (typed, expected) in cases {
        let Query::Pattern(pattern) = Query::pattern(typed).unwrap() else { panic!() };
        assert_eq!(pattern.need.candidates(&catalogue), expected, "{typed}");
    }
}

#[test]
fn copies_of_many_notes_give_what_the_notes_do_and_keep_nothing_deleted() {
    let text = |number| format!("\u{feff}{} the meeting {number}", if number % 2 == 0 { "Café" } else { "Tea" });
    let notes: Vec<_> = (0..search::MANY_FILES + 2).map(|number| (format!("{number}.md"), text(number))).collect();
    let vault = Vault::new(&notes.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
    let (index, half) = (vault.index(), notes.len() / 2);
    let total =
        || index.search(&vault.view, Query::pattern(r"^\w{4} the").unwrap(), &Scope::default(), 1).unwrap().total;
    index.copy(&vault.view).unwrap();
    let files = index.files(&vault.view).unwrap();
    let copied = index.copies.measure(&files.iter().map(|file| &**file).collect::<Vec<_>>(), |_, text| text.to_owned());
    let read = files.iter().map(|file| Some(index.body(&vault.view, file).unwrap().text));
    assert_eq!((copied, total()), (read.collect(), half));

    vault.write(&index, "0.md", "Tea the end");
    assert_eq!(total(), half - 1);
    let texts = index.folder.join("texts");
    let holds_old_text = || std::fs::read_to_string(&texts).unwrap().contains("meeting 0");
    assert!(holds_old_text());
    index.copies.keep_only(&index.on_disk(&vault.view).unwrap());
    assert!(!holds_old_text());

    let sound = std::fs::read_to_string(&texts).unwrap();
    for damaged in [sound.replace("Tea ", "Teas").as_str(), &sound.replace(" the", " thy"), &sound[..4], ""] {
        std::fs::write(&texts, damaged).unwrap();
        assert_eq!(total(), half - 1);
    }
}

/// Characters that fold, change case or end terms in odd ways, and runs that are too long to be terms.
fn piece() -> impl Strategy<Value = String> {
    let odd = "a|b|ab|K|k|\u{212a}|s|ß|ẞ|ſ|é|e|\u{301}|İ|ı|i|Σ|ς|\u{345}|ι|ﬁ|½|会|议|ก|が|，| |  |-|---|[|]|'|’|1|\n|\r\n|\t|✓";
    let long = ["a".repeat(130), "-=".repeat(70)];
    proptest::sample::select(odd.split('|').map(str::to_owned).chain(long).collect::<Vec<_>>())
}

/// A pattern made from some of a note's own pieces, so that it often matches.
fn pattern_of(pieces: &[String], disguises: &[(usize, String)]) -> String {
    const FORMS: &str = r"@ @ @ @ @ @ @ (?:@)+ (?:@)* (@)? (?:@){2} (?:@){0} (?:@){1,3}? (?:@|%) (?:%|@|) (?:@%?)+ [@%] . \w* \b@ ^@ @$ (?-i:@) (?:@)+%*";
    let forms: Vec<_> = FORMS.split(' ').collect();
    let disguise = |(piece, (form, other)): (&String, &(usize, String))| {
        forms[form % forms.len()].replace('@', &regex::escape(piece)).replace('%', &regex::escape(other))
    };
    pieces.iter().zip(disguises).map(disguise).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn narrowing_loses_no_match(
        notes in prop::collection::vec(prop::collection::vec(piece(), 1..12), 12),
        patterns in prop::collection::vec((0..12_usize, 0..12_usize, prop::collection::vec((0..99_usize, piece()), 1..6)), 30),
    ) {
        let named: Vec<_> = notes.iter().enumerate().map(|(at, pieces)| (format!("{at:02}.md"), pieces.concat())).collect();
        let (first, later) = named.split_at(6);
        let vault = Vault::new(&first.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
        let index = vault.index();
        index.files(&vault.view).unwrap();
        later.iter().for_each(|(name, text)| vault.write(&index, name, text));

        for (note, start, disguises) in patterns {
            let typed = pattern_of(&notes[note][start % notes[note].len()..], &disguises);
            let query = Query::pattern(&typed).unwrap();
            let Query::Pattern(pattern) = &query else { panic!() };
            let scanned: Vec<_> = named.iter().filter(|(_, text)| pattern.regex.is_match(text)).map(|(name, _)| &name[..2]).collect();
            for (_, text) in &named {
                let snippet = Matches::of(&query, text).best().map(|line| line.snippet(text));
                prop_assert_eq!(snippet.is_some(), pattern.regex.is_match(text));
            }
            let mut found = vault.find(&index, query, None);
            found.sort();
            prop_assert_eq!(found, scanned, "{:?}", typed);
        }
    }
}
