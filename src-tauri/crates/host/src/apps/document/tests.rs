use serde_json::json;

use super::*;

fn strict(text: &str) -> Box<dyn Document + '_> {
    parse(text, Syntax::Json, "servers").unwrap()
}

#[test]
fn an_entry_is_added_in_the_style_of_the_file() {
    let cases = [
        ("", "{\n  'servers': {\n    'salver': {\n      'a': 1\n    }\n  }\n}\n"),
        ("{}", "{\n  'servers': {\n    'salver': {\n      'a': 1\n    }\n  }\n}"),
        ("{'z':1.50}", "{'z':1.50,'servers':{'salver':{'a':1}}}"),
        (
            "\u{feff}{\r\n\t'servers': {}\r\n}",
            "\u{feff}{\r\n\t'servers': {\r\n\t\t'salver': {\r\n\t\t\t'a': 1\r\n\t\t}\r\n\t}\r\n}",
        ),
        (
            "{\n    'servers': {\n\n        '张': []\n\n    }\n}\n",
            "{\n    'servers': {\n\n        '张': [],\n        'salver': {\n            'a': 1\n        }\n\n    }\n}\n",
        ),
        ("{'servers':{'salver':7, 'b':2}}", "{'servers':{'salver':{'a':1}, 'b':2}}"),
        ("{'servers':{},'servers':{'b':2}}", "{'servers':{},'servers':{'b':2,'salver':{'a':1}}}"),
    ];
    for (before, after) in cases {
        let added = strict(&before.replace('\'', "\"")).with("salver", &json!({"a": 1}));
        assert_eq!(added, after.replace('\'', "\""));
        assert_eq!(strict(&added).server("salver"), Some(json!({"a": 1})));
    }
}

#[test]
fn removing_undoes_adding() {
    let texts = [
        "{}\n",
        "{ 'a' : '\\u00e9\\/' }",
        "\u{feff}{\r\n  'servers': {},\r\n  'b': 1e3\r\n}\r\n\r\n",
        "{\n\n\t'servers': {\n\t\t'x': {'salver': 1}  \n\n\t}\n}",
        "{'servers':{'x':{}},'a':[]}",
    ];
    for text in texts.map(|text| text.replace('\'', "\"")) {
        let before = strict(&text);
        assert_eq!(before.without("salver", true), None);
        let added = before.with("salver", &json!({"command": "C:\\a \"b\"", "args": []}));
        assert_eq!(strict(&added).without("salver", before.servers().is_none()), Some(text.clone()));
    }
}

#[test]
fn a_first_entry_is_removed_with_its_comma() {
    let text = "{\"servers\": {\n  \"salver\": {},\n  \"b\": 2\n}}";
    assert_eq!(strict(text).without("salver", true).unwrap(), "{\"servers\": {\n  \"b\": 2\n}}");
}

#[test]
fn what_strict_json_rejects_is_refused_with_line_and_cause() {
    let cases = [
        ("{\n\"a\": 1,\n}", "line 2: Trailing commas are not allowed"),
        ("{\n\n// note\n}", "line 3: Comments are not allowed"),
        ("{\"a\": 1\n\"b\": 2}", "Expected comma"),
        ("{'a': 1}", "line 1: Single-quoted strings are not allowed"),
        ("{\n\"a\": \"C:\\Users\"}", "line 2: Invalid escape"),
        ("{\n\u{a0}\"a\": 1}", "line 2: Column 1 has a character"),
        ("{\"a\": \"\t\"}", "line 1: "),
        ("{\"a\": {", "line 1: Unterminated object"),
        ("{}\n{}", "line 2: Text cannot contain more than one JSON value"),
        ("\n[]", "line 2: The whole file must be an object"),
        ("{\n\"servers\": []}", "line 2: servers must be an object"),
    ];
    for (text, expected) in cases {
        let refusal = parse(text, Syntax::Json, "servers").err().unwrap().to_string();
        assert!(refusal.contains(expected), "{text:?}: {refusal}");
    }
}

