//! Version 6: collects the blocks, then links them into layers.

use std::collections::{BTreeMap, HashMap};

use super::blocks::{self, Block};
use super::bytes::{Bytes, Read};
use super::items::{self, PictureKey};
use super::order::{self, Link};
use crate::Page;
use crate::page::{Anchor, Group, Id, Item, Picture};

const DEEPEST: usize = 32;
const PAPER_SIDES: std::ops::RangeInclusive<f32> = 100.0..=10_000.0;
/// Of a file name. One name can serve any number of pictures.
const LONGEST_NAME: usize = 255;

/// An item before its references are followed.
enum Loose {
    Whole(Item),
    Group(Id),
    Picture(PictureKey, [(f32, f32); 4]),
    /// It still orders its neighbours.
    Deleted,
}

#[derive(Default)]
struct Scene {
    page: Page,
    items: BTreeMap<Id, Vec<(Link, Loose)>>,
    groups: HashMap<Id, Group>,
    /// Each declared group's parent.
    declared: HashMap<Id, Id>,
    picture_names: HashMap<PictureKey, String>,
}

pub fn read(body: &[u8]) -> Page {
    let mut scene = Scene::default();
    for block in blocks::split(body, &mut scene.page.warnings) {
        if scene.add(&block).is_err() {
            let what = match block.kind {
                blocks::STROKE => "A stroke",
                blocks::HIGHLIGHT => "A highlight",
                blocks::TEXT => "The typed text",
                blocks::PICTURE | blocks::PICTURE_TABLE => "A picture",
                _ => "A record about a layer",
            };
            scene.page.warnings.push(format!("{what} at byte {} is damaged, and is left out.", block.offset));
        }
    }
    scene.link()
}

impl Scene {
    fn add(&mut self, block: &Block) -> Read<()> {
        let body = Bytes(block.body);
        match block.kind {
            blocks::DECLARATION => drop(self.declared.insert(body.get(1)?.id()?, body.get(4)?.get(1)?.id()?)),
            blocks::GROUP_PROPERTIES => drop(self.groups.insert(body.get(1)?.id()?, properties(body))),
            blocks::TEXT => self.page.text = Some(super::text::read(body)?),
            blocks::PICTURE_TABLE => self.picture_names.extend(items::picture_table(body)?),
            blocks::SCENE_INFO => {
                let paper = body.optional(5, |size| Ok((size.u32()? as f32, size.u32()? as f32)));
                self.page.paper = paper.filter(|(a, b)| PAPER_SIDES.contains(a) && PAPER_SIDES.contains(b));
            }
            blocks::HIGHLIGHT | blocks::GROUP | blocks::STROKE | blocks::TOMBSTONE | blocks::PICTURE => {
                let id = body.get(2)?.id()?;
                let link = Link { first: id, last: id, left: body.get(3)?.id()?, right: body.get(4)?.id()? };
                let (parent, value) = (body.get(1)?.id()?, value(block));
                let siblings = self.items.entry(parent).or_default();
                let entry = siblings.push_mut((link, Loose::Deleted));
                entry.1 = value?;
            }
            _ => {}
        }
        Ok(())
    }

    fn link(mut self) -> Page {
        let root = self.take(Id::ROOT, 0);
        let mut loose = Group::default();
        for item in root.items {
            match item {
                Item::Group(layer) => self.page.layers.push(layer),
                other => loose.items.push(other),
            }
        }
        // A declared group that nothing reaches was deleted, unless damage may have taken what reached it.
        let is_damaged = !self.page.warnings.is_empty();
        let is_lost = |id: &&Id| match self.declared.get(id) {
            Some(parent) => is_damaged && !self.items.contains_key(parent),
            None => true,
        };
        for id in self.items.keys().filter(is_lost).copied().collect::<Vec<_>>() {
            loose.items.push(Item::Group(self.take(id, 0)));
        }
        self.page.layers.extend((!loose.items.is_empty()).then_some(loose));
        self.page
    }

    /// Its items leave the scene, so no group is visited twice.
    fn take(&mut self, id: Id, depth: usize) -> Group {
        let mut group = self.groups.remove(&id).unwrap_or_default();
        for (_, loose) in order::sort(self.items.remove(&id).unwrap_or_default()) {
            group.items.push(match loose {
                Loose::Whole(item) => item,
                Loose::Group(child) if depth < DEEPEST => Item::Group(self.take(child, depth + 1)),
                Loose::Picture(key, corners) => {
                    let name = self.picture_names.get(&key).filter(|name| name.len() <= LONGEST_NAME).cloned();
                    Item::Picture(Picture { name, corners })
                }
                Loose::Group(_) | Loose::Deleted => continue,
            });
        }
        group
    }
}

fn properties(body: Bytes) -> Group {
    let x = body.optional(10, |register| register.get(2)?.f32()).unwrap_or(0.0);
    Group {
        is_hidden: body.optional(3, |register| register.get(2)?.u8()) == Some(0),
        anchor: body
            .optional(7, |register| register.get(2)?.id())
            .filter(|character| *character != Id::NONE)
            .map(|character| Anchor { character, x }),
        items: Vec::new(),
    }
}

fn value(block: &Block) -> Read<Loose> {
    let Some(mut value) = Bytes(block.body).find(6)? else { return Ok(Loose::Deleted) };
    let _marker = value.u8()?;
    Ok(match block.kind {
        blocks::STROKE => Loose::Whole(Item::Stroke(items::stroke(value, block.version)?)),
        blocks::HIGHLIGHT => Loose::Whole(Item::Highlight(items::highlight(value)?)),
        blocks::GROUP => Loose::Group(value.get(2)?.id()?),
        blocks::PICTURE => items::picture(value).map(|(key, corners)| Loose::Picture(key, corners))?,
        _ => Loose::Deleted,
    })
}
