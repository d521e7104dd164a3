use serde_json::json;

use super::*;

fn read(text: &str) -> Parsed {
    super::read(text, &[])
}

const CLEAN: &str =
    "---\nagent_id: tidy\nschedule: \"*/15 * * * *\"\nenabled: false\ntools:\n  - a\n  - b\n---\nDo it.\n\nNow.\n";

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = read(CLEAN);
    assert_eq!(clean.agent().unwrap().tools, ["a", "b"]);
    let variants = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("\n{}", CLEAN.replace("---\n", "--- \n").trim_end()),
        CLEAN.replace("\"*/15 * * * *\"", "*/15  *  * * *  # often"),
        CLEAN.replace("false", "No"),
        CLEAN.replace("enabled: ", "Enabled:\u{a0}").replacen('"', "“", 1).replacen('"', "”", 1),
        CLEAN.replace("\n  - a\n  - b", " [a, 'b', a]"),
        CLEAN.replace("\n  - a\n  - b", " a, b"),
        CLEAN.replace("  - ", "- ").replace("- b", "- b\n-"),
        CLEAN.replace("enabled", "tags: [x]\naliases:\ncreated: 2026-10-27\nmodel:\nenabled"),
    ];
    for text in variants {
        assert_eq!(read(&text), clean, "{text}");
    }
    assert_eq!(read(&CLEAN.replace("*/15", "1, 3")), read(&CLEAN.replace("*/15", "1,3")));
}

#[test]
fn half_of_a_saved_file_is_broken_or_has_its_whole_header() {
    for end in 0..CLEAN.len() {
        let half = read(&CLEAN[..end]);
        assert!(half.agent().is_none_or(|agent| !agent.enabled && agent.tools == ["a", "b"]), "{}", &CLEAN[..end]);
    }
}

#[test]
fn a_finding_names_its_line_and_cause() {
    let long = "Fixed text. ".repeat(40);
    let cases = [
        ("Just a note".to_owned(), "line 1: An agent's file starts"),
        (CLEAN.replace("b\n---", "b"), "line 1: This --- is never closed"),
        (CLEAN.replace("agent_id: tidy\n", ""), "line 1: agent_id is missing"),
        (CLEAN.replace("tidy", "../up"), "line 2: An agent's id"),
        (CLEAN.replace("*/15", "*/90"), "line 3: The step for the minute"),
        (CLEAN.replace("schedule", "shedule"), "line 3: Salver ignores shedule. Did you mean schedule?"),
        (CLEAN.replace("enabled: false", "description: a: b"), "line 4: This is not valid YAML"),
        (CLEAN.replace("enabled: false", "agent_id: twice"), "line 4: agent_id is given twice"),
        (CLEAN.replace("schedule", "cron"), "line 3: Salver ignores cron. Did you mean schedule?"),
        (CLEAN.replace("enabled: false", "max_turns: 3"), "line 4: A run that uses over"),
        (
            CLEAN.replace("enabled: false", "timezone: Europe/Olso"),
            "line 4: \"Europe/Olso\" is not a time zone. Did you mean Europe/Oslo",
        ),
        (CLEAN.replace("enabled: false", "max_cost_usd: 0,50"), "line 4: max_cost_usd is \"0,50\""),
        (CLEAN.replace("enabled: false", "max_turns: 0"), "line 4: max_turns is \"0\""),
        (CLEAN.replace("Do it.\n\nNow.\n", "\n"), "line 8: The prompt is missing"),
        (CLEAN.replace("Now.", "${START_EPOC}"), "line 11: ${START_EPOC} is left as it is"),
        (CLEAN.replace("Do it.", "${START_EPOCH}").replace("Now.", &long), "line 9: This variable changes"),
    ];
    for (text, expected) in cases {
        let found: Vec<_> = read(&text).findings.iter().map(ToString::to_string).collect();
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{found:?}\n{text}");
    }
}

#[test]
fn setting_a_key_keeps_every_other_byte() {
    let text = format!("\u{feff}{}", CLEAN.replace("false", "false  # for now\n\n# Its tools").replace('\n', "\r\n"));
    let cases = [
        ("enabled", json!(true), "false", "true"),
        ("schedule", json!("0 0 9 ? * 2#1"), "\"*/15 * * * *\"", "0 0 9 ? * 2#1"),
        ("tools", json!(["c"]), "  - a\r\n  - b", "  - c"),
        ("model", json!("a\nb: c"), "b\r\n---", "b\r\nmodel: \"a\\nb: c\"\r\n---"),
    ];
    for (key, value, old, new) in cases {
        assert_eq!(set_key(&text, key, &value).unwrap(), text.replace(old, new));
    }
    assert_eq!(set_prompt(&text, "A\nB").unwrap(), text.replace("Do it.\r\n\r\nNow.", "A\r\nB"));
}

#[test]
fn variables_become_whole_seconds_in_milliseconds() {
    let text = "${START_EPOCH} ${START_EPOCH}000 ${LAST_SUCCESS_EPOCH} ${LAST_SUCCESS_EPOCH}000 ${OTHER}";
    assert_eq!(prompt::fill(text, 1_793_111_400_567, None), "1793111400000 1793111400000 0 0 ${OTHER}");
    assert_eq!(prompt::split("Fixed.\n\nAt\n${START_EPOCH}.\n\nMore."), ("Fixed.\n\n", "At\n${START_EPOCH}.\n\nMore."));
}
