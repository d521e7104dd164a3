//! A made-up hand, for the sample notebook.

use salver_ink::{Colour, Pen, Point, Stroke};

/// Each letter's strokes, parted by spaces, as pairs of digits: x from the left, and y from the top, where 3 is the
/// height of a small letter and 7 the baseline. A curve passes through them, and a repeated pair makes a corner.
const LETTERS: &[(char, &str)] = &[
    ('a', "34231305172635333647"),
    ('b', "000307 05132335271706"),
    ('c', "34231305172736"),
    ('d', "34231305172635 30333647"),
    ('e', "052534231305172736"),
    ('f', "3120111417 0323"),
    ('g', "34231305172635 333638291908"),
    ('h', "000307070513233437"),
    ('i', "030607 0101"),
    ('k', "000307 2305052737"),
    ('l', "00030617"),
    ('m', "030707041324272724334447"),
    ('n', "0307070513233437"),
    ('o', "23130517273523"),
    ('p', "030609 04132335271706"),
    ('r', "030707051323"),
    ('s', "23130415261707"),
    ('t', "11141627 0323"),
    ('u', "03061726333337"),
    ('v', "03171733"),
    ('w', "0317172424373743"),
    ('x', "0337 3307"),
    ('y', "031626 33281909"),
    ('2', "0211213225070737"),
    ('3', "0121322414 1424362707"),
    ('7', "01313117"),
    (':', "0404 0707"),
    ('?', "011021221415 1717"),
];

pub struct Hand {
    pub pen: Pen,
    pub colour: Colour,
    pub width: f32,
    /// Of one step of the letters' grid.
    pub size: f32,
}

impl Hand {
    /// Starts at `x`, on the baseline `y`.
    pub fn write(&self, words: &str, mut x: f32, y: f32) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        for character in words.chars() {
            let shape = LETTERS.iter().find(|(letter, _)| *letter == character).map_or("", |(_, shape)| shape);
            let (mut widest, wobble) = (if shape.is_empty() { 2.0 } else { 0f32 }, (x * 0.37).sin() * 0.18);
            for pairs in shape.split_whitespace() {
                let place = |pair: &[u8]| {
                    let (across, up) = (f32::from(pair[0] - b'0'), 7.0 - f32::from(pair[1] - b'0'));
                    widest = widest.max(across);
                    (x + (across + up * 0.18) * self.size, y - (up + wobble) * self.size)
                };
                strokes.push(self.curve(&pairs.as_bytes().chunks_exact(2).map(place).collect::<Vec<_>>()));
            }
            x += (widest + 1.5) * self.size;
        }
        strokes
    }

    /// A Catmull-Rom curve through the points, pressed a little unevenly.
    pub fn curve(&self, through: &[(f32, f32)]) -> Stroke {
        const STEPS: usize = 8;
        let at = |index: usize| through[index.min(through.len() - 1)];
        let point = |step: usize| {
            let (index, t) = (step / STEPS, (step % STEPS) as f32 / STEPS as f32);
            let [a, b, c, d] = [index.saturating_sub(1), index, index + 1, index + 2].map(at);
            let along = |a: f32, b: f32, c: f32, d: f32| {
                let bend = t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a));
                if b == c { b } else { b + 0.5 * t * (c - a + bend) }
            };
            let (x, y) = (along(a.0, b.0, c.0, d.0), along(a.1, b.1, c.1, d.1));
            let swell = if self.pen == Pen::BALLPOINT { 0.15 * (x * 0.11 + y * 0.07).sin() } else { 0.0 };
            Point { x, y, width: self.width * (1.0 + swell), pressure: 0.8 }
        };
        Stroke { pen: self.pen, colour: self.colour, points: (0..=(through.len() - 1) * STEPS).map(point).collect() }
    }

    /// Straight from point to point.
    pub fn lines(&self, corners: &[(f32, f32)]) -> Stroke {
        let points = corners.iter().map(|&(x, y)| Point { x, y, width: self.width, pressure: 0.8 }).collect();
        Stroke { pen: self.pen, colour: self.colour, points }
    }
}
