//! Chat Completions, translated to and from the blocks of the Messages API.

mod request;
mod stream;

pub(super) use self::request::translate;
pub(super) use self::stream::Chunks;
