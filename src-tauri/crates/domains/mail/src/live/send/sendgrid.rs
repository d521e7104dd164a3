//! Sending through SendGrid's v3 API. It has no idempotency key, so nothing is ever posted twice.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::{Method, RequestBuilder, Response};
use salver_core::Result;
use salver_core::secrets::Secret;
use serde_json::{Value, json};

use super::letter::{File, Letter};
use crate::Mail;
use crate::message::Mailbox;
use crate::settings::SendGrid;
use salver_remote::body::json_or_default;
use salver_remote::{Fault, FaultKind, private_url, tls};

const SERVER: &str = "SendGrid";
const USUAL_URL: &str = "https://api.sendgrid.com";

pub fn address(base_url: Option<&str>) -> &str {
    base_url.unwrap_or(USUAL_URL)
}

pub async fn send(mail: &Mail, service: &SendGrid, letter: &Letter, message_id: &str, files: &[File]) -> Result<()> {
    let key = mail.services.secrets.read_for(&service.api_key, &[address(service.base_url.as_deref())]).await?;
    let request =
        request(mail, service, &key, Method::POST, "mail/send").await?.json(&payload(letter, message_id, files));
    let response = request.timeout(tls::SENDING_TIME).send().await.map_err(|cause| {
        let fault = Fault::of_request(SERVER, &cause);
        if cause.is_connect() || cause.is_builder() { fault.into() } else { fault.after_sending() }
    })?;
    if response.status().is_success() { Ok(()) } else { Err(refusal(response, &key).await.after_sending()) }
}

/// Asks what the key may do, which sends nothing.
pub async fn check(mail: &Mail, service: &SendGrid, key: &Secret) -> Result<String, Fault> {
    let response = request(mail, service, key, Method::GET, "scopes").await?.send().await;
    let response = response.map_err(|cause| Fault::of_request(SERVER, &cause))?;
    if !response.status().is_success() {
        return Err(refusal(response, key).await);
    }
    let answer: Value = json_or_default(response).await;
    if answer["scopes"].as_array().is_some_and(|scopes| scopes.contains(&"mail.send".into())) {
        return Ok("SendGrid takes this key for sending.".into());
    }
    Err(Fault::new(FaultKind::Settings, "This key may not send mail. Give it the Mail Send permission at SendGrid."))
}

async fn request(
    mail: &Mail,
    service: &SendGrid,
    key: &Secret,
    method: Method,
    path: &str,
) -> Result<RequestBuilder, Fault> {
    let base = address(service.base_url.as_deref()).trim_end_matches('/').trim_end_matches("/v3");
    let url = private_url(&format!("{base}/v3/{path}"))?;
    Ok(tls::http_client(&mail.services, &url, None).await?.request(method, url).bearer_auth(key.expose()))
}

async fn refusal(response: Response, key: &Secret) -> Fault {
    let status = response.status();
    let answer: Value = json_or_default(response).await;
    let messages = answer["errors"].as_array().into_iter().flatten().filter_map(|error| error["message"].as_str());
    let words = format!("{status}. {}", messages.collect::<Vec<_>>().join(" ")).replace(key.expose(), "…");
    let (kind, message) = match status.as_u16() {
        401 => (FaultKind::WrongPassword, "SendGrid refused the API key."),
        403 => (FaultKind::Refused, "SendGrid refused. Is the sender's address verified there?"),
        429 => (FaultKind::Busy, "SendGrid takes no more mail just now."),
        // A gateway in front of it may have passed the mail on.
        500.. => (FaultKind::Unreachable, "SendGrid failed."),
        _ => (FaultKind::Refused, "SendGrid refused."),
    };
    Fault::said(kind, message, &words)
}

/// SendGrid refuses empty lists and empty texts.
fn payload(letter: &Letter, message_id: &str, files: &[File]) -> Value {
    let person = |Mailbox { name, address }: &Mailbox| match name {
        // Its specification forbids these in a name.
        Some(name) => {
            json!({"email": address, "name": name.replace(", ", " ").replace("; ", " ").replace([',', ';'], " ")})
        }
        None => json!({"email": address}),
    };
    let mut recipients = json!({});
    for (name, people) in [("to", &letter.to), ("cc", &letter.cc), ("bcc", &letter.bcc)] {
        if !people.is_empty() {
            recipients[name] = people.iter().map(person).collect();
        }
    }
    let text = json!({"type": "text/plain", "value": if letter.text.is_empty() { " " } else { &letter.text }});
    let html = letter.html.iter().map(|html| json!({"type": "text/html", "value": html}));
    let mut payload = json!({
        "personalizations": [recipients],
        "from": person(&letter.from),
        "subject": letter.subject,
        "content": std::iter::once(text).chain(html).collect::<Value>(),
        "headers": {"Message-ID": format!("<{message_id}>")},
        // Otherwise its links would be rewritten after the owner has approved them.
        "tracking_settings": {"click_tracking": {"enable": false, "enable_text": false}, "open_tracking": {"enable": false}},
    });
    if let Some(parent) = letter.references.last() {
        payload["headers"]["In-Reply-To"] = format!("<{parent}>").into();
        payload["headers"]["References"] = format!("<{}>", letter.references.join("> <")).into();
    }
    let attached = |(export, bytes): &File| json!({"content": STANDARD.encode(bytes), "filename": export.name, "type": export.media_type, "disposition": "attachment"});
    if !files.is_empty() {
        payload["attachments"] = files.iter().map(attached).collect();
    }
    payload
}
