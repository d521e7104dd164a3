//! Text as the numbers that an uncased BERT model reads.

use rten_text::models::{Model, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

use crate::{Error, failed};

const MOST_TOKENS: usize = 256;

/// The library's own `Tokenizer` joins the same three steps, but cannot be shared between threads.
pub struct Tokenizer {
    pieces: WordPiece,
    start: u32,
    end: u32,
}

impl Tokenizer {
    pub fn new(vocabulary: &str) -> Result<Self, Error> {
        let pieces =
            WordPiece::from_vocab(vocabulary.lines().map(str::to_owned).zip(0..).collect(), Default::default());
        let id = |token| pieces.get_token_id(token).ok_or_else(|| Error(format!("its vocabulary lacks {token}")));
        let (start, end) = (id("[CLS]")?, id("[SEP]")?);
        Ok(Self { pieces, start, end })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<i32>, Error> {
        let normalizer = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(text).map_err(failed)?;
        let mut tokens = vec![self.start];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(failed)? {
            if tokens.len() >= MOST_TOKENS {
                break;
            }
            tokens.extend(self.pieces.encode(word).map_err(failed)?);
        }
        tokens.truncate(MOST_TOKENS - 1);
        tokens.push(self.end);
        Ok(tokens.into_iter().map(u32::cast_signed).collect())
    }
}
