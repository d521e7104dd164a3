//! The `.highlights` files of firmware 2.7 to 2.15, which hold a passage as one entry for each line.

use salver_ink::{Colour, Highlight, Rect};
use serde_json::Value;

use super::entries::{list, number};

/// In characters of the page's text: what a line break can take up.
const WIDEST_GAP: i64 = 2;

pub fn read(json: &Value) -> Vec<Highlight> {
    let mut entries: Vec<_> = list(&json["highlights"]).iter().flat_map(list).collect();
    entries.sort_by_key(|entry| number(&entry["start"]));
    let (mut passages, mut end_before) = (Vec::<Highlight>::new(), None::<i64>);
    for entry in entries {
        let (text, start) = (entry["text"].as_str().unwrap_or_default(), number(&entry["start"]));
        let colour = Colour::numbered(number(&entry["color"]).and_then(|id| id.try_into().ok()).unwrap_or(3));
        let rects = list(&entry["rects"]).iter().map(|rect| {
            let [x, y, width, height] =
                ["x", "y", "width", "height"].map(|key| rect[key].as_f64().unwrap_or(0.0) as f32);
            Rect::new(x, y, width, height)
        });
        let gap = start.zip(end_before).map(|(start, end)| start.saturating_sub(end));
        match passages.last_mut() {
            Some(passage) if passage.colour == colour && gap.is_some_and(|gap| (0..=WIDEST_GAP).contains(&gap)) => {
                passage.text.extend([if gap == Some(0) { "" } else { " " }, text]);
                passage.rects.extend(rects);
            }
            _ => passages.push(Highlight::new(
                text.into(),
                colour,
                start.and_then(|at| at.try_into().ok()),
                rects.collect(),
            )),
        }
        end_before = start.zip(number(&entry["length"])).map(|(start, length)| start.saturating_add(length));
    }
    passages
}
