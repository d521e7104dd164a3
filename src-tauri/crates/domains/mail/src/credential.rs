//! What an account signs in with.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use salver_core::secrets::Secret;

use super::Mail;
use super::settings::Account;
use salver_remote::{Fault, FaultKind};

#[derive(Clone)]
pub(super) enum Credential {
    Password(Secret),
    Token(Secret),
    /// A relay that asks for none.
    Absent,
}

impl Credential {
    /// The server's refusal, without the secret if it was echoed.
    pub fn refused(&self, server: &str, words: &str) -> Fault {
        match self {
            Self::Password(_) => Fault::of_sign_in(server, &self.hide(words), false),
            Self::Token(_) => Fault::of_sign_in(server, &self.hide(words), true),
            Self::Absent => Fault::new(FaultKind::Settings, format!("{server} needs a password, and none is set.")),
        }
    }

    /// Without the secret, as it is, quoted or in base64.
    pub fn hide(&self, words: &str) -> String {
        let (Self::Password(secret) | Self::Token(secret)) = self else { return words.to_owned() };
        let secret = secret.expose();
        let quoted = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let encodes =
            |word: &&str| STANDARD.decode(word).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(secret));
        let encoded = words.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c)).filter(encodes);
        encoded.chain([quoted.as_str(), secret]).fold(words.to_owned(), |words, form| words.replace(form, "…"))
    }
}

pub(super) fn xoauth2(username: &str, token: &Secret) -> String {
    STANDARD.encode(format!("user={username}\x01auth=Bearer {}\x01\x01", token.expose()))
}

impl Mail {
    /// Signs in with what is stored. A token can be revoked before its time, so a refused one is renewed, once.
    pub(super) async fn signed_in<T, Attempt>(
        &self,
        account: &Account,
        attempt: impl Fn(Credential) -> Attempt,
    ) -> Result<T, Fault>
    where
        Attempt: Future<Output = Result<T, Fault>>,
    {
        match attempt(self.credential(account).await?).await {
            Err(fault) if fault.kind == FaultKind::OauthNeeded && account.oauth.is_some() => {
                self.sign_ins.forget_access(account).await;
                attempt(self.credential(account).await?).await
            }
            outcome => outcome,
        }
    }

    pub(super) async fn credential(&self, account: &Account) -> Result<Credential, Fault> {
        Ok(match (&account.oauth, &account.password) {
            (Some(_), _) => Credential::Token(self.sign_ins.access_token(account).await?),
            (None, Some(password)) => {
                Credential::Password(self.services.secrets.read_for(password, &account.hosts()).await?)
            }
            (None, None) => Credential::Absent,
        })
    }
}
