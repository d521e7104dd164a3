//! An expression's text, cut into words, numbers, texts, patterns and marks.

/// Longer marks come before those that they start with.
const MARKS: [&str; 23] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "(", ")", "[", "]", "{", "}", ",", ".",
    ":",
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Word(String),
    Number(f64),
    Text(String),
    Pattern { source: String, flags: String },
    Mark(&'static str),
}

/// Returns each token with the text that it was read from, or what is wrong.
pub(super) fn read(source: &str) -> Result<Vec<(Token, &str)>, String> {
    let (mut tokens, mut rest) = (Vec::<(Token, &str)>::new(), source.trim());
    while let Some(first) = rest.chars().next() {
        let follows_value = tokens.last().is_some_and(|(last, _)| match last {
            Token::Mark(mark) => [")", "]", "}"].contains(mark),
            _ => true,
        });
        let (token, length) = match first {
            '"' | '\'' => text(rest, first)?,
            '/' if !follows_value => pattern(rest)?,
            '0'..='9' => number(rest)?,
            '“' | '”' | '‘' | '’' => {
                return Err(format!("{first} is a curly quotation mark. Use a straight one."));
            }
            _ if is_in_word(first) => {
                let word = run(rest, is_in_word);
                (Token::Word(word.to_owned()), word.len())
            }
            _ => mark(rest, first)?,
        };
        tokens.push((token, &rest[..length]));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// Whether a property of this name can be written without `note["…"]`.
pub(super) fn is_word(name: &str) -> bool {
    name.chars().all(is_in_word) && name.starts_with(|c: char| !c.is_ascii_digit())
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii() && !c.is_whitespace()
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn mark(rest: &str, first: char) -> Result<(Token, usize), String> {
    if rest.starts_with("=>") {
        return Err("=> is not supported. In filter and map, the item is called value: x.filter(value > 2).".into());
    }
    let known = MARKS.iter().find(|mark| rest.starts_with(**mark));
    known.map(|mark| (Token::Mark(mark), mark.len())).ok_or_else(|| {
        let instead = match first {
            '=' => " Compare with == or !=.",
            '&' | '|' => " Join conditions with && or ||.",
            '#' => " For a tag, write file.hasTag(\"name\").",
            '?' => " Use if(condition, then, otherwise).",
            _ => "",
        };
        format!("{first} is not an operator.{instead}")
    })
}

fn number(rest: &str) -> Result<(Token, usize), String> {
    let digits = |text: &str| run(text, |c| c.is_ascii_digit()).len();
    let whole = digits(rest);
    // In `5.isEmpty()` the dot is not the number's.
    let fraction = rest[whole..].strip_prefix('.').map(digits).filter(|length| *length > 0);
    let length = whole + fraction.map_or(0, |length| length + 1);
    let written = run(rest, |c| is_in_word(c) || c == '-');
    // Without this, 2026-10-27 would be the number 1989.
    if whole == 4 && written.split('-').map(digits).eq([4, 2, 2]) {
        return Err(format!("Write the date {written} as date(\"{written}\")."));
    }
    if rest[length..].starts_with(is_in_word) {
        return Err(format!("{} is not a number. A duration stands in quotes, as in \"30d\".", run(rest, is_in_word)));
    }
    let number = rest[..length].parse().map_err(|_| format!("{} is not a number.", &rest[..length]))?;
    Ok((Token::Number(number), length))
}

fn text(rest: &str, quote: char) -> Result<(Token, usize), String> {
    let (mut text, mut chars) = (String::new(), rest.char_indices().skip(1));
    while let Some((at, c)) = chars.next() {
        match c {
            _ if c == quote => return Ok((Token::Text(text), at + 1)),
            '\\' => match chars.next().map(|(_, escaped)| escaped) {
                Some('n') => text.push('\n'),
                Some('r') => text.push('\r'),
                Some('t') => text.push('\t'),
                Some('u') => {
                    let digits: String = chars.by_ref().take(4).map(|(_, digit)| digit).collect();
                    let escaped = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                    text.push(escaped.ok_or_else(|| format!("\\u{digits} is not a character."))?);
                }
                escaped => text.extend(escaped),
            },
            _ => text.push(c),
        }
    }
    Err(format!("A text lacks its closing {quote}."))
}

fn pattern(rest: &str) -> Result<(Token, usize), String> {
    let (mut chars, mut is_in_class) = (rest.char_indices().skip(1), false);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '[' | ']' => is_in_class = c == '[',
            '/' if !is_in_class => {
                let flags = run(&rest[at + 1..], |c| c.is_ascii_alphabetic()).to_owned();
                let length = at + 1 + flags.len();
                return Ok((Token::Pattern { source: rest[1..at].to_owned(), flags }, length));
            }
            _ => {}
        }
    }
    Err("A regular expression lacks its closing /.".into())
}
