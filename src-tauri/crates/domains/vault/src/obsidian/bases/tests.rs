//! The examples of Obsidian's manual ("Bases syntax", "Functions" and "Formulas"), and what it leaves open.

use serde_json::{Value, json};

use crate::obsidian::tests::rig::Rig;

const NOTE: &str = "---
price: 4.5
age: 2
status: Open
due_date: 2025-05-27
seen: 2025-05-27T23:59:59
tags: [urgent, a/b]
author: '[[Ann|Annie]]'
unquoted: [[Ann]]
authors: ['[[People/Ann]]', '[[Nobody]]']
values: [3, x, 7]
property: {subprop: 1}
Last Contact: '[[2025-01-02]]'
first_name: Ann
code: 2025-01-01
zip: 1234
count: '7'
topics: one
parcel: 90071992547409931
---
#inline/deep [[Ann]] ![[pic.png]]
";

fn rig() -> Rig {
    let types = r#"{"types": {"code": "text", "zip": "text", "count": "number", "topics": "multitext"}}"#;
    let ann = "---\ncity: Oslo\nnickname:\n---\n[[Note]]";
    Rig::new(&[("notes/Note.md", NOTE), ("People/Ann.md", ann), ("pic.png", ""), (".obsidian/types.json", types)])
}

fn check(cases: &[(&str, Value)]) {
    let rig = rig();
    for (source, expected) in cases {
        let answer = rig.call("queryNotes", json!({"folder": "notes", "select": [source]}));
        let answer = answer.unwrap_or_else(|error| panic!("{source}: {}", error.message));
        assert_eq!(answer["items"][0]["values"][source], *expected, "{source}");
    }
}

fn all_hold(sources: &[&str]) {
    check(&sources.iter().map(|source| (*source, json!(true))).collect::<Vec<_>>());
}

