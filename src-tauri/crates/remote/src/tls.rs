//! Whom to trust: the system's authorities, and the certificates in a file that the owner names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use reqwest::redirect;
use salver_core::{Error, Services, files};
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, ClientConfig, DigitallySignedStruct, SignatureScheme};

use super::{Fault, is_loopback};

/// Short, so that a server that is down gives its error long before a caller gives up.
pub const CONNECTING_TIME: Duration = Duration::from_secs(8);
/// How long a server may take over a small request.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// For a large mail on a slow line, and the server's scan of it.
pub const SENDING_TIME: Duration = Duration::from_secs(5 * 60);

/// A relative `ca_file` starts at the home.
pub async fn config(services: &Services, ca_file: Option<&Path>) -> Result<ClientConfig, Fault> {
    let file = ca_file.map(|file| services.home.root().join(files::expand_tilde(file)));
    let build = move || {
        let own = file.as_deref().map(read_certificates).transpose()?.unwrap_or_default();
        let provider = Arc::new(aws_lc_rs::default_provider());
        let system = rustls_platform_verifier::Verifier::new_with_extra_roots(own.clone(), provider.clone());
        let verifier = Arc::new(Verifier { system: system.map_err(|_| no_certificate())?, own });
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        Ok(builder
            .map_err(Error::internal)?
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth())
    };
    Ok(files::blocking(build).await?)
}

/// A client for `url` that follows no redirect, since it carries credentials, and takes no compressed answer, since
/// web servers change the ETags of those.
pub async fn http_client(
    services: &Services,
    url: &reqwest::Url,
    ca_file: Option<&Path>,
) -> Result<reqwest::Client, Fault> {
    Ok(http_builder(services, url, ca_file).await?.timeout(PATIENCE).build().map_err(Error::internal)?)
}

/// The same, with no limit on the time that an answer takes.
pub async fn http_builder(
    services: &Services,
    url: &reqwest::Url,
    ca_file: Option<&Path>,
) -> Result<reqwest::ClientBuilder, Fault> {
    let builder = reqwest::Client::builder().redirect(redirect::Policy::none()).no_gzip().no_brotli().no_deflate();
    let builder = builder.connect_timeout(CONNECTING_TIME).retry(reqwest::retry::never());
    let builder = if url.host_str().is_some_and(is_loopback) { builder.no_proxy() } else { builder };
    let builder = builder.tls_backend_preconfigured(config(services, ca_file).await?);
    Ok(builder.user_agent(concat!("Salver/", env!("CARGO_PKG_VERSION"))))
}

fn read_certificates(file: &Path) -> salver_core::Result<Vec<CertificateDer<'static>>> {
    let text = std::fs::read(file)
        .map_err(|cause| Error::invalid(format!("The certificate file (ca_file) cannot be read: {cause}.")))?;
    let text = encoding_rs::UTF_8.decode(&text).0;
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(no_certificate)
}

fn no_certificate() -> Error {
    Error::invalid(
        "The certificate file (ca_file) holds no usable certificate. It is text that starts -----BEGIN CERTIFICATE.",
    )
}

/// A bridge presents its own authority's certificate as the server's, which the usual rules refuse. So a certificate
/// that is itself in the owner's file passes too.
#[derive(Debug)]
struct Verifier {
    system: rustls_platform_verifier::Verifier,
    own: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.own.iter().any(|own| own == presented) {
            return Ok(ServerCertVerified::assertion());
        }
        self.system.verify_server_cert(presented, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.system.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.system.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}
