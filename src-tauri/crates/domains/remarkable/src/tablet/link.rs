//! A signed-in connection, which can only list and read. Every call blocks, for no longer than the timeout.

use std::io::{Read, Seek, SeekFrom};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use salver_core::secrets::Secret;
use ssh2::{ErrorCode, FileStat, HashType, MethodType, Session, Sftp};

use crate::library::is_plain;
use crate::settings::{Tablet, USB_ADDRESS};
use salver_remote::{Fault, FaultKind};

/// Dropbear 2020.81 drops a client that prefers RSA when it has only Ed25519.
const HOST_KEY_KINDS: &str =
    "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512,rsa-sha2-256";
/// A tablet that is there accepts a connection at once.
pub const LONGEST_CONNECT: Duration = Duration::from_secs(5);
const NO_SUCH_FILE: ErrorCode = ErrorCode::SFTP(2);
const NO_KEYS_AGREED: ErrorCode = ErrorCode::Session(-5);
const KEY_FILE_UNUSABLE: ErrorCode = ErrorCode::Session(-16);
const NOT_SIGNED_IN: [ErrorCode; 2] = [ErrorCode::Session(-18), ErrorCode::Session(-19)];

pub struct Login {
    pub tablet: Tablet,
    pub password: Option<Secret>,
    /// Without one, any host key is taken.
    pub pin: Option<String>,
}

#[derive(Clone)]
pub struct Refusal {
    pub fault: Fault,
    /// The fingerprint of a host key that is not the pinned one.
    pub new_key: Option<String>,
}

impl<F: Into<Fault>> From<F> for Refusal {
    fn from(fault: F) -> Self {
        Self { fault: fault.into(), new_key: None }
    }
}

pub struct Link {
    session: Session,
    sftp: Sftp,
    library: String,
    pub fingerprint: String,
}

/// What a connection test finds.
pub struct Device {
    pub model: Option<String>,
    pub firmware: Option<String>,
    pub fingerprint: String,
    /// Documents and folders.
    pub items: usize,
}

impl Login {
    pub fn open(&self) -> Result<Link, Refusal> {
        let session = self.greet()?;
        let hash = session.host_key_hash(HashType::Sha256).ok_or_else(|| broke("it sent no host key"))?;
        let fingerprint = format!("SHA256:{}", STANDARD_NO_PAD.encode(hash));
        if self.pin.as_ref().is_some_and(|pin| *pin != fingerprint) {
            let message = format!(
                "The tablet's host key has changed, so no password was sent. A software update does that, but so would \
                 another device at its address. If it is the same tablet, the new key can be accepted under \
                 Connections, or with `salver remarkable trust {fingerprint}`."
            );
            return Err(Refusal { fault: Fault::new(FaultKind::HostKey, message), new_key: Some(fingerprint) });
        }
        self.sign_in(&session)?;
        let sftp = session
            .sftp()
            .map_err(|cause| broke(format_args!("its SFTP service did not start ({})", cause.message())))?;
        Ok(Link { session, sftp, library: self.tablet.library.clone(), fingerprint })
    }

    pub fn inspect(&self) -> Result<Device, Refusal> {
        let link = self.open()?;
        let items = link.list_library()?.iter().filter(|(name, _)| name.ends_with(".metadata")).count();
        let setting = |file: &str, key: &str| {
            Some(link.small_text(file)?.lines().find_map(|line| line.strip_prefix(key))?.trim_matches('"').to_owned())
        };
        Ok(Device {
            model: link.small_text("/sys/devices/soc0/machine").map(|model| model.trim().to_owned()),
            firmware: setting("/etc/os-release", "IMG_VERSION=")
                .or_else(|| setting("/usr/share/remarkable/update.conf", "REMARKABLE_RELEASE_VERSION=")),
            fingerprint: link.fingerprint.clone(),
            items,
        })
    }