#[test]
fn the_manuals_functions_give_its_results() {
    check(&[
        (r#"if(price, price.toFixed(2) + " dollars")"#, json!("4.50 dollars")),
        (r#"if(nickname, "Modified")"#, json!(null)),
        ("(price / age).toFixed(2)", json!("2.25")),
        (r#"list("value")"#, json!(["value"])),
        (r#"number("3.4")"#, json!(3.4)),
        ("[number(true), max(1, 3, 2), min(4, 2)]", json!([1, 3, 2])),
        (r#"escapeHTML("<a & b>")"#, json!("&lt;a &amp; b&gt;")),
        ("123.toString()", json!("123")),
        (r#"due_date.format("YYYY-MM-DD HH:mm:ss")"#, json!("2025-05-27 00:00:00")),
        ("[seen.time(), seen.date(), seen.hour, seen.month]", json!(["23:59:59", "2025-05-27", 23, 5])),
        (r#"(now() - "3d").relative()"#, json!("3 days ago")),
        (r#""a,b,c,d".replace(/,/, "-")"#, json!("a-b,c,d")),
        (r#""a,b,c,d".replace(/,/g, "-")"#, json!("a-b-c-d")),
        (r#""a,b,c".replace(",", "$1")"#, json!("a$1b$1c")),
        (r#""John Smith".replace(/(\w+) (\w+)/, "$2, $1st")"#, json!("Smith, Johnst")),
        (r#""123".repeat(2)"#, json!("123123")),
        (r#""hello".reverse()"#, json!("olleh")),
        (r#"["hello".slice(1, 4), "héllo".slice(-4)]"#, json!(["ell", "éllo"])),
        (r#""a,b,c,d".split(",", 3)"#, json!(["a", "b", "c"])),
        (r#""a,b,c,d".split(/,/, 3)"#, json!(["a", "b", "c"])),
        (r#""hello world".title()"#, json!("Hello World")),
        (r#""  hi  ".trim()"#, json!("hi")),
        ("[(-5).abs(), (2.1).ceil(), (2.9).floor(), (2.5).round(), (2.3333).round(2)]", json!([5, 3, 2, 3, 2.33])),
        ("[(3.14159).toFixed(2), (2.5).toFixed(0), (1.005).toFixed(2)]", json!(["3.14", "3", "1.00"])),
        ("[1,2,3,4].filter(value > 2)", json!([3, 4])),
        ("[1,[2,3]].flat()", json!([1, 2, 3])),
        (r#"[1,2,3].join(",")"#, json!("1,2,3")),
        ("[1,2,3,4].map(value + 1)", json!([2, 3, 4, 5])),
        ("[1,2,3].reduce(acc + value, 0)", json!(6)),
        (r#"values.filter(value.isType("number")).reduce(if(acc == null || value > acc, value, acc), null)"#, json!(7)),
        ("[1,2,3].reverse()", json!([3, 2, 1])),
        ("[1,2,3,4].slice(1,3)", json!([2, 3])),
        ("[3, -1, 2, -4].sort()", json!([-4, -1, 2, 3])),
        (r#"["c", "a10", "A9"].sort()"#, json!(["A9", "a10", "c"])),
        ("[1,2,2,3].unique()", json!([1, 2, 3])),
        (r#"[{"a": 1, "b": 2}.keys(), {"a": 1, "b": 2}.values()]"#, json!([["a", "b"], [1, 2]])),
        (r#"[values[0], property.subprop, property["subprop"], note["price"], tags.length]"#, json!([3, 1, 1, 4.5, 2])),
        ("1 + age * (2 * 3) - 7 % 4 / 2", json!(11.5)),
        (r#"date("2024-12-01") + "1M" + "4h" + "3m""#, json!("2025-01-01T04:03:00")),
        (r#"(now() + "1d") - now()"#, json!(86_400_000)),
        (r#"due_date + "2w""#, json!("2025-06-10")),
        ("due_date + (duration('1d') * 2)", json!("2025-05-29")),
        (r#"if(due_date < now() && status != "Done", "Overdue", "")"#, json!("Overdue")),
        (r#"file.name.lower() + " - " + first_name"#, json!("note - Ann")),
        ("[file.path, file.folder, file.ext, file.size]", json!(["notes/Note.md", "notes", "md", NOTE.len()])),
        ("[file.tags, file.embeds]", json!([["#a/b", "#inline/deep", "#urgent"], ["[[pic.png]]"]])),
        ("file.backlinks", json!(["People/Ann.md"])),
        (r#"[link("filename", "display"), file.asLink()]"#, json!(["[[filename|display]]", "[[notes/Note]]"])),
        (r#"[file(link("[[Ann]]")).path, author.asFile().properties.city]"#, json!(["People/Ann.md", "Oslo"])),
    ]);
}

#[test]
fn the_manuals_conditions_hold() {
    all_hold(&[
        r#"1.isTruthy() && !5.isEmpty() && "".isEmpty() && !"Hello world".isEmpty() && {}.isEmpty()"#,
        r#""hello".contains("ell") && "hello".containsAll("h", "e") && "hello".containsAny("x", "y", "e")"#,
        r#""hello".endsWith("lo") && "hello".startsWith("he") && !"hello".containsAll("h", "x")"#,
        "[1,2,3].contains(2) && [1,2,3].containsAll(2,3) && [1,2,3].containsAny(3,4) && ![1,2,3].isEmpty()",
        r#"/abc/.matches("abcde") && !/^b/.matches("abc") && /B/i.matches("abc")"#,
        r#"file.mtime > now() - "1 week" && file.ctime > now() - '7d' && file.ctime < now() + "1 hour""#,
        r#"file.hasTag("x", "inline") && !file.hasTag("deep") && tags.contains("urgent") && file.tags.contains("a")"#,
        r#"file.inFolder("notes") && !file.inFolder("note") && file.hasProperty("age") && !file.hasProperty("x")"#,
        r#"file.hasLink("People/Ann") && file.hasLink(author) && file.hasLink("Nobody") && !file.hasLink(file)"#,
        r#"author.linksTo(file) && author == link("People/Ann.md") && author == file("Ann") && author != file"#,
        r#"authors.contains(author) && authors.contains(link("Nobody")) && !authors.contains(link("Other"))"#,
        "true || false && false",
    ]);
}

#[test]
fn values_are_taken_as_people_write_them() {
    all_hold(&[
        r#"last_contact < today() - "30d" && lastContact + "1d" == date("2025-01-03")"#,
        r#"due_date == "2025-05-27" && due_date < "2025-06-01" && seen == due_date && due_date.startsWith("2025")"#,
        r#"(date("2025-06-26") - due_date).days == 30 && date("2025-06-26") - due_date >= "30d""#,
        r#"date("2024-01-31") + "1M" == date("2024-02-29")"#,
        r#"author == "Ann" && unquoted == author && status != "open" && status.contains("open")"#,
        r#"nickname.isEmpty() && !(nickname < today()) && !(nickname >= 0) && (nickname + "1d").isEmpty()"#,
        r#"code.isType("string") && zip.isType("string") && count + 1 == 8 && topics.length == 1"#,
        r#"parcel == "90071992547409931" && parcel != "90071992547409932""#,
        "(1 / 0).isEmpty()",
    ]);
}

#[test]
fn a_fault_is_an_error_that_names_it() {
    let (rig, deep, long) = (rig(), "(".repeat(4000), format!("1{}", "+1".repeat(4000)));
    let cases = [
        ("stauts == 1", "No note has a property stauts. Notes have (type, count): status (string, 1)"),
        ("nothing", "note[\"Last Contact\"] (link, 1)"),
        ("status == Open", "property Open"),
        ("status = 'Open'", "Compare with =="),
        ("price > 1 and age > 1", "It has and where"),
        ("status.contians('x')", "contians() is not supported. Did you mean contains"),
        ("contains(status, 'x')", "x.contains(…)"),
        ("dateformat(seen)", "dateformat() is not supported"),
        ("file.cday", "There is no file.cday"),
        ("due_date.yaer > 1", "has no field yaer"),
        ("due_date < today() - '30 dayz'", "30 dayz"),
        ("due_date < today() + '30 dayz'", "30 dayz"),
        ("due_date < today() - 30", "a duration is such as"),
        ("due_date < today() - 30d", "stands in quotes"),
        ("due_date > 2025-01-01", "date(\"2025-01-01\")"),
        ("due_date > date('1/2/2025')", "date() cannot take"),
        ("today() - due_date > 30", "milliseconds"),
        ("status > 3", "cannot be compared"),
        ("price.isType('int')", "int is none of"),
        ("file.hasTag('urgnet')", "No note has the tag urgnet. The vault has urgent"),
        ("file.inFolder('Peple')", "folder Peple"),
        ("file.hasProperty('prise')", "property prise"),
        ("formula.total", "no formula total"),
        ("author == this", "no base was given"),
        ("if(price)", "too few arguments"),
        ("/(?=a)/.matches(status)", "look-around"),
        ("status == 'Open", "closing '"),
        ("price >", "It ends where"),
        (&deep, "nested more than"),
        (&long, "nested more than"),
        ("'x'.repeat(99999999999999999999999)", "too many steps"),
        ("'x'.repeat(99).split('').reduce(acc + acc, 'x')", "too many steps"),
        ("'x'.repeat(99).split('').reduce([acc], 0)", "too large a value"),
        ("'A'.repeat(499999).split(/.*[^A-Z]|[A-Z]/)", "too many steps"),
        ("/(a{99}){99}b/.matches('a'.repeat(999999))", "too many steps"),
        ("'x'.repeat(9999).replace(/x/g, 'y'.repeat(99999))", "too many steps"),
    ];
    for (filter, expected) in cases {
        let answer = rig.call("queryNotes", json!({"where": filter}));
        assert!(answer.as_ref().is_err_and(|error| error.message.contains(expected)), "{filter}: {answer:?}");
    }
}

#[test]
fn the_deepest_expression_and_a_long_one_run() {
    let deep = format!("{}price{}", "list(".repeat(60), ")".repeat(60));
    let long = format!("{}true", "age == 1 || ".repeat(500));
    check(&[(&deep[..], json!([4.5]))]);
    assert_eq!(rig().call("queryNotes", json!({"where": long})).unwrap()["total"], 2);
}

#[test]
fn no_run_of_tokens_panics() {
    use proptest::prelude::*;
    let words = "price tags due_date author file note formula this value ( ) [ ] { } , . : + - * / % ! == < && 0 2.5 \
                 99999999999999999999 'é' '' '-1e99y' /a*/g \\ \" .slice( .repeat( .round( .split( \
                 .map( .format( .join( if( date(";
    let (rig, words) = (rig(), words.split(' ').collect::<Vec<_>>());
    proptest!(|(tokens in prop::collection::vec(prop::sample::select(words), 1..9))| {
        let answer = rig.call("queryNotes", json!({"where": tokens.concat()}));
        prop_assert!(answer.err().is_none_or(|error| error.code != salver_core::Code::Internal));
    });
}
