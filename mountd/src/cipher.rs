//! XChaCha20-Poly1305 with random nonces, for what crosses between machines.
//!
//! The library is generic, and so compiled where it is used. This crate is optimised in every build.

use chacha20poly1305::aead::{Aead, Generate, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

/// So many bytes at the start of a sealed message tell it from all others.
pub const NONCE: usize = 24;

/// A random key.
pub fn new_key() -> [u8; 32] {
    Generate::generate()
}

/// `None` for a message of over 256 GiB.
pub fn seal(key: &[u8; 32], purpose: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let nonce = XNonce::generate();
    let sealed =
        XChaCha20Poly1305::new(key.into()).encrypt(&nonce, Payload { msg: message, aad: purpose }).ok()?;
    Some([&nonce[..], &sealed].concat())
}

/// `None` unless it was sealed with this key, for this purpose.
pub fn open(key: &[u8; 32], purpose: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
    let (nonce, msg) = sealed.split_first_chunk::<NONCE>()?;
    XChaCha20Poly1305::new(key.into()).decrypt(nonce.into(), Payload { msg, aad: purpose }).ok()
}
