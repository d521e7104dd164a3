//! OpenDocument spreadsheets. The library fills in their grid, which one far cell makes gigabytes.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Cursor, Read};

use calamine::Data;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;

use super::{Cells, Numbers, Value, value_of};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CUT_SHORT: &str = "its content is cut short";

pub(super) struct Table {
    pub name: String,
    pub is_visible: bool,
    pub cells: Cells,
}

pub(super) fn is_one(file: &[u8]) -> bool {
    let kind = || {
        let mut kind = String::new();
        ZipArchive::new(Cursor::new(file)).ok()?.by_name("mimetype").ok()?.take(100).read_to_string(&mut kind).ok()?;
        Some(kind)
    };
    kind().is_some_and(|kind| kind.starts_with("application/vnd.oasis.opendocument.spreadsheet"))
}

pub(super) fn tables(file: &[u8], numbers: Numbers) -> Result<Vec<Table>> {
    let mut archive = ZipArchive::new(Cursor::new(file))?;
    let mut xml = Reader::from_reader(BufReader::new(archive.by_name("content.xml")?));
    xml.config_mut().expand_empty_elements = true;
    let (mut tables, mut style, mut hiding, mut buffer) = (Vec::new(), None, HashSet::new(), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.name().into_inner() {
                "style:style" => style = attribute(&tag, "style:name")?,
                "style:table-properties" if attribute(&tag, "table:display")?.as_deref() == Some("false") => {
                    hiding.extend(style.take());
                }
                "table:table" => {
                    let is_visible = attribute(&tag, "table:style-name")?.is_none_or(|it| !hiding.contains(&it));
                    let (name, cells) = (attribute(&tag, "table:name")?, cells(&mut xml, numbers)?);
                    tables.extend(name.map(|name| Table { name, is_visible, cells }));
                }
                // They hold copies of other files' sheets.
                "table:dde-links" => xml.read_to_end_into(tag.name(), &mut Vec::new()).map(drop)?,
                _ => {}
            },
            Event::Eof if tables.is_empty() => return Err("it has no sheet".into()),
            Event::Eof => return Ok(tables),
            _ => {}
        }
    }
}

fn cells(xml: &mut Reader<impl BufRead>, numbers: Numbers) -> Result<Cells> {
    let (mut cells, mut filled, mut buffer) = (Cells::new(), Vec::new(), Vec::new());
    let (mut rows, mut column) = (0_u32..0, 0_u32);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.name().into_inner() {
                "table:table-row" => {
                    rows = rows.end..rows.end.saturating_add(count(&tag, "table:number-rows-repeated")?);
                    column = 0;
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let columns = column..column.saturating_add(count(&tag, "table:number-columns-repeated")?);
                    column = columns.end;
                    if let Some(value) = value(&tag, text(xml)?, numbers)? {
                        filled.extend(columns.map(|column| (column, value.clone())));
                    }
                }
                "table:shapes" => xml.read_to_end_into(tag.name(), &mut Vec::new()).map(drop)?,
                _ => {}
            },
            Event::End(tag) if tag.name().into_inner() == "table:table-row" && !filled.is_empty() => {
                cells.extend(rows.clone().map(|row| (row, filled.clone())));
                filled.clear();
            }
            Event::End(tag) if tag.name().into_inner() == "table:table" => return Ok(cells),
            Event::Eof => return Err(CUT_SHORT.into()),
            _ => {}
        }
    }
}

/// `shown` is formatted for people, so any stored value comes first when computing. A stored date always does, since
/// 01/02 can be read in two ways.
fn value(cell: &BytesStart, shown: String, numbers: Numbers) -> Result<Option<Value>> {
    if numbers == Numbers::Shown && !shown.is_empty() && attribute(cell, "office:date-value")?.is_none() {
        return Ok(value_of(Data::String(shown)));
    }
    if let Some(number) = attribute(cell, "office:value")? {
        return Ok(value_of(Data::Float(number.parse()?)));
    }
    for name in ["office:date-value", "office:time-value", "office:boolean-value", "office:string-value"] {
        if let Some(stored) = attribute(cell, name)?.filter(|it| !it.is_empty()) {
            return Ok(value_of(Data::String(stored)));
        }
    }
    Ok(value_of(Data::String(shown)))
}

/// To the end of the cell, without its comments and drawings.
fn text(xml: &mut Reader<impl BufRead>) -> Result<String> {
    let (mut text, mut depth, mut buffer) = (String::new(), 0_usize, Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) if !tag.name().into_inner().starts_with("text:") => {
                xml.read_to_end_into(tag.name(), &mut Vec::new())?;
            }
            Event::Start(tag) => {
                depth += 1;
                match tag.name().into_inner() {
                    "text:p" | "text:line-break" if !text.is_empty() => text.push('\n'),
                    "text:s" => text.push_str(&" ".repeat(count(&tag, "text:c")? as usize)),
                    "text:tab" => text.push('\t'),
                    _ => {}
                }
            }
            Event::End(_) if depth == 0 => return Ok(text),
            Event::End(_) => depth -= 1,
            Event::Text(part) if depth > 0 => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", &*name))?),
            Event::Eof => return Err(CUT_SHORT.into()),
            _ => {}
        }
    }
}

fn count(tag: &BytesStart, name: &str) -> Result<u32> {
    Ok(attribute(tag, name)?.map_or(Ok(1), |count| count.parse())?)
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(found) = tag.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}
