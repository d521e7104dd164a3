//! A template's placeholders in its properties. `{{date}}` and `<% … %>` are meant as text, but YAML finds syntax in them.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::frontmatter::Properties;

/// With a quotation mark or an escape in it, a pair of braces could hide a real property from vetting.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\{\{[^{}"'\\\n]+\}\}|<%[^\n]+?%>"#).expect("the pattern is valid"));
/// Unicode's characters for private use.
const MASKS: std::ops::RangeInclusive<char> = '\u{f0000}'..='\u{f00ff}';

pub(super) struct Masked {
    /// Each placeholder is a plain word of the same length here, so every offset holds for the original too.
    pub yaml: String,
    hidden: Vec<(String, String)>,
}

impl Masked {
    /// Returns `None` if there is no placeholder.
    pub fn of(yaml: &str) -> Option<Self> {
        let (mut marks, mut hidden) = (MASKS.filter(|mark| !yaml.contains(*mark)), Vec::new());
        let masked = PLACEHOLDER.replace_all(yaml, |found: &Captures| {
            let Some(mark) = marks.next() else { return found[0].to_owned() };
            let mask = format!("{mark}{}", "_".repeat(found[0].len() - mark.len_utf8()));
            hidden.push((mask.clone(), found[0].to_owned()));
            mask
        });
        let yaml = masked.into_owned();
        (!hidden.is_empty()).then_some(Self { yaml, hidden })
    }

    pub fn restore(&self, properties: Properties) -> Properties {
        properties.into_iter().map(|(name, value)| (self.text(name), self.value(value))).collect()
    }

    fn value(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => self.restore(fields).into(),
            other => other,
        }
    }

    fn text(&self, text: String) -> String {
        self.hidden.iter().fold(text, |text, (mask, placeholder)| text.replace(mask, placeholder))
    }
}

#[test]
fn a_template_has_properties_that_can_be_read_and_set() {
    use serde_json::json;

    let values = ["{{date}}", "{{date:MMM D, YYYY}} at {{time}}", "{{date}}T{{time}}", "<% tp.f({a: 1}) %>"];
    for value in values {
        let note = format!("---\na: {value}\nq: \"<% tp.f(\"x\") %>\"\ntags: [daily, {{{{title}}}}]\nn: 1\n---\n");
        let expected = json!({"a": value, "q": "<% tp.f(\"x\") %>", "tags": ["daily", "{{title}}"], "n": 1});
        assert_eq!(Value::from(super::frontmatter::read(&note).unwrap()), expected);
        let set = |name: &str| super::properties::update(&note, Properties::from_iter([(name.into(), 2.into())]), &[]);
        assert_eq!(set("n").unwrap(), note.replace("n: 1", "n: 2"));
        assert_eq!(set("a").unwrap(), note.replacen(value, "2", 1));
    }
    assert!(super::frontmatter::read("---\na: {{date}}\nb: [\n---\n").is_err());
}
