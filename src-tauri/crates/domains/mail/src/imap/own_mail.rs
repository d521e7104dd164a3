//! Which folders hold the mail that a person has kept.

use super::folders::{Folder, Folders, Role};

/// Exchange lists these beside its mail folders. Over IMAP they hold stubs, or mail that has not gone yet.
const EXCHANGE_SIGNS: [&str; 3] = ["Calendar", "Contacts", "Tasks"];
const EXCHANGE_OTHERS: [&str; 4] = ["Journal", "Notes", "Outbox", "Sync Issues"];

impl Folders {
    /// All but Trash, Junk and Drafts with what is in them, and views of mail that is in another folder too.
    pub fn with_own_mail(&self, is_gmail: bool) -> Vec<Folder> {
        let has = |name: &&str| self.0.iter().any(|folder| folder.raw == *name);
        let is_exchange = EXCHANGE_SIGNS.iter().all(has);
        let holds_none = |folder: &&Folder| {
            // Mail apps leave a second Trash or Spam beside the one that the server marks.
            let role = folder.role.or_else(|| Role::called(folder.name().trim_start_matches("INBOX.")));
            matches!(role, Some(Role::Trash | Role::Junk | Role::Drafts))
                || is_exchange && EXCHANGE_SIGNS.iter().chain(&EXCHANGE_OTHERS).any(|name| folder.raw == *name)
        };
        let left_out: Vec<_> = self.0.iter().filter(holds_none).collect();
        let is_left_out = |folder: &Folder| {
            let mut rests = left_out.iter().filter_map(|above| folder.raw.strip_prefix(above.raw.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
        };
        let is_view = |folder: &Folder| match folder.role {
            Some(Role::Flagged | Role::Important) => true,
            // Only at Gmail is archived mail nowhere else. Proton's shows Trash and Spam too.
            Some(Role::All) => !is_gmail && self.with_role(Role::Archive).is_some(),
            _ => false,
        };
        self.0.iter().filter(|folder| !is_left_out(folder) && !is_view(folder)).cloned().collect()
    }
}

#[test]
fn exchanges_calendar_and_deleted_folders_are_left_out() {
    let plain = ["Calendar", "Calendar/Holidays", "Contacts", "Tasks", "Outbox", "Bin/Old", "Binders", "Clients/Spam"];
    let mut all = vec![Folder::inbox(), Folder { raw: "Bin".into(), role: Some(Role::Trash) }];
    all.extend(plain.map(|name| Folder { raw: name.into(), role: None }));
    let kept: Vec<_> = Folders(all).with_own_mail(false).into_iter().map(|folder| folder.raw).collect();
    assert_eq!(kept, ["INBOX", "Binders", "Clients/Spam"]);
}
