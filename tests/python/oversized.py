"""Writes one small file that asks for far too much, by its name: oversized.py stray.xlsx"""

import base64
import json
import sys
import zipfile
import zlib

MIB = 1 << 20


def spaces_after(start, mebibytes):
    """A zlib stream. Its parts do not refer to each other, so one of them is simply repeated."""
    packer, spaces = zlib.compressobj(9), b" " * MIB
    first, part = (packer.compress(text) + packer.flush(zlib.Z_FULL_FLUSH) for text in (start, spaces))
    checksum = zlib.adler32(start)
    low, high, count = checksum & 0xFFFF, checksum >> 16, mebibytes * MIB
    low, high = (low + 32 * count) % 65521, (high + low * count + 16 * count * (count + 1)) % 65521
    return first + part * mebibytes + b"\x03\x00" + (high << 16 | low).to_bytes(4, "big")


def pdf(filters, encode):
    stream = encode(spaces_after(b"BT /F 12 Tf 50 700 Td (hello) Tj ET", 3200))
    return b"""%%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Filter %s /Length %d>> stream
%s
endstream endobj
trailer <</Root 1 0 R>>""" % (filters, len(stream), stream)


def archive(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for entry in entries.items():
            file.writestr(*entry)


def rmdoc(path, entries):
    about = {"d.metadata": '{"visibleName": "Heavy"}', "d.content": json.dumps({"fileType": "pdf", "pages": ["p"]})}
    archive(path, about | entries)


def workbook(path, more_rows, shared=""):
    orders = [["Order", "Customer", "Status", "Amount", "Date"], ["A1", "Ann", "PAID", "10", "2026-01-02"]]
    cell = '<c r="{}{}" t="inlineStr"><is><t>{}</t></is></c>'.format
    rows = "".join(
        f'<row r="{number}">{"".join(cell(column, number, text) for column, text in zip("ABCDE", row))}</row>'
        for number, row in enumerate(orders, 1)
    )
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationship Id="{}" Type="{}/{}" Target="{}"/>'.format
    links = link("r1", kinds, "worksheet", "worksheets/a.xml") + link("r2", kinds, "sharedStrings", "sharedStrings.xml")
    sheets = '<sheets><sheet name="Orders" sheetId="1" r:id="r1"/></sheets>'
    archive(
        path,
        {
            "_rels/.rels": f'<Relationships>{link("r1", kinds, "officeDocument", "xl/workbook.xml")}</Relationships>',
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>",
            "xl/worksheets/a.xml": f"<worksheet><sheetData>{rows}{more_rows}</sheetData></worksheet>",
        },
    )


def stray(column, row):
    return f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'


def open_document(path):
    def row(*cells, repeated=1):
        return f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(cells)}</table:table-row>'

    def text(words):
        return f'<table:table-cell office:value-type="string"><text:p>{words}</text:p></table:table-cell>'

    def blank(count):
        return f'<table:table-cell table:number-columns-repeated="{count}"/>'

    header = row(*map(text, ["Order", "Customer", "Status", "Amount", "Date"]))
    order = row(
        text("B2"),
        "<table:table-cell><office:annotation><text:p>A comment</text:p></office:annotation>"
        "<text:p>Bo<text:s/>&amp; <text:span>Co</text:span></text:p></table:table-cell>",
        text("PAID"),
        '<table:table-cell office:value="1234.5"><text:p>1.234,50</text:p></table:table-cell>',
        '<table:table-cell office:date-value="2026-01-02"><text:p>02/01/26</text:p></table:table-cell>',
    )
    far = row(blank(16384), repeated=1_048_000) + row(blank(16383), text("x"))
    hidden = '<style:style style:name="h"><style:table-properties table:display="false"/></style:style>'
    sheets = f'<table:table table:name="Old" table:style-name="h">{header}{order}</table:table>'
    sheets += f'<table:table table:name="Orders">{header}{order}{far}</table:table>'
    content = f"<office:document-content>{hidden}{sheets}</office:document-content>"
    archive(path, {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def write(path, content):
    with open(path, "wb") as file:
        file.write(content)


FILES = {
    "stray.xlsx": lambda path: workbook(path, stray("XFD", 6000)),
    "corner.xlsx": lambda path: workbook(path, stray("Z", 1048575) + stray("XFD", 1048576)),
    "corner.ods": open_document,
    "repeated.xlsx": lambda path: workbook(
        path, "".join(f'<row r="{row}"><c r="F{row}" t="s"><v>0</v></c></row>' for row in range(3, 120_003)), "x" * 32_000
    ),
    "wrapped.pdf": lambda path: write(path, pdf(b"[/ASCII85Decode /FlateDecode]", lambda it: base64.a85encode(it) + b"~>")),
    "pdf.rmdoc": lambda path: rmdoc(path, {"d.pdf": pdf(b"/FlateDecode", bytes)}),
    "list.rmdoc": lambda path: rmdoc(path, {"d.content": '{"pages": [%s0]}' % ("0," * 10 * MIB)}),
}

FILES[sys.argv[1]](sys.argv[1])
