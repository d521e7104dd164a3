//! Every kind of file from outside that the servers read. Each is read in a child process, within caps.

use salver_documents::html::ReadHtml;
use salver_documents::pdf::ReadPdf;
use salver_documents::workbook::ReadWorkbook;
use salver_documents::{Kind, serve_if_asked as serve};

use salver_remarkable::jobs::{CountPages, DrawPage, ReadLeaf, RestoreSpaces, Shrink, Unpack};

const KINDS: &[Kind] = &[
    Kind::of::<ReadHtml>(),
    Kind::of::<ReadPdf>(),
    Kind::of::<ReadWorkbook>(),
    Kind::of::<CountPages>(),
    Kind::of::<DrawPage>(),
    Kind::of::<ReadLeaf>(),
    Kind::of::<RestoreSpaces>(),
    Kind::of::<Shrink>(),
    Kind::of::<Unpack>(),
];

/// For the first line of every `main` that has the servers. In a process that was started as a reader, it never returns.
pub fn serve_if_asked() {
    serve(KINDS);
}

/// The reader of this crate's tests is their own program, run with this test's name.
#[test]
fn document_reader_process() {
    serve_if_asked();
    let refusal = salver_documents::run(ReadPdf(b"No PDF".to_vec())).unwrap().err().unwrap();
    assert_eq!(refusal.to_string(), "it is damaged, or is not a PDF");
}
