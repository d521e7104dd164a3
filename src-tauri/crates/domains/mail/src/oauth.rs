//! Signing in through the browser with the owner's own client id (PKCE), and keeping the access token fresh.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use reqwest::Url;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use salver_core::clock::{MINUTE, Millis};
use salver_core::events::Event;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::{Code, Error, Result, Services, ids};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::settings::{Account, OAuth, Provider};
use salver_remote::{Fault, FaultKind, private_url, tls};

pub const CALLBACK_PATH: &str = "/oauth/callback";
const SIGN_IN_TIME: Millis = 15 * MINUTE;

const GOOGLE: [&str; 3] =
    ["https://accounts.google.com/o/oauth2/v2/auth", "https://oauth2.googleapis.com/token", "https://mail.google.com/"];
const MICROSOFT: [&str; 3] = [
    "https://login.microsoftonline.com/common/oauth2/v2.0/authorize",
    "https://login.microsoftonline.com/common/oauth2/v2.0/token",
    "https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send offline_access",
];

#[derive(Clone)]
pub struct SignIns {
    services: Services,
    /// By their `state`.
    begun: Arc<Mutex<HashMap<String, Begun>>>,
    /// With when each runs out. Locked during a refresh, since a refresh token may be good only once.
    access: Arc<tokio::sync::Mutex<HashMap<String, (Secret, Millis)>>>,
}

struct Begun {
    account: Account,
    verifier: String,
    redirect: String,
    at: Millis,
}

/// The query that the browser comes back with.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    state: String,
    code: String,
    error: String,
    error_description: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    access_token: Option<Secret>,
    refresh_token: Option<Secret>,
    expires_in: Option<i64>,
    error: String,
    error_description: String,
}

/// An account's OAuth settings, with its provider's filled in.
struct Client<'a> {
    account: &'a Account,
    oauth: &'a OAuth,
    authorize_url: Url,
    token_url: Url,
    scope: String,
}

impl<'a> Client<'a> {
    fn of(account: &'a Account) -> Result<Self> {
        let no_oauth = || Error::invalid(format!("The account {} signs in with a password.", account.name));
        let oauth = account.oauth.as_ref().ok_or_else(no_oauth)?;
        let usual = oauth.provider.map(|provider| if provider == Provider::Google { GOOGLE } else { MICROSOFT });
        let tenant = format!("/{}/", oauth.tenant.as_deref().unwrap_or("common"));
        let setting = |own: &Option<String>, at: usize| {
            let missing = || Error::invalid("oauth needs a provider, or authorize_url, token_url and scope.");
            own.clone().or(usual.map(|usual| usual[at].replace("/common/", &tenant))).ok_or_else(missing)
        };
        Ok(Self {
            account,
            oauth,
            authorize_url: private_url(&setting(&oauth.authorize_url, 0)?)?,
            token_url: private_url(&setting(&oauth.token_url, 1)?)?,
            scope: setting(&oauth.scope, 2)?,
        })
    }

    /// Of the refresh token. It names whom that came from, so that a changed setting cannot send it elsewhere.
    fn secret_name(&self) -> String {
        let issuer = format!("{}\n{}\n{}", self.account.key(), self.token_url, self.oauth.client_id);
        format!("mail-oauth-{:.12}", ids::digest(issuer))
    }

    /// Of the access token, which is kept for the servers that it has been sent to.
    fn access_key(&self) -> String {
        format!("{} {}", self.secret_name(), self.account.hosts().join(" "))
    }

    fn sign_in_needed(&self) -> String {
        let name = &self.account.name;
        format!("The mail account {name} must sign in with OAuth: under Connections, or with `salver sign-in {name}`.")
    }
}

/// For those of Microsoft's refusals that signing in again does not mend. It ends in a space.
fn remedy(description: &str) -> &'static str {
    match description.trim_start().split(':').next() {
        Some("AADSTS50194") => {
            "The app is registered for one organisation only. Give its Directory (tenant) ID as the account's Tenant. "
        }
        Some("AADSTS7000218") => {
            "The app is registered as a web app. Add its redirect address under \"Mobile and desktop applications\". "
        }
        _ => "",
    }
}

impl SignIns {
    pub(super) fn new(services: &Services) -> Self {
        Self { services: services.clone(), begun: Arc::default(), access: Arc::default() }
    }

