//! The numbers of Word's lists and headings. The file stores only how to count, and people cite "clause 3.2".

use std::collections::HashMap;

use roxmltree::Node;

use super::package::{child, children, setting};

const LEVELS: usize = 9;
const ROMAN: [(u32, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

#[derive(Default)]
pub(super) struct Numbering {
    lists: HashMap<String, List>,
    /// By definition, since lists that share one go on counting where the other stopped.
    counts: HashMap<String, [Option<u32>; LEVELS]>,
}

struct List {
    definition: String,
    levels: [Level; LEVELS],
    /// Each holds once, when the list first uses that level.
    restarts: [Option<u32>; LEVELS],
}

#[derive(Clone, Default)]
struct Level {
    start: u32,
    format: String,
    /// Such as "%1.%2".
    pattern: String,
    /// It shows the levels above it in digits, whatever their own formats.
    is_legal: bool,
}

impl Level {
    fn of(node: Node) -> Self {
        Self {
            start: setting(node, &["start"]).and_then(|start| start.parse().ok()).unwrap_or(0),
            format: setting(node, &["numFmt"]).unwrap_or_default().to_owned(),
            pattern: setting(node, &["lvlText"]).unwrap_or_default().to_owned(),
            is_legal: child(node, &["isLgl"]).is_some(),
        }
    }
}

impl Numbering {
    pub fn of(root: Node) -> Self {
        let definitions = || children(root, "abstractNum");
        let by_id: HashMap<_, _> = definitions().filter_map(|it| Some((it.attribute("abstractNumId")?, it))).collect();
        let by_style: HashMap<_, _> = definitions().filter_map(|it| Some((setting(it, &["styleLink"])?, it))).collect();
        let depth_of = |node: Node| node.attribute("ilvl")?.parse().ok().filter(|depth: &usize| *depth < LEVELS);
        let list = |node: Node| {
            let named = by_id.get(setting(node, &["abstractNumId"])?)?;
            let definition = *setting(*named, &["numStyleLink"]).and_then(|it| by_style.get(it)).unwrap_or(named);
            let (mut levels, mut restarts) = (<[Level; LEVELS]>::default(), [None; LEVELS]);
            for level in children(definition, "lvl") {
                levels[depth_of(level)?] = Level::of(level);
            }
            for change in children(node, "lvlOverride") {
                let Some(depth) = depth_of(change) else { continue };
                if let Some(level) = child(change, &["lvl"]) {
                    levels[depth] = Level::of(level);
                }
                restarts[depth] = setting(change, &["startOverride"]).and_then(|start| start.parse().ok());
            }
            let definition = definition.attribute("abstractNumId")?.to_owned();
            Some((node.attribute("numId")?.to_owned(), List { definition, levels, restarts }))
        };
        Self { lists: children(root, "num").filter_map(list).collect(), counts: HashMap::new() }
    }

    /// Counts one more item, and gives what stands before it.
    pub fn next(&mut self, list: &str, depth: usize) -> Option<String> {
        let List { definition, levels, restarts } = self.lists.get_mut(list)?;
        let (level, counts) = (levels.get(depth)?, self.counts.entry(definition.clone()).or_default());
        let following = counts[depth].map_or(level.start, |count| count.saturating_add(1));
        counts[depth] = Some(restarts[depth].take().unwrap_or(following));
        counts[depth + 1..].fill(None);
        if level.format == "bullet" {
            return Some("-".into());
        }
        let mut marker = level.pattern.clone();
        for (index, above) in levels.iter().enumerate().take(depth + 1) {
            let format = if level.is_legal { "decimal" } else { above.format.as_str() };
            let number = written(*counts[index].get_or_insert(above.start), format);
            marker = marker.replace(&format!("%{}", index + 1), &number);
        }
        Some(marker).filter(|marker| !marker.is_empty())
    }
}

fn written(number: u32, format: &str) -> String {
    let lower = match (format, number) {
        ("none", _) => String::new(),
        ("decimalZero", _) => format!("{number:02}"),
        // After z comes aa, and then bb.
        ("lowerLetter" | "upperLetter", 1..=780) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26) as usize)
        }
        ("lowerRoman" | "upperRoman", 1..4000) => {
            let (mut left, mut letters) = (number, String::new());
            for (worth, sign) in ROMAN {
                letters += &sign.repeat((left / worth) as usize);
                left %= worth;
            }
            letters
        }
        _ => number.to_string(),
    };
    if format.starts_with("upper") { lower.to_uppercase() } else { lower }
}
