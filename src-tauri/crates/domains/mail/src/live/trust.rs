//! Finding out whether a server has really done a search for text. QQ answers any with the whole folder, and 163 with
//! nothing, and neither says so.

use salver_remote::Fault;

use crate::imap::{Command, Session, Wanted};
use crate::message::{Parsed, START};

/// No mail has it.
const NONSENSE: &str = "zqxjkvwpfgybh";

/// `found` is what a search of these `fields` gave in the open folder, which holds `count` messages.
pub async fn has_searched(imap: &mut Session, fields: &[&str], found: &[u32], count: u32) -> Result<bool, Fault> {
    if let Some(uid) = found.last() {
        for field in fields {
            if !imap.search(Command::new(format!("UID {uid} {field}")).text(NONSENSE)).await?.is_empty() {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    if fields.is_empty() || count == 0 {
        return Ok(true);
    }
    let newest = imap.search(Command::new("UID *")).await?.pop();
    // A message that cannot be fetched proves nothing.
    let Some(sample) = imap.fetch(newest.as_slice(), Wanted::Start(START)).await.unwrap_or_default().pop() else {
        return Ok(true);
    };
    let sender = Parsed::of(&sample.bytes).head().from.into_iter().next().map(|sender| sender.address);
    let Some(sender) = sender.filter(|address| address.is_ascii() && address.contains('@')) else { return Ok(true) };
    Ok(!imap.search(Command::new(format!("UID {} FROM", sample.uid)).text(&sender)).await?.is_empty())
}
