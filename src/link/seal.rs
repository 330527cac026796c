//! Encrypts and authenticates messages with the room's key, by XChaCha20-Poly1305 with random nonces.

use chacha20poly1305::aead::{Aead, Generate, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

const NONCE: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] [u8; 32]);

/// A message opens only for the purpose for which it was sealed.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Log,
    Call,
    /// To this sealed call, and to no other.
    Answer(&'a [u8]),
}

impl Purpose<'_> {
    fn bytes(self) -> Vec<u8> {
        match self {
            Self::Log => b"log".into(),
            Self::Call => b"call".into(),
            Self::Answer(call) => [b"answer", &call[..call.len().min(NONCE)]].concat(),
        }
    }
}

impl Key {
    pub fn random() -> Self {
        Self(Generate::generate())
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }

    pub fn seal(&self, purpose: Purpose, message: &impl Serialize) -> Result<Vec<u8>> {
        let nonce = XNonce::generate();
        let payload = Payload { msg: &postcard::to_stdvec(message)?, aad: &purpose.bytes() };
        Ok([&nonce[..], &self.cipher().encrypt(&nonce, payload).map_err(Failure::internal)?].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, purpose: Purpose, sealed: &[u8]) -> Option<T> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE>()?;
        let plain = self.cipher().decrypt(&(*nonce).into(), Payload { msg, aad: &purpose.bytes() }).ok()?;
        postcard::from_bytes(&plain).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, Purpose};

    #[test]
    fn a_message_opens_only_whole_with_its_key_and_for_its_purpose() {
        let key = Key::random();
        let [call, other] = [(); 2].map(|()| key.seal(Purpose::Call, &"text").unwrap());
        let answer = key.seal(Purpose::Answer(&call), &"reply").unwrap();
        assert_eq!(key.open(Purpose::Answer(&call), &answer), Some(String::from("reply")));
        assert_eq!(key.open::<String>(Purpose::Answer(&other), &answer), None);
        assert_eq!(key.open::<String>(Purpose::Log, &call), None);
        assert_eq!(Key::random().open::<String>(Purpose::Call, &call), None);
        for place in 0..call.len() {
            let mut changed = call.clone();
            changed[place] ^= 1;
            assert_eq!(key.open::<String>(Purpose::Call, &changed), None);
            assert_eq!(key.open::<String>(Purpose::Call, &call[..place]), None);
        }
    }
}
