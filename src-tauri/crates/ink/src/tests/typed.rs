use super::{BLACK, Drawn, stroke};
use crate::write::PageWriter;
use crate::{Colour, Pen, Style, read};

fn markdown(paragraphs: &[(Style, &str)]) -> String {
    read(&PageWriter::default().text(paragraphs).finish()).unwrap().text.unwrap().markdown()
}

#[test]
fn every_style_has_its_markdown() {
    let paragraphs = [
        (Style::Title, "Plan"),
        (Style::Subheading, "会议 🙂"),
        (Style::MinorHeading, "Minor"),
        (Style::Plain, "One\u{2028}two"),
        (Style::Numbered { depth: 0 }, "First"),
        (Style::Bullet { depth: 1 }, "Inner"),
        (Style::Numbered { depth: 0 }, "Second"),
        (Style::Checkbox { depth: 1, is_ticked: true }, "Done"),
    ];
    let expected =
        "# Plan\n\n## 会议 🙂\n\n### Minor\n\nOne  \ntwo\n\n1. First\n    - Inner\n2. Second\n    - [x] Done";
    assert_eq!(markdown(&paragraphs), expected);
}

#[test]
fn what_was_typed_stays_text_apart_from_tags_and_links() {
    for (typed, expected) in [
        ("# not a title", r"\# not a title"),
        ("2026. A year", r"2026\. A year"),
        ("<img src=x> ![a](b) *c*", r"\<img src=x> ![a]\(b) \*c\*"),
        ("#todo ask [[Kettles]] about snake_case", "#todo ask [[Kettles]] about snake_case"),
    ] {
        assert_eq!(markdown(&[(Style::Plain, typed)]), expected);
    }
}

#[test]
fn anchored_ink_and_highlights_follow_their_words_down_the_page() {
    let long = "A paragraph that wraps. ".repeat(20);
    let baselines = ["Short.", &long].map(|before| {
        let mut page = PageWriter::default();
        page.text(&[(Style::Plain, before), (Style::Plain, "THE END")]).highlight("END", Colour::exact(0xff00_ff00));
        page.anchor_to("THE END").stroke(&stroke(Pen::FINELINER, Colour::RED, 4.0, &[(0.0, 0.0), (100.0, 0.0)]));
        let drawn = Drawn::of(&page.finish());
        let (text, line, mark) = (drawn.extent(BLACK), drawn.extent(Colour::RED.as_ink().0), drawn.extent([0, 255, 0]));
        assert!((line.top + 2.0 - text.bottom).abs() <= 2.0, "{line:?} is not on the baseline of {text:?}");
        assert!(mark.top < line.top - 20.0 && mark.bottom > line.top && mark.left > text.left + 40.0, "{mark:?}");
        line.top
    });
    assert!(baselines[1] > baselines[0] + 200.0, "{baselines:?}");
}
