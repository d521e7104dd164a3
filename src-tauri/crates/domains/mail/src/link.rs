//! The connection under IMAP and SMTP.

use std::sync::Arc;

use salver_core::Services;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

use super::settings::{Account, Endpoint, Ports, Security};
use salver_remote::tls::{self, CONNECTING_TIME};
use salver_remote::{Fault, FaultKind};

pub(super) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send + Sync {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Duplex for T {}

pub(super) type Stream = Box<dyn Duplex>;

pub(super) struct Link<'a> {
    services: &'a Services,
    account: &'a Account,
    host: &'a str,
    port: u16,
    pub security: Security,
}

impl<'a> Link<'a> {
    pub fn to(services: &'a Services, account: &'a Account, endpoint: &'a Endpoint, usual: &Ports) -> Self {
        let (port, security) = endpoint.port_and_security(usual);
        Self { services, account, host: endpoint.host.trim().trim_matches(['[', ']']), port, security }
    }

    /// For messages.
    pub fn name(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    /// Under STARTTLS it is still in the clear, until [`Self::secure`].
    pub async fn open(&self) -> Result<Stream, Fault> {
        let stream = self.in_time(TcpStream::connect((self.host, self.port))).await?;
        let _ = stream.set_nodelay(true);
        if self.security == Security::Tls { self.secure(Box::new(stream)).await } else { Ok(Box::new(stream)) }
    }

    pub async fn secure(&self, stream: Stream) -> Result<Stream, Fault> {
        let config = tls::config(self.services, self.account.ca_file.as_deref()).await?;
        let name = ServerName::try_from(self.host.to_owned())
            .map_err(|_| Fault::new(FaultKind::Settings, format!("{} is not a server's name.", self.host)))?;
        Ok(Box::new(self.in_time(TlsConnector::from(Arc::new(config)).connect(name, stream)).await?))
    }

    pub fn lacks_starttls(&self) -> Fault {
        let message =
            format!("{} does not offer STARTTLS, so no password was sent. Try TLS, on its port.", self.name());
        Fault::new(FaultKind::Settings, message)
    }

    async fn in_time<T>(&self, step: impl Future<Output = std::io::Result<T>>) -> Result<T, Fault> {
        let outcome = timeout(CONNECTING_TIME, step).await.map_err(|_| Fault::silent(&self.name()))?;
        outcome.map_err(|cause| Fault::of_connecting(&self.name(), &cause))
    }
}