    fn greet(&self) -> Result<Session, Fault> {
        let Tablet { host, port, timeout, .. } = &self.tablet;
        let away = |cause: &dyn std::fmt::Display| {
            let message = format!(
                "The tablet cannot be reached at {host} ({cause}). Wake and unlock it. By cable, turn on the USB \
                 connection under Settings, Storage. On Wi-Fi, run `ssh root@{USB_ADDRESS} rm-ssh-over-wlan on` once \
                 by cable. A Paper Pro, Move or Pure has SSH only in developer mode, which erases it: its USB web \
                 interface needs none."
            );
            Fault::new(FaultKind::Unreachable, message)
        };
        let mut stream = Err(std::io::ErrorKind::AddrNotAvailable.into());
        for address in (host.as_str(), *port).to_socket_addrs().map_err(|cause| away(&cause))? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&address, LONGEST_CONNECT.min(*timeout)));
        }
        let stream = stream.map_err(|cause| away(&cause))?;
        stream.set_nodelay(true).map_err(|cause| away(&cause))?;
        let handshake = || {
            let mut session = Session::new()?;
            session.set_timeout(timeout.as_millis() as u32);
            session.method_pref(MethodType::HostKey, HOST_KEY_KINDS)?;
            session.set_tcp_stream(stream);
            session.handshake().map(|()| session)
        };
        handshake().map_err(|cause| match cause.code() {
            NO_KEYS_AGREED => away(&"no encryption was agreed on, as happens with firmware older than 2.15"),
            _ => away(&format_args!("port {port} gave no SSH greeting: {}", cause.message())),
        })
    }

    fn sign_in(&self, session: &Session) -> Result<(), Fault> {
        let (Tablet { username, key_file, .. }, password) = (&self.tablet, self.password.as_ref().map(Secret::expose));
        let unusable = |file: &Path, cause: &dyn std::fmt::Display| {
            let name = file.file_name().unwrap_or_default().display();
            Fault::new(FaultKind::Settings, format!("The key file {name} cannot be used: {cause}."))
        };
        let outcome = match key_file {
            Some(file) => {
                std::fs::File::open(file).map_err(|cause| unusable(file, &cause))?;
                session.userauth_pubkey_file(username, None, file, password)
            }
            None => session.userauth_password(username, password.unwrap_or_default()),
        };
        let Err(cause) = outcome else { return Ok(()) };
        Err(match key_file {
            Some(file) if cause.code() == KEY_FILE_UNUSABLE => {
                unusable(file, &"it must be a private key, and its passphrase goes in the password field")
            }
            _ if !NOT_SIGNED_IN.contains(&cause.code()) => broke(cause.message()),
            Some(_) => Fault::new(
                FaultKind::WrongPassword,
                "The tablet refused the key. Its public half must be in /home/root/.ssh/authorized_keys there.",
            ),
            None => Fault::new(
                FaultKind::WrongPassword,
                "The tablet refused the user name or password. It shows the password under Settings, Help (or About), \
                 Copyrights and licenses. That is not the passcode that unlocks it.",
            ),
        })
    }
}

pub fn broke(cause: impl std::fmt::Display) -> Fault {
    Fault::new(
        FaultKind::Unreachable,
        format!("The connection to the tablet broke: {cause}. It may have gone to sleep."),
    )
}

impl Link {
    pub fn list_library(&self) -> Result<Vec<(String, FileStat)>, Fault> {
        self.list("")?.ok_or_else(|| {
            let message = format!(
                "The tablet has no folder {}. Unlock it if it has a passcode, or correct `library`.",
                self.library
            );
            Fault::new(FaultKind::Settings, message)
        })
    }

    /// Paths are within the library. `None` is for what has just been deleted.
    pub fn list(&self, folder: &str) -> Result<Option<Vec<(String, FileStat)>>, Fault> {
        let plain = |(path, about): (std::path::PathBuf, FileStat)| {
            Some((path.file_name()?.to_str().filter(|name| is_plain(name))?.to_owned(), about))
        };
        Ok(self
            .ask(folder, |path| self.sftp.readdir(path))?
            .map(|entries| entries.into_iter().filter_map(plain).collect()))
    }

    pub fn stat(&self, file: &str) -> Result<Option<FileStat>, Fault> {
        self.ask(file, |path| self.sftp.stat(path))
    }

    pub fn read_from(&self, file: &str, offset: u64) -> Result<Option<impl Read>, Fault> {
        let Some(mut opened) = self.ask(file, |path| self.sftp.open(path))? else { return Ok(None) };
        opened.seek(SeekFrom::Start(offset)).map_err(broke)?;
        Ok(Some(opened))
    }

    /// After a timeout, closing each handle would wait as long again.
    pub fn give_up(&self) {
        self.session.set_timeout(1);
    }

    fn ask<T>(&self, name: &str, ask: impl FnOnce(&Path) -> Result<T, ssh2::Error>) -> Result<Option<T>, Fault> {
        match ask(Path::new(&format!("{}/{name}", self.library))) {
            Ok(answer) => Ok(Some(answer)),
            Err(cause) if cause.code() == NO_SUCH_FILE => Ok(None),
            Err(cause) if matches!(cause.code(), ErrorCode::SFTP(_)) => Err(Fault::said(
                FaultKind::Refused,
                &format!("The tablet would not show {}/{name}.", self.library),
                cause.message(),
            )),
            Err(cause) => {
                self.give_up();
                Err(broke(cause.message()))
            }
        }
    }

    fn small_text(&self, path: &str) -> Option<String> {
        let mut text = String::new();
        self.sftp.open(path).ok()?.take(4096).read_to_string(&mut text).ok()?;
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    /// A build with Windows' own cryptography does not, and so cannot reach a current tablet.
    #[test]
    fn this_build_knows_the_tablets_kind_of_host_key() {
        let known = ssh2::Session::new().unwrap().supported_algs(ssh2::MethodType::HostKey).unwrap();
        assert!(known.contains(&"ssh-ed25519"), "{known:?}");
    }
}
