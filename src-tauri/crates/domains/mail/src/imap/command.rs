//! A command in which text from a caller stays text.

#[derive(Clone)]
pub(super) enum Piece {
    Words(String),
    Literal(Vec<u8>),
}

#[derive(Clone, Default)]
pub struct Command(pub(super) Vec<Piece>);

impl Command {
    pub fn new(words: impl Into<String>) -> Self {
        Self(vec![Piece::Words(words.into())])
    }

    /// Protocol words of our own.
    pub fn words(mut self, words: impl AsRef<str>) -> Self {
        self.0.push(Piece::Words(words.as_ref().to_owned()));
        self
    }

    /// Quoted where that can hold it, and otherwise counted.
    pub fn text(self, text: &str) -> Self {
        if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            self.words(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
        } else {
            self.literal(text.replace('\0', " ").into_bytes())
        }
    }

    pub fn literal(mut self, bytes: Vec<u8>) -> Self {
        self.0.push(Piece::Literal(bytes));
        self
    }

    pub(super) fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub(super) fn is_ascii(&self) -> bool {
        self.0.iter().all(|piece| !matches!(piece, Piece::Literal(bytes) if !bytes.is_ascii()))
    }
}

/// `1:3,7`
pub(super) fn uid_set(uids: &[u32]) -> String {
    let mut sorted = uids.to_vec();
    sorted.sort_unstable();
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}:{last}"),
        alone => alone.iter().map(u32::to_string).collect(),
    };
    sorted.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(range).collect::<Vec<_>>().join(",")
}

/// As [`uid_set`], in pieces that each leave a command under Yahoo's 1,000 bytes.
pub(super) fn uid_sets(uids: &[u32]) -> Vec<String> {
    const LONGEST: usize = 880;
    let mut sets = Vec::<String>::new();
    for range in uid_set(uids).split_terminator(',') {
        match sets.last_mut() {
            Some(set) if set.len() + range.len() < LONGEST => set.extend([",", range]),
            _ => sets.push(range.to_owned()),
        }
    }
    sets
}

#[test]
fn runs_of_uids_become_ranges() {
    assert_eq!(uid_set(&[7, 1, 2, 3, 9, 10]), "1:3,7,9:10");
}
