//! The variables in a prompt, and the part before them that a cache can keep between runs.

use salver_core::clock::Millis;
use salver_core::suggest;

use super::{Finding, Severity};

const START: &str = "${START_EPOCH}";
const LAST_SUCCESS: &str = "${LAST_SUCCESS_EPOCH}";
/// Fixed text after a variable cannot be cached. Below this many characters, that costs too little to mention.
const WORTH_CACHING: usize = 400;

fn first_variable(text: &str) -> Option<usize> {
    [START, LAST_SUCCESS].iter().filter_map(|variable| text.find(variable)).min()
}

/// Splits a prompt before the first paragraph that has a variable. The first part is the same in every run.
pub fn split(prompt: &str) -> (&str, &str) {
    let paragraph = |at: usize| prompt[..at].rfind("\n\n").map_or(0, |gap| gap + 2);
    prompt.split_at(first_variable(prompt).map_or(prompt.len(), paragraph))
}

pub fn fill(text: &str, start: Millis, last_success: Option<Millis>) -> String {
    [(START, start), (LAST_SUCCESS, last_success.unwrap_or(0))].iter().fold(text.to_owned(), |text, (variable, at)| {
        let value = (at - at % 1000).to_string();
        // The value is in milliseconds. Some prompts expect seconds and append "000", which must not be added to it
        // again.
        text.replace(&format!("{variable}000"), &value).replace(variable, &value)
    })
}

/// `body` starts on `first_line` of its file.
pub(super) fn findings(body: &str, first_line: usize) -> Vec<Finding> {
    if body.trim().is_empty() {
        return vec![
            Severity::Error
                .at(first_line - 1, "The prompt is missing. Write what the agent should do below this line."),
        ];
    }
    let line = |at: usize| first_line + body[..at].matches('\n').count();
    let mut findings = Vec::new();
    for (at, _) in body.match_indices("${") {
        let Some(written) = body[at..].split_inclusive('}').next().filter(|it| it.len() < 40 && it.ends_with('}'))
        else {
            continue;
        };
        if let [meant] = suggest::nearest(written, [START, LAST_SUCCESS], 1)[..]
            && meant != written
        {
            findings.push(Severity::Warning.at(line(at), format!("{written} is left as it is. Did you mean {meant}?")));
        }
    }
    let fixed = split(body)
        .1
        .lines()
        .filter(|line| first_variable(line).is_none())
        .map(|line| line.chars().count())
        .sum::<usize>();
    if fixed >= WORTH_CACHING
        && let Some(at) = first_variable(body)
    {
        let message = format!(
            "This variable changes with every run, so {fixed} characters of fixed text from this paragraph on cannot be \
             cached between runs. Move it to a paragraph of its own at the end of the prompt."
        );
        findings.push(Severity::Hint.at(line(at), message));
    }
    findings
}
