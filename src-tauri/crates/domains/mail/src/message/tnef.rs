//! winmail.dat, in which Outlook packs a mail's files and its formatted text. The format is Microsoft's MS-OXTNEF.

use encoding_rs::{Encoding, UTF_8, UTF_16LE, WINDOWS_1252};

const SIGNATURE: u32 = 0x223e_9f78;
const MOST_FILES: usize = 1000;

// Attributes, without their type.
const BODY: u16 = 0x800c;
const FILE_DATA: u16 = 0x800f;
const FILE_SHORT_NAME: u16 = 0x8010;
const FILE_START: u16 = 0x9002;
const MESSAGE_PROPERTIES: u16 = 0x9003;
const FILE_PROPERTIES: u16 = 0x9005;
const CODE_PAGE: u16 = 0x9007;

// Properties.
const PLAIN_TEXT: u16 = 0x1000;
const RICH_TEXT: u16 = 0x1009;
const HTML: u16 = 0x1013;
const DISPLAY_NAME: u16 = 0x3001;
const CONTENT: u16 = 0x3701;
const LONG_NAME: u16 = 0x3707;
const MEDIA_TYPE: u16 = 0x370e;
const HTML_CODE_PAGE: u16 = 0x3fde;
/// From here on, a property carries a name of its own.
const FIRST_NAMED: u16 = 0x8000;

// Their types.
const OBJECT: u16 = 0x0d;
const NARROW_STRING: u16 = 0x1e;
const WIDE_STRING: u16 = 0x1f;
const BINARY: u16 = 0x102;
const IS_LIST: u16 = 0x1000;
const GUID_BYTES: usize = 16;

#[derive(Default)]
pub struct Winmail<'a> {
    pub files: Vec<Packed<'a>>,
    pub text: Option<String>,
    pub html: Option<String>,
    /// It has a text in compressed RTF, which is not read.
    pub has_rich_text: bool,
    pub is_damaged: bool,
}

#[derive(Default)]
pub struct Packed<'a> {
    pub name: Option<String>,
    pub media_type: Option<String>,
    pub bytes: &'a [u8],
}

/// `None` for another kind of file. A damaged one gives what comes before the damage.
pub fn read(bytes: &[u8]) -> Option<Winmail<'_>> {
    let mut rest = Rest(bytes);
    if rest.long()? != SIGNATURE {
        return None;
    }
    let _key = rest.short()?;
    let (mut winmail, mut charset) = (Winmail::default(), WINDOWS_1252);
    while let Some((attribute, data)) = rest.attribute() {
        match attribute {
            CODE_PAGE => charset = of_code_page(data).unwrap_or(charset),
            BODY => winmail.text = Some(string(data, charset)),
            MESSAGE_PROPERTIES => winmail.take_in(&properties(data), charset),
            FILE_START if winmail.files.len() == MOST_FILES => break,
            FILE_START => winmail.files.push(Packed::default()),
            _ => {
                if let Some(file) = winmail.files.last_mut() {
                    file.take_in(attribute, data, charset);
                }
            }
        }
    }
    // Some senders leave a line break at the end.
    winmail.is_damaged = !rest.0.trim_ascii().is_empty();
    winmail.files.retain(|file| !file.bytes.is_empty());
    Some(winmail)
}

impl Winmail<'_> {
    fn take_in(&mut self, properties: &[Property], charset: &'static Encoding) {
        let find = |id: u16| properties.iter().find(|property| property.id == id);
        let of_html = find(HTML_CODE_PAGE).and_then(|property| of_code_page(property.value)).unwrap_or(charset);
        self.text = find(PLAIN_TEXT).map(|property| property.text(charset)).or(self.text.take());
        self.html = find(HTML).map(|property| property.text(of_html));
        self.has_rich_text = find(RICH_TEXT).is_some();
    }
}

impl<'a> Packed<'a> {
    fn take_in(&mut self, attribute: u16, data: &'a [u8], charset: &'static Encoding) {
        match attribute {
            FILE_DATA => self.bytes = data,
            FILE_SHORT_NAME if self.name.is_none() => self.name = Some(string(data, charset)),
            FILE_PROPERTIES => {
                let properties = properties(data);
                let find = |id: u16| properties.iter().find(|property| property.id == id);
                let text = |id: u16| find(id).map(|property| property.text(charset)).filter(|text| !text.is_empty());
                self.name = text(LONG_NAME).or_else(|| text(DISPLAY_NAME)).or(self.name.take());
                self.media_type = text(MEDIA_TYPE);
                match find(CONTENT) {
                    Some(Property { kind: OBJECT, value, .. }) => {
                        self.bytes = value.get(GUID_BYTES..).unwrap_or_default();
                        // An attached mail is packed in the same way.
                        if self.bytes.starts_with(&SIGNATURE.to_le_bytes()) {
                            self.media_type = Some("application/ms-tnef".into());
                        }
                    }
                    Some(property) => self.bytes = property.value,
                    None => {}
                }
            }
            _ => {}
        }
    }
}

struct Property<'a> {
    id: u16,
    kind: u16,
    /// The first, if it has several.
    value: &'a [u8],
}

impl Property<'_> {
    fn text(&self, charset: &'static Encoding) -> String {
        string(self.value, if self.kind == WIDE_STRING { UTF_16LE } else { charset })
    }
}

/// Up to the first that cannot be read.
fn properties(data: &[u8]) -> Vec<Property<'_>> {
    let mut rest = Rest(data);
    let count = rest.long().unwrap_or(0);
    (0..count).map_while(|_| rest.property()).collect()
}

