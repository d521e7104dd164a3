//! One page of a list, as a tool answers it.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Listing<Item> {
    pub items: Vec<Item>,
    pub page: usize,
    pub size: usize,
    pub total: usize,
}

impl<Item> Listing<Item> {
    /// A page below 1 is page 1.
    pub fn of(all: Vec<Item>, page: Option<i64>, size: usize) -> Self {
        let (page, total) = (usize::try_from(page.unwrap_or(1)).unwrap_or(1).max(1), all.len());
        let items = all.into_iter().skip((page - 1).saturating_mul(size)).take(size).collect();
        Self { items, page, size, total }
    }

    pub fn map<View>(self, view: impl FnMut(Item) -> View) -> Listing<View> {
        Listing {
            items: self.items.into_iter().map(view).collect(),
            page: self.page,
            size: self.size,
            total: self.total,
        }
    }

    pub fn try_map<View, E>(self, view: impl FnMut(Item) -> Result<View, E>) -> Result<Listing<View>, E> {
        let items = self.items.into_iter().map(view).collect::<Result<_, _>>()?;
        Ok(Listing { items, page: self.page, size: self.size, total: self.total })
    }
}
