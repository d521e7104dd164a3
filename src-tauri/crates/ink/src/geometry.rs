//! Rectangles, in page units. y grows downward.

/// Ink further out than this is damage, and would shrink the real page to a speck.
const REACH: Rect = Rect { left: -20_000.0, top: -20_000.0, right: 20_000.0, bottom: 500_000.0 };

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

/// False for what is not a number, too.
pub(crate) fn is_in_reach(x: f32, y: f32) -> bool {
    (REACH.left..=REACH.right).contains(&x) && (REACH.top..=REACH.bottom).contains(&y)
}

impl Rect {
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { left: x, top: y, right: x + width, bottom: y + height }
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    pub(crate) fn around(x: f32, y: f32, radius: f32) -> Self {
        Self { left: x - radius, top: y - radius, right: x + radius, bottom: y + radius }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        let common = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        (common.width() > 0.0 && common.height() > 0.0).then_some(common)
    }

    pub(crate) fn is_in_reach(&self) -> bool {
        is_in_reach(self.left, self.top) && is_in_reach(self.right, self.bottom)
    }

    pub(crate) fn to_skia(self) -> Option<tiny_skia::Rect> {
        tiny_skia::Rect::from_ltrb(self.left, self.top, self.right, self.bottom)
    }

    /// Right for quarter turns, scales and shifts, which are all that a page has.
    pub(crate) fn moved_by(self, transform: tiny_skia::Transform) -> Self {
        let [a, b] = [(self.left, self.top), (self.right, self.bottom)].map(|(x, y)| {
            let (x, y) = apply(transform, x, y);
            Self::around(x, y, 0.0)
        });
        a.union(b)
    }
}

pub(crate) fn apply(t: tiny_skia::Transform, x: f32, y: f32) -> (f32, f32) {
    (x * t.sx + y * t.kx + t.tx, x * t.ky + y * t.sy + t.ty)
}
