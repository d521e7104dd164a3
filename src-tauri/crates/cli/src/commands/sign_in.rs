//! `sign-in`.

use salver_core::{Code, Error, Result};
use salver_host::api::events::{FollowEvents, Resume};
use salver_mail::api::{BeginSignIn, GetSignInTime};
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
        let url = api.call(BeginSignIn { name: self.account.clone() })?;
        if self.print_url {
            return context.show(&json!({"url": url}), |_| url.clone());
        }
        let signed_in_at = || api.call(GetSignInTime { name: self.account.clone() });
        let (events, before) = (api.follow(FollowEvents { query: Resume::default() })?, signed_in_at()?);
        print::note(&format!("Sign in in your browser. If none opens, go to:\n{url}"));
        let _ = open::that_detached(&url);
        let _spinner = print::spinner("Waiting for the browser");
        for _ in events.filter(|numbered| numbered.event == salver_core::events::Event::Settings) {
            if signed_in_at()? != before {
                return context.show(&json!({"id": self.account}), |_| format!("{} is signed in.", self.account));
            }
        }
        Err(Error::new(Code::Interrupted, "Salver stopped before the sign-in ended."))
    }
}