/// Each text has its entry between « and », and a comma that comes with it as ¸.
fn check_adding(syntax: Syntax, cases: &[&str]) {
    for case in cases {
        let case = case.replace('\'', "\"");
        let (start, end) = (case.find('«').unwrap(), case.find('»').unwrap() + '»'.len_utf8());
        let before = [&case[..start], &case[end..]].concat().replace('¸', "");
        let after = case.replace(['«', '»'], "").replace('¸', ",");
        let (old, new) = (parse(&before, syntax, "servers").unwrap(), parse(&after, syntax, "servers").unwrap());
        assert_eq!(old.with("salver", &json!({"a": 1})), after);
        assert_eq!(new.server("salver"), Some(json!({"a": 1})));
        assert_eq!(new.without("salver", old.servers().is_none()).unwrap(), before);
    }
}

#[test]
fn comments_stay_with_what_they_describe() {
    check_adding(
        Syntax::Jsonc,
        &[
            "// mine\n{\n  'x': 1¸ // why «\n  'servers': {\n    'salver': {\n      'a': 1\n    }\n  }»\n  // last\n}",
            "{\r\n  'servers': {\r\n    'b': 2, /* c */ // d«\r\n    'salver': {\r\n      'a': 1\r\n    },»\r\n  },\r\n}",
            "{\n  'servers': { // none yet«\n    'salver': {\n      'a': 1\n    }»\n    // 'old': {}\n  }\n}",
            "{'servers': {'b': 2«,'salver':{'a':1}» // c\n}}",
        ],
    );
    let added = parse("// only this", Syntax::Jsonc, "servers").unwrap().with("salver", &json!(1));
    assert!(added.starts_with("// only this\n{\n"), "{added}");
}

#[test]
fn a_table_is_added_at_the_end_of_toml() {
    check_adding(
        Syntax::Toml,
        &[
            "«[servers.salver]\na = 1\n»",
            "\u{feff}# mine\r\n[servers.b] # c\r\nx = 1.50\r\n\r\n[other]\r\n«\r\n[servers.salver]\r\na = 1\r\n»",
            "servers.b.x = 1\n«\n[servers.salver]\na = 1\n»",
            "servers = {« salver = { a = 1 },» b = 2 }\n",
            "servers = {« salver = { a = 1 }»}\n",
        ],
    );
}

#[test]
fn a_server_is_removed_in_any_form_and_its_neighbours_stay() {
    let cases = [
        (
            Syntax::Toml,
            "[servers.'salver']\nargs = [\n 1,\n] # gone\n# next\n[b]\n[servers.salver.env]\nA = 1",
            "# next\n[b]\n",
        ),
        (Syntax::Toml, "[servers]\nsalver.a = 1\nb = 2\nsalver.env.A = 1\n", "[servers]\nb = 2\n"),
        (Syntax::Toml, "[servers]\nsalver = { a = 1 }\nb = 2\n", "[servers]\nb = 2\n"),
        (Syntax::Toml, "servers = { b = 2, salver = {} }", "servers = { b = 2 }"),
        (Syntax::Jsonc, "{'servers': { // c\n 'salver': 1, 'b': 2 }}", "{'servers': { // c\n 'b': 2 }}"),
        (Syntax::Jsonc, "{'servers': {'b': 2, // c\n 'salver': 1 }}", "{'servers': {'b': 2 // c\n }}"),
    ];
    for (syntax, before, after) in cases {
        let rest = parse(&before.replace('\'', "\""), syntax, "servers").unwrap().without("salver", true);
        assert_eq!(rest.unwrap(), after.replace('\'', "\""));
    }
}

#[test]
fn half_an_emoji_is_kept_as_it_is() {
    let text = r#"{"history":"a\ud83d","servers":{"b":"\ud83d\ude00 C:\\ud83d"}}"#;
    assert_eq!(strict(text).server("b"), Some(json!(r"😀 C:\ud83d")));
    assert_eq!(strict(text).with("salver", &json!(1)), text.replace("}}", r#","salver":1}}"#));
}
