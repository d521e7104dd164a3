//! What a module implements to take part in `salver purge`.

use async_trait::async_trait;
use salver_core::Result;

/// Records that hold people's names.
#[async_trait]
pub trait People: Send + Sync {
    async fn find(&self, person: &str) -> Result<Traces>;

    /// Takes the person out of the records that [`People::find`] counts.
    async fn forget(&self, person: &str) -> Result<()>;
}

/// Where one person is found.
pub struct Traces {
    /// How many records of each sort, such as `("orders", 2)`.
    pub counts: Vec<(&'static str, usize)>,
    /// Texts that identify the person in the journal: their name as it is stored, or their records' numbers.
    pub mentions: Vec<String>,
    /// Other people whose names contain this person's name.
    pub namesakes: Vec<String>,
}
