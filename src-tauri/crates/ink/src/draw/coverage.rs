//! How much of each pixel one stroke covers.
//!
//! A stroke changes its width and darkness at every point, which a path cannot. And it must be laid down once: painted
//! piece by piece, a translucent one turns blotchy. So each piece raises the pixels near it to its own darkness.

use std::ops::Range;

/// In pixels. A long piece is cut up, so that the box around each part stays close to it.
const LONGEST_PIECE: f32 = 24.0;
/// Pixels visited for one page: a hundred times what the fullest real ones need, and a few seconds' work.
const MOST_WORK: usize = 1_500_000_000;

/// A point of a stroke, in pixels.
#[derive(Clone, Copy)]
pub struct Dab {
    pub x: f32,
    pub y: f32,
    pub radius: f32,
    pub darkness: f32,
}

/// A flat end: a point, and the direction in which the stroke goes on from it.
pub type Cut = ((f32, f32), (f32, f32));

pub struct Coverage {
    values: Vec<u8>,
    width: usize,
    /// For each row, the columns that may be covered.
    touched: Vec<Range<usize>>,
    rows: Range<usize>,
    work: usize,
}

impl Dab {
    pub fn distance(&self, other: &Self) -> f32 {
        ((self.x - other.x).powi(2) + (self.y - other.y).powi(2)).sqrt()
    }

    fn toward(self, other: Self, part: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * part;
        Self {
            x: mix(self.x, other.x),
            y: mix(self.y, other.y),
            radius: mix(self.radius, other.radius),
            darkness: mix(self.darkness, other.darkness),
        }
    }
}

impl Coverage {
    pub fn new(width: usize, height: usize) -> Self {
        Self { values: vec![0; width * height], width, touched: vec![0..0; height], rows: 0..0, work: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > MOST_WORK
    }

    /// For work that is done elsewhere.
    pub fn spend(&mut self, pixels: usize) {
        self.work = self.work.saturating_add(pixels);
    }

    pub fn add(&mut self, from: Dab, to: Dab, cuts: &[Cut]) {
        let pieces = (from.distance(&to) / LONGEST_PIECE.max(from.radius * 2.0)).ceil().max(1.0);
        for piece in 0..pieces as usize {
            if !self.is_exhausted() {
                self.add_piece(
                    from.toward(to, piece as f32 / pieces),
                    from.toward(to, (piece + 1) as f32 / pieces),
                    cuts,
                );
            }
        }
    }

    fn add_piece(&mut self, from: Dab, to: Dab, cuts: &[Cut]) {
        let reach = from.radius.max(to.radius) + 0.5;
        let span =
            |a: f32, b: f32, size: usize| (a.min(b) - reach) as usize..((a.max(b) + reach).ceil() as usize).min(size);
        let (columns, rows) = (span(from.x, to.x, self.width), span(from.y, to.y, self.touched.len()));
        self.spend(columns.len() * rows.len() + 16);
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        widen(&mut self.rows, &rows);
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let inverse_length = 1.0 / (dx * dx + dy * dy).max(1e-6);
        for row in rows {
            widen(&mut self.touched[row], &columns);
            let y = row as f32 + 0.5;
            for (value, column) in
                self.values[row * self.width..][columns.clone()].iter_mut().zip(columns.start as i32..)
            {
                let x = column as f32 + 0.5;
                let near = from.toward(to, (((x - from.x) * dx + (y - from.y) * dy) * inverse_length).clamp(0.0, 1.0));
                let inside = near.radius - near.distance(&Dab { x, y, ..near });
                let inside =
                    cuts.iter().fold(inside, |inside, (at, on)| inside.min((x - at.0) * on.0 + (y - at.1) * on.1));
                *value = (*value).max(((inside + 0.5).clamp(0.0, 1.0) * near.darkness * 255.0) as u8);
            }
        }
    }

    /// Hands over each covered pixel's index and coverage, and is then empty again.
    pub fn drain(&mut self, mut paint: impl FnMut(usize, u8)) {
        for row in std::mem::take(&mut self.rows) {
            let columns = std::mem::take(&mut self.touched[row]);
            self.spend(columns.len() / 4 + 1);
            let start = row * self.width + columns.start;
            for (index, value) in (start..).zip(&mut self.values[start..start + columns.len()]) {
                if *value > 0 {
                    paint(index, std::mem::take(value));
                }
            }
        }
    }
}

fn widen(range: &mut Range<usize>, by: &Range<usize>) {
    *range = if range.start == range.end { by.clone() } else { range.start.min(by.start)..range.end.max(by.end) };
}
