//! Numbers and tagged fields, read within the bounds of a slice.

use crate::page::Id;

/// The bytes do not hold what they must.
#[derive(Debug)]
pub struct Damage;

pub type Read<T> = Result<T, Damage>;

#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        self.0.split_off(..length).ok_or(Damage)
    }

    pub fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| Damage)
    }

    pub fn u8(&mut self) -> Read<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Read<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Read<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn f32(&mut self) -> Read<f32> {
        self.array().map(f32::from_le_bytes)
    }

    /// Stored in eight bytes, of which no page needs more than four.
    pub fn f64(&mut self) -> Read<f32> {
        Ok(f64::from_le_bytes(self.array()?) as f32)
    }

    pub fn varuint(&mut self) -> Read<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.u8()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Damage)
    }

    pub fn id(&mut self) -> Read<Id> {
        Ok(Id { author: self.u8()?, counter: self.varuint()? })
    }

    /// A count, and then that many things. Nothing is allocated for one that is not there.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let count = self.varuint()?;
        if count > self.0.len() as u64 {
            return Err(Damage);
        }
        (0..count).map(|_| read(self)).collect()
    }

    /// A length, a flag and UTF-8.
    pub fn text(&mut self) -> Read<&'a str> {
        let length = usize::try_from(self.varuint()?).map_err(|_| Damage)?;
        self.u8()?;
        str::from_utf8(self.take(length)?).map_err(|_| Damage)
    }

    /// The next field's index and payload.
    pub fn field(&mut self) -> Read<(u64, Self)> {
        let tag = self.varuint()?;
        let length = match tag & 0xf {
            kind @ (0x1 | 0x4 | 0x8) => kind as usize,
            0xc => self.u32()? as usize,
            0xf => {
                let mut ahead = *self;
                ahead.id()?;
                self.0.len() - ahead.0.len()
            }
            _ => return Err(Damage),
        };
        Ok((tag >> 4, Self(self.take(length)?)))
    }

    /// Looks a field up by its index, so that those which later firmware adds are passed over.
    pub fn find(mut self, index: u64) -> Read<Option<Self>> {
        while !self.0.is_empty() {
            if let (found, payload) = self.field()?
                && found == index
            {
                return Ok(Some(payload));
            }
        }
        Ok(None)
    }

    pub fn get(self, index: u64) -> Read<Self> {
        self.find(index)?.ok_or(Damage)
    }

    /// The value of a last-writer-wins register, without its timestamp.
    pub fn register(self, index: u64) -> Read<Self> {
        self.get(index)?.get(2)
    }

    /// A field that older firmware does not write.
    pub fn optional<T>(self, index: u64, read: impl FnOnce(&mut Self) -> Read<T>) -> Option<T> {
        read(&mut self.get(index).ok()?).ok()
    }
}
