//! The access token, for which an app's client id and secret are exchanged once a day.

use std::sync::{Mutex, MutexGuard, PoisonError};

use salver_core::clock::Millis;
use salver_core::secrets::{Redactor, Secret};
use salver_core::{Code, Error, Result, Services, ids};
use salver_remote::endpoint::{Endpoint, Reply, escaped};
use serde::Deserialize;

use super::client::{as_read, post, refusal};
use crate::shops::account::Access;

/// A token is renewed this long before it expires, so that none runs out during a call.
const MARGIN_SECONDS: i64 = 300;

struct Kept {
    /// A digest of the address and the credentials that it was issued for.
    owner: String,
    token: Secret,
    until: Millis,
}

/// A shop is opened anew for each call, so the token is kept here. It never reaches the disk.
static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

fn kept() -> MutexGuard<'static, Option<Kept>> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn forget() {
    *kept() = None;
}

pub(super) async fn token(services: &Services, access: &Access, endpoint: &Endpoint) -> Result<Secret> {
    #[derive(Deserialize)]
    struct Granted {
        access_token: Secret,
        expires_in: Option<i64>,
    }
    let Some(id) = &access.id else { return Ok(access.key.clone()) };
    let (secret, now) = (access.key.expose(), services.clock.millis());
    let owner = ids::digest([access.source.as_str(), id, secret].join("\n"));
    if let Some(kept) = kept().as_ref().filter(|kept| kept.owner == owner && now < kept.until) {
        return Ok(kept.token.clone());
    }
    let mut redactor = Redactor::default();
    redactor.learn(secret);
    let line = endpoint.open_with(services, redactor).await?.to_service("Shopify");
    let form = format!("grant_type=client_credentials&client_id={}&client_secret={}", escaped(id), escaped(secret));
    let request = post(&endpoint.at("admin/oauth/access_token")?, "application/x-www-form-urlencoded", form);
    let reply = line.send(&request).await.map_err(as_read)?;
    match reply.status.as_u16() {
        200 => {}
        400 | 401 => return Err(not_granted(&reply)),
        _ => return Err(as_read(refusal(&line, &request, &reply))),
    }
    let Granted { access_token: token, expires_in } = serde_json::from_slice(&reply.body)
        .map_err(|_| Error::new(Code::Unavailable, format!("{} answered without a token.", line.name())))?;
    let seconds = expires_in.unwrap_or(i64::MAX).saturating_sub(MARGIN_SECONDS);
    *kept() = Some(Kept { owner, token: token.clone(), until: now.saturating_add(seconds.saturating_mul(1000)) });
    Ok(token)
}

/// Shopify names the cause in JSON or in a page's title.
fn not_granted(reply: &Reply) -> Error {
    let words = String::from_utf8_lossy(&reply.body);
    let message = if words.contains("app_not_installed") {
        "The app is not installed in this store. Open it in Shopify's Dev Dashboard, and choose Install app."
    } else if words.contains("shop_not_permitted") {
        "The app belongs to another organization than this store. Create it from this store's own admin."
    } else {
        "Shopify refused the client id or the secret. They can be changed in Salver, under Connections."
    };
    Error::new(Code::NotSetUp, message)
}
