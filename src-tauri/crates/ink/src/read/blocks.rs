//! Cutting a version 6 file into its blocks, and finding the way back to them after damage.

pub const DECLARATION: u8 = 0x01;
pub const GROUP_PROPERTIES: u8 = 0x02;
pub const HIGHLIGHT: u8 = 0x03;
pub const GROUP: u8 = 0x04;
pub const STROKE: u8 = 0x05;
pub const TEXT: u8 = 0x07;
pub const TOMBSTONE: u8 = 0x08;
pub const SCENE_INFO: u8 = 0x0d;
pub const PICTURE_TABLE: u8 = 0x0e;
pub const PICTURE: u8 = 0x0f;

const HEADER: usize = 8;
/// Field 1, an id: how nearly every block begins.
const FIRST_TAG: u8 = 0x1f;

pub struct Block<'a> {
    pub kind: u8,
    pub version: u8,
    pub body: &'a [u8],
    /// In the file.
    pub offset: usize,
}

impl Block<'_> {
    /// In the file.
    pub fn end(&self) -> usize {
        self.offset + HEADER + self.body.len()
    }

    pub fn is_substance(&self) -> bool {
        matches!(self.kind, GROUP_PROPERTIES | HIGHLIGHT | GROUP | STROKE | TEXT | PICTURE)
    }
}

pub fn split<'a>(body: &'a [u8], warnings: &mut Vec<String>) -> Vec<Block<'a>> {
    let (mut blocks, mut at) = (Vec::new(), 0);
    while at < body.len() {
        let block = block_at(body, at);
        let end = block.as_ref().map(|block| at + HEADER + block.body.len());
        if let Some(end) = end.filter(|end| is_boundary(body, *end)) {
            blocks.extend(block);
            at = end;
            continue;
        }
        // Either this block's length is wrong or the next one's header is. Its own fields will tell.
        let next = (at + HEADER..body.len()).find(|at| is_certain(body, *at)).unwrap_or(body.len());
        let own_end = end.filter(|end| *end < next);
        let from = super::HEADER_LENGTH + own_end.unwrap_or(at);
        warnings.push(format!("The page is cut short or damaged at byte {from}. What was stored there is left out."));
        blocks.extend(block.map(|block| Block { body: &body[at + HEADER..own_end.unwrap_or(next)], ..block }));
        at = next;
    }
    blocks
}

fn block_at(body: &[u8], at: usize) -> Option<Block<'_>> {
    let (&[a, b, c, d, zero, _, version, kind], rest) = body.get(at..)?.split_first_chunk()?;
    if zero != 0 {
        return None;
    }
    let body = rest.get(..u32::from_le_bytes([a, b, c, d]) as usize)?;
    Some(Block { kind, version, body, offset: super::HEADER_LENGTH + at })
}

fn is_boundary(body: &[u8], at: usize) -> bool {
    at == body.len() || block_at(body, at).is_some()
}

/// Stricter than [`block_at`], since it is asked of every byte of a stroke's points.
fn is_certain(body: &[u8], at: usize) -> bool {
    block_at(body, at).is_some_and(|block| {
        (1..=PICTURE).contains(&block.kind)
            && (1..=3).contains(&block.version)
            && block.body.first() == Some(&FIRST_TAG)
            && is_boundary(body, at + HEADER + block.body.len())
    })
}
