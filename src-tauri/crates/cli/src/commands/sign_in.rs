//! `sign-in`.

use salver_core::events::Numbered;
use salver_core::{Code, Error, Result};
use salver_host::api::mail::MailAccount;
use serde_json::json;

use crate::{Context, print};

#[derive(clap::Args)]
pub struct SignIn {
    /// The mail account's name
    account: String,
    /// Print the address, and neither open a browser nor wait
    #[arg(long)]
    print_url: bool,
}

impl SignIn {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        let url: String = api.post(&["mail", "accounts", &self.account, "sign-in"], &())?;
        if self.print_url {
            return context.show(&json!({"url": url}), |_| url.clone());
        }
        let times = || {
            api.get(&["mail", "accounts"])
                .map(|all: Vec<MailAccount>| all.iter().filter_map(|it| it.signed_in_at).max())
        };
        let (events, before) = (api.stream::<Numbered>(&["events"])?, times()?);
        print::note(&format!("Sign in in your browser. If none opens, go to:\n{url}"));
        let _ = open::that_detached(&url);
        let _spinner = print::spinner("Waiting for the browser");
        for _ in events.filter(|numbered| numbered.event == salver_core::events::Event::Settings) {
            if times()? != before {
                return context.show(&json!({"id": self.account}), |_| format!("{} is signed in.", self.account));
            }
        }
        Err(Error::new(Code::Interrupted, "Salver stopped before the sign-in ended."))
    }
}
