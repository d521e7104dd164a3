//! The pages that have been written on. The cursor holds what was on each, since a late sync brings old times.

use std::collections::BTreeMap;

use async_trait::async_trait;
use salver_core::clock::local_instant;
use salver_core::feed::{Feed, Interest, News, Topic};
use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use serde_json::json;

use super::Remarkable;

pub const TOPIC: Topic =
    Topic { name: "new_pages", server: super::ID, words: "new reMarkable pages", item_key: "pageId", pattern: None };

/// By document and page: the start of its digest. A page that has gone stays, so that its return is no news.
type Cursor = BTreeMap<String, String>;

#[async_trait]
impl Feed for Remarkable {
    async fn holds_outside_text(&self, _: &News) -> bool {
        true
    }

    async fn since(&self, interest: Interest) -> Result<News> {
        let is_first = interest.cursor.is_none();
        if is_first && self.copy_state().await?.synced_at.is_none() {
            return Err(Error::new(Code::Unavailable, "The tablet's first sync has not ended."));
        }
        let mut cursor: Cursor = interest.cursor.map(serde_json::from_value).transpose()?.unwrap_or_default();
        let mut changed = Vec::new();
        for summary in self.catalogue().await?.documents.into_iter().filter(|document| is_first || !document.is_trashed)
        {
            let Ok(document) = self.document(&summary.id).await else { continue };
            for ((number, page), state) in (1..).zip(&document.pages).zip(self.page_states(&document).await?) {
                let Some(state) = state.filter(|state| !state.is_blank()) else { continue };
                let (key, digest) = (format!("{}/{}", summary.id, page.id), format!("{:.12}", state.digest));
                if cursor.get(&key) != Some(&digest) {
                    let item = json!({
                        "documentId": summary.id,
                        "name": clip(&summary.name, 300),
                        "pageNumber": number,
                        "pageId": page.id,
                        "change": if cursor.contains_key(&key) { "edited" } else { "new" },
                        "changedAt": local_instant(state.changed_at),
                    });
                    changed.push((state.changed_at, key, digest, item));
                }
            }
        }
        changed.sort_by_key(|(at, ..)| *at);
        let remaining = if is_first { 0 } else { changed.split_off(changed.len().min(interest.most)).len() };
        let mut items = Vec::new();
        for (_, key, digest, item) in changed {
            cursor.insert(key, digest);
            items.extend((!is_first).then_some(item));
        }
        Ok(News { items, remaining, cursor: json!(cursor) })
    }
}
