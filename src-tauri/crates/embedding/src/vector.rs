//! What a text means, as a direction.

const DIMENSIONS: usize = 384;

/// One byte for each dimension, which takes a quarter of the room of floats and ranks as they do.
#[derive(Clone)]
pub struct Vector {
    values: [i8; DIMENSIONS],
    length: f32,
}

impl Vector {
    pub const BYTES: usize = DIMENSIONS;

    fn new(values: [i8; DIMENSIONS]) -> Self {
        Self { length: (dot(&values, &values).max(1) as f32).sqrt(), values }
    }

    /// `states` holds one row for each token.
    pub(crate) fn mean_of(states: &[f32]) -> Self {
        let mut sum = [0.0_f32; DIMENSIONS];
        for row in states.chunks_exact(DIMENSIONS) {
            sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        Self::along(sum)
    }

    /// The mean direction of `vectors`.
    pub fn mean(vectors: &[&Self]) -> Self {
        Self::along(sum_of_directions(vectors))
    }

    fn along(sum: [f32; DIMENSIONS]) -> Self {
        let largest = sum.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::new(sum.map(|value| (value / largest * 127.0).round() as i8))
    }

    /// The cosine of the angle between the two: 1 for the same meaning, and about 0 for unrelated ones.
    pub fn similarity(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 / (self.length * other.length)
    }

    /// The similarity to the mean direction of `others`, or 0 if there are none.
    pub fn similarity_to_mean(&self, others: &[&Self]) -> f32 {
        let sum = sum_of_directions(others);
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        others.iter().map(|other| self.similarity(other)).sum::<f32>() / length
    }

    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        self.values.map(i8::cast_unsigned)
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        Self::new(bytes.map(u8::cast_signed))
    }
}

fn sum_of_directions(vectors: &[&Vector]) -> [f32; DIMENSIONS] {
    let mut sum = [0.0; DIMENSIONS];
    for vector in vectors {
        let scale = vector.length.recip();
        sum.iter_mut().zip(&vector.values).for_each(|(sum, value)| *sum += f32::from(*value) * scale);
    }
    sum
}

fn dot(a: &[i8; DIMENSIONS], b: &[i8; DIMENSIONS]) -> i32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum()
}