fn string(bytes: &[u8], charset: &'static Encoding) -> String {
    charset.decode(bytes).0.trim_end_matches('\0').to_owned()
}

fn of_code_page(data: &[u8]) -> Option<&'static Encoding> {
    let label = match Rest(data).long()? {
        65001 => return Some(UTF_8),
        932 => "shift_jis".to_owned(),
        936 | 54936 => "gb18030".to_owned(),
        949 | 51949 => "euc-kr".to_owned(),
        950 => "big5".to_owned(),
        20866 => "koi8-r".to_owned(),
        50220..=50222 => "iso-2022-jp".to_owned(),
        page @ 28591..=28606 => format!("iso-8859-{}", page - 28590),
        page => format!("windows-{page}"),
    };
    Encoding::for_label(label.as_bytes())
}

/// What has not been read yet.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(taken)
    }

    fn short(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.take(2)?.try_into().ok()?))
    }

    fn long(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    /// A length, that many bytes, and padding up to a multiple of four.
    fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.long()? as usize;
        let value = self.take(length)?;
        self.0 = self.0.get(length.next_multiple_of(4) - length..).unwrap_or_default();
        Some(value)
    }

    /// Takes nothing unless it is whole.
    fn attribute(&mut self) -> Option<(u16, &'a [u8])> {
        let mut rest = *self;
        let (_level, id, _kind, length) = (rest.take(1)?, rest.short()?, rest.short()?, rest.long()?);
        let (data, _checksum) = (rest.take(length as usize)?, rest.short()?);
        *self = rest;
        Some((id, data))
    }

    fn property(&mut self) -> Option<Property<'a>> {
        let (written, id) = (self.short()?, self.short()?);
        if id >= FIRST_NAMED {
            self.take(GUID_BYTES)?;
            let is_number = self.long()? == 0;
            let _name = if is_number { self.take(4)? } else { self.counted()? };
        }
        let kind = written & !IS_LIST;
        let fixed_length = match kind {
            OBJECT | NARROW_STRING | WIDE_STRING | BINARY => None,
            0x01..=0x04 | 0x0a | 0x0b => Some(4),
            0x05..=0x07 | 0x14 | 0x40 => Some(8),
            0x48 => Some(GUID_BYTES),
            _ => return None,
        };
        let count = if fixed_length.is_none() || kind != written { self.long()? } else { 1 };
        let mut first = None;
        for _ in 0..count {
            let value = match fixed_length {
                Some(length) => self.take(length)?,
                None => self.counted()?,
            };
            first = first.or(Some(value));
        }
        Some(Property { id, kind, value: first.unwrap_or_default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attribute(id: u16, data: &[u8]) -> Vec<u8> {
        [&[1][..], &id.to_le_bytes(), &[6, 0], &(data.len() as u32).to_le_bytes(), data, &[0, 0]].concat()
    }

    fn property(kind: u16, id: u16, value: &[u8]) -> Vec<u8> {
        let length = (value.len() as u32).to_le_bytes();
        let mut bytes = [&kind.to_le_bytes()[..], &id.to_le_bytes(), &[1, 0, 0, 0], &length, value].concat();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    }

    #[test]
    fn long_names_and_the_text_are_read_and_a_cut_file_gives_its_start() {
        let name: Vec<u8> = "Preisliste für 2027.csv\0".encode_utf16().flat_map(u16::to_le_bytes).collect();
        // A boolean that is named by a number.
        let named = [&[0x0b, 0, 1, 0x80][..], &[7; 16], &[0; 4], &[9; 4], &[1, 0, 0, 0]].concat();
        let bytes = [
            [&SIGNATURE.to_le_bytes()[..], &[0, 0]].concat(),
            attribute(CODE_PAGE, &1251u64.to_le_bytes()),
            attribute(MESSAGE_PROPERTIES, &[vec![1, 0, 0, 0], property(BINARY, HTML, b"<p>\xc4\xe0")].concat()),
            attribute(FILE_START, &[0; 14]),
            attribute(FILE_SHORT_NAME, b"PREISL~1.CSV\0"),
            attribute(FILE_DATA, b"Tea;4"),
            attribute(FILE_PROPERTIES, &[vec![2, 0, 0, 0], named, property(WIDE_STRING, LONG_NAME, &name)].concat()),
        ]
        .concat();
        let whole = read(&bytes).unwrap();
        assert_eq!((whole.html.as_deref(), whole.is_damaged), (Some("<p>Да"), false));
        assert_eq!(whole.files[0].name.as_deref(), Some("Preisliste für 2027.csv"));
        assert_eq!(whole.files[0].bytes, b"Tea;4");

        let cut = read(&bytes[..bytes.len() - 9]).unwrap();
        assert_eq!((cut.files[0].name.as_deref(), cut.is_damaged), (Some("PREISL~1.CSV"), true));
        assert!((6..bytes.len()).all(|end| read(&bytes[..end]).is_some()));
        assert!(read(b"Some other file").is_none());
    }

    #[test]
    fn files_past_the_cap_are_left_out_and_that_is_said() {
        let file = [attribute(FILE_START, &[0; 14]), attribute(FILE_DATA, b"Tea")].concat();
        for (count, is_damaged) in [(MOST_FILES, false), (MOST_FILES + 1, true), (50 * MOST_FILES, true)] {
            let bytes = [&SIGNATURE.to_le_bytes()[..], &[0, 0], &file.repeat(count)].concat();
            let winmail = read(&bytes).unwrap();
            assert_eq!((winmail.files.len(), winmail.is_damaged), (MOST_FILES, is_damaged));
        }
    }
}
