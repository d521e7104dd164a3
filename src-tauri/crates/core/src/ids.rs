//! Random ids, tokens and content hashes.

use sha2::{Digest, Sha256};

/// Crockford's alphabet has no look-alike characters, which matters because people and models copy ids by eye.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// An id such as `apr_7k2m9x4qtb3c`: 60 random bits.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", random_text::<12>())
}

/// A credential: 200 random bits.
pub fn new_token() -> String {
    format!("slv_{}", random_text::<40>())
}

fn random_text<const LENGTH: usize>() -> String {
    let mut bytes = [0; LENGTH];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

/// SHA-256 in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