    /// The address to open in a browser. `host_url` is where the provider sends that browser back to.
    pub fn begin(&self, account: &Account, host_url: &str) -> Result<Url> {
        let client = Client::of(account)?;
        let (state, verifier) = (ids::new_token(), ids::new_token());
        let mut redirect = format!("{host_url}{CALLBACK_PATH}");
        let mut url = client.authorize_url.clone();
        match client.oauth.provider {
            // Microsoft lets only this name take any port.
            Some(Provider::Microsoft) => redirect = redirect.replace("127.0.0.1", "localhost"),
            Some(Provider::Google) => {
                url.query_pairs_mut().extend_pairs([("access_type", "offline"), ("prompt", "consent")]);
            }
            None => {}
        }
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &client.oauth.client_id),
            ("redirect_uri", &redirect),
            ("scope", &client.scope),
            ("state", &state),
            ("login_hint", &account.address),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
            ("code_challenge_method", "S256"),
        ]);
        let (mut begun, at) = (self.begun.lock(), self.services.clock.millis());
        begun.retain(|_, earlier| at - earlier.at < SIGN_IN_TIME);
        begun.insert(state, Begun { account: account.clone(), verifier, redirect, at });
        Ok(url)
    }

    /// Takes what the browser brought back, and returns the account's address.
    pub async fn finish(&self, Callback { state, code, error, error_description }: Callback) -> Result<String> {
        let begun = self.begun.lock().remove(&state).filter(|it| self.services.clock.millis() - it.at < SIGN_IN_TIME);
        let Begun { account, verifier, redirect, .. } =
            begun.ok_or_else(|| Error::invalid("This sign-in is used up or too old. Begin it again in Salver."))?;
        if code.is_empty() {
            return Err(Error::conflict(format!(
                "{}The provider said: {error} {error_description}",
                remedy(&error_description)
            )));
        }
        let client = Client::of(&account)?;
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", &redirect),
            ("code_verifier", &verifier),
        ];
        let mut access = self.access.lock().await;
        access.insert(client.access_key(), self.exchange(&client, &grant).await?);
        if self.signed_in_at(&account).await?.is_none() {
            return Err(Error::conflict("The provider gave no refresh token. Its scope must allow offline access."));
        }
        self.services.events.emit(Event::Settings);
        Ok(account.address)
    }

    pub async fn signed_in_at(&self, account: &Account) -> Result<Option<Millis>> {
        let Some(name) = Self::secret_of(account) else { return Ok(None) };
        Ok(self.services.secrets.list().await?.into_iter().find(|secret| secret.id == name).map(|secret| secret.set_at))
    }

    /// The name under which its refresh token is stored.
    pub(super) fn secret_of(account: &Account) -> Option<String> {
        Client::of(account).ok().map(|client| client.secret_name())
    }

    /// The client secret goes to the provider, and not to the account's mail servers.
    pub(super) fn client_secret_destination(account: &Account) -> Option<Destination> {
        let client = Client::of(account).ok()?;
        Some((client.oauth.client_secret.clone()?, client.token_url.into()))
    }

    pub(super) async fn access_token(&self, account: &Account) -> Result<Secret, Fault> {
        let client = Client::of(account)?;
        let (mut access, name) = (self.access.lock().await, client.access_key());
        if let Some((token, _)) = access.get(&name).filter(|(_, until)| self.services.clock.millis() + MINUTE < *until)
        {
            return Ok(token.clone());
        }
        let refresh =
            match self.services.secrets.read_for(&SecretRef::Stored(client.secret_name()), &account.hosts()).await {
                Err(error) if error.code == Code::NotSetUp => {
                    Err(Fault::new(FaultKind::OauthNeeded, client.sign_in_needed()))
                }
                read => Ok(read?),
            }?;
        let fresh =
            self.exchange(&client, &[("grant_type", "refresh_token"), ("refresh_token", refresh.expose())]).await?;
        access.insert(name, fresh.clone());
        Ok(fresh.0)
    }

    /// For a token that a server has refused before its time.
    pub(super) async fn forget_access(&self, account: &Account) {
        if let Ok(client) = Client::of(account) {
            self.access.lock().await.remove(&client.access_key());
        }
    }

    async fn exchange(&self, client: &Client<'_>, grant: &[(&str, &str)]) -> Result<(Secret, Millis), Fault> {
        let mut form = client.token_url.clone();
        form.query_pairs_mut().clear().extend_pairs(grant).append_pair("client_id", &client.oauth.client_id);
        if let Some(reference) = &client.oauth.client_secret {
            let secret = self.services.secrets.read_for(reference, &[client.token_url.as_str()]).await?;
            form.query_pairs_mut().append_pair("client_secret", secret.expose());
        }
        let server = client.token_url.host_str().unwrap_or_default();
        let http = tls::http_client(&self.services, &client.token_url, client.account.ca_file.as_deref()).await?;
        let request = http.post(client.token_url.clone()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let request = request.header(ACCEPT, "application/json").body(form.query().unwrap_or_default().to_owned());
        let response = request.send().await.map_err(|cause| Fault::of_request(server, &cause))?;
        let status = response.status();
        let answer: Answer = salver_remote::body::json_or_default(response).await;
        let Some(token) = answer.access_token else {
            return Err(if answer.error.is_empty() || status.is_server_error() || status.as_u16() == 429 {
                Fault::new(FaultKind::Busy, format!("{server} gave no token ({status}). Try again later."))
            } else {
                let refusal = format!(
                    "{}{} {server} refused the last sign-in.",
                    remedy(&answer.error_description),
                    client.sign_in_needed()
                );
                Fault::said(FaultKind::OauthNeeded, &refusal, &format!("{} {}", answer.error, answer.error_description))
            });
        };
        if let Some(refresh) = answer.refresh_token {
            self.services.secrets.keep(&client.secret_name(), refresh, &client.account.hosts()).await?;
        }
        Ok((token, self.services.clock.millis() + answer.expires_in.unwrap_or(3600).clamp(0, 86_400) * 1000))
    }
}
