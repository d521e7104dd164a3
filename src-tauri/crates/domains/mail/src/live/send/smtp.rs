//! Handing a mail to an SMTP server, one step at a time, so that it is known whether it may have gone.

use std::time::Duration;

use mail_send::smtp::AssertReply;
use mail_send::smtp::message::Parameters;
use mail_send::{Credentials, SmtpClient};
use salver_core::Result;

use super::letter::Letter;
use crate::Mail;
use crate::credential::{Credential, xoauth2};
use crate::link::{Link, Stream};
use crate::settings::{Account, Ports, Security};
use salver_remote::tls::{CONNECTING_TIME, PATIENCE, SENDING_TIME};
use salver_remote::{Fault, FaultKind};

const PORTS: Ports = Ports { tls: 465, plain: &[587, 25, 1025] };
/// Not this machine's name, which would go out in every mail.
const OWN_NAME: &str = "[127.0.0.1]";

pub struct Smtp {
    client: SmtpClient<Stream>,
    server: String,
}

impl Smtp {
    pub async fn open(mail: &Mail, account: &Account, credential: Credential) -> Result<Self, Fault> {
        let no_server = || Fault::new(FaultKind::Settings, format!("The account {} has no SMTP server.", account.name));
        let endpoint = account.smtp.as_ref().ok_or_else(no_server)?;
        let link = Link::to(&mail.services, account, endpoint, &PORTS);
        let server = link.name();
        let failed = |error| fault(&server, "the connection", error);
        let mut client = SmtpClient { stream: link.open().await?, timeout: PATIENCE };
        let greeting =
            tokio::time::timeout(CONNECTING_TIME, client.read()).await.map_err(|_| Fault::silent(&server))?;
        greeting.and_then(AssertReply::assert_positive_completion).map_err(failed)?;
        let mut offers = client.ehlo(OWN_NAME).await.map_err(failed)?;
        if link.security == Security::Starttls {
            if !client.cmd("STARTTLS\r\n").await.map_err(failed)?.is_positive_completion() {
                return Err(link.lacks_starttls());
            }
            client = SmtpClient { stream: link.secure(client.stream).await?, timeout: PATIENCE };
            offers = client.ehlo(OWN_NAME).await.map_err(failed)?;
        }
        let username = account.username_at(endpoint);
        let outcome = match &credential {
            Credential::Absent => Ok(()),
            // A relay on this machine may ask for nothing. One that does will refuse the mail, and say so.
            Credential::Password(_) if offers.auth_mechanisms == 0 => Ok(()),
            Credential::Password(password) => {
                client.authenticate(Credentials::new(username, password.expose()), &offers).await.map(drop)
            }
            Credential::Token(token) => {
                let mut reply = client.cmd(format!("AUTH XOAUTH2 {}\r\n", xoauth2(username, token))).await;
                // A refusal is explained in a challenge, which waits for an empty line.
                if reply.as_ref().is_ok_and(|reply| reply.code == 334) {
                    reply = client.cmd("\r\n").await;
                }
                reply.and_then(|reply| reply.assert_code(235))
            }
        };
        match outcome {
            Ok(()) => Ok(Self { client, server }),
            Err(mail_send::Error::UnsupportedAuthMechanism) => {
                Err(credential.refused(&server, "It offers no password sign-in, only OAuth or the like."))
            }
            Err(mail_send::Error::AuthenticationFailed(reply) | mail_send::Error::UnexpectedReply(reply))
                if reply.code >= 500 =>
            {
                Err(credential.refused(&server, &words(reply.code, reply.esc, &reply.message)))
            }
            Err(mut error) => {
                if let mail_send::Error::AuthenticationFailed(reply) | mail_send::Error::UnexpectedReply(reply) =
                    &mut error
                {
                    reply.message = credential.hide(&reply.message);
                }
                Err(fault(&server, "the sign-in", error))
            }
        }
    }

    /// Proves that it would take mail from this address, and sends none.
    pub async fn check(mut self, from: &str) -> Result<String, Fault> {
        self.begin(from, !from.is_ascii()).await?;
        let _ = self.client.quit().await;
        Ok(format!("{} takes mail from {from}.", self.server))
    }

    async fn begin(&mut self, from: &str, needs_utf8: bool) -> Result<(), Fault> {
        let mut parameters = Parameters::default();
        if needs_utf8 {
            parameters.add("SMTPUTF8");
        }
        self.client
            .mail_from(from, &parameters)
            .await
            .map_err(|error| fault(&self.server, &format!("mail from {from}"), error))
    }
}

/// Either every recipient is accepted, or nobody gets it.
pub async fn send(mail: &Mail, account: &Account, letter: &Letter, bytes: &[u8]) -> Result<()> {
    let mut smtp = mail.signed_in(account, |credential| Smtp::open(mail, account, credential)).await?;
    let needs_utf8 = letter.recipients().chain([&letter.from]).any(|person| !person.address.is_ascii());
    smtp.begin(&letter.from.address, needs_utf8).await?;
    let Smtp { mut client, server } = smtp;
    for person in letter.recipients() {
        let refused =
            |error| fault(&server, &format!("the recipient {}, so nobody was sent the mail", person.address), error);
        client.rcpt_to(&person.address, &Parameters::default()).await.map_err(refused)?;
    }
    let failed = |error| fault(&server, "the mail", error);
    client.cmd("DATA\r\n").await.and_then(|reply| reply.assert_code(354)).map_err(failed)?;
    let handover = async {
        client.write_message(bytes.strip_suffix(b"\r\n").unwrap_or(bytes)).await?;
        client.read().await?.assert_positive_completion()
    };
    let outcome = tokio::time::timeout(SENDING_TIME, handover).await.unwrap_or(Err(mail_send::Error::Timeout));
    outcome.map_err(|error| failed(error).after_sending())?;
    client.timeout = Duration::from_secs(1);
    let _ = client.quit().await;
    Ok(())
}

fn fault(server: &str, what: &str, error: mail_send::Error) -> Fault {
    match error {
        mail_send::Error::UnexpectedReply(reply) | mail_send::Error::AuthenticationFailed(reply) => {
            let words = words(reply.code, reply.esc, &reply.message);
            match reply.code {
                _ if words.contains("5.7.30") => Fault::of_sign_in(server, &words, false),
                400..500 => Fault::said(FaultKind::Busy, &format!("{server} refused {what}, for now."), &words),
                _ => Fault::said(FaultKind::Refused, &format!("{server} refused {what}."), &words),
            }
        }
        mail_send::Error::Io(cause) => Fault::of_connection(server, &cause),
        mail_send::Error::Timeout => Fault::silent(server),
        _ => Fault::new(FaultKind::Unreachable, format!("{server} closed the connection, or does not speak SMTP.")),
    }
}

fn words(code: u16, status: [u8; 3], message: &str) -> String {
    match status {
        [0, ..] => format!("{code} {message}"),
        [class, subject, detail] => format!("{code} {class}.{subject}.{detail} {message}"),
    }
}
