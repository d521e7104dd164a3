//! Finding out whether a server has really done a search for text. QQ answers any with the whole folder, and 163 with
//! nothing, and neither says so.

use crate::imap::{Command, Session, Wanted};
use crate::message::{Parsed, START};
use salver_remote::{Fault, FaultKind};

/// No mail has it.
const NONSENSE: &str = "zqxjkvwpfgybh";
const ADVICE: &str = "Use EmailStore_searchMessages.";

/// `found` is what a search of these `fields` gave in the open folder, which holds `count` messages. Wrong results are
/// an error. None at all get a warning, since a server's index may only be lagging.
pub async fn check(imap: &mut Session, fields: &[&str], found: &[u32], count: u32) -> Result<Option<String>, Fault> {
    if let Some(uid) = found.last() {
        for field in fields {
            if !imap.search(Command::new(format!("UID {uid} {field}")).text(NONSENSE)).await?.is_empty() {
                let message = "This server ignores what it is asked to search for, and lists everything.";
                return Err(Fault { advice: Some(ADVICE.into()), ..Fault::new(FaultKind::Refused, message) });
            }
        }
        return Ok(None);
    }
    if fields.is_empty() || count == 0 {
        return Ok(None);
    }
    let mut newest = imap.search(Command::new("UID *")).await?;
    let newest = newest.pop();
    // A message that cannot be fetched proves nothing.
    let Some(sample) = imap.fetch(newest.as_slice(), Wanted::Start(START)).await.unwrap_or_default().pop() else {
        return Ok(None);
    };
    let sender = Parsed::of(&sample.bytes).head().from.into_iter().next().map(|sender| sender.address);
    let Some(sender) = sender.filter(|address| address.is_ascii() && address.contains('@')) else { return Ok(None) };
    let is_blind = imap.search(Command::new(format!("UID {} FROM", sample.uid)).text(&sender)).await?.is_empty();
    Ok(is_blind.then(|| {
        format!("This server does not find even mail that is there, so no result here means nothing. {ADVICE}")
    }))
}
