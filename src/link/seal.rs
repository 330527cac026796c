//! Encrypts and authenticates messages with the room's key.

use mountd::cipher::{self, NONCE};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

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
        Self(cipher::new_key())
    }

    pub fn seal(&self, purpose: Purpose, message: &impl Serialize) -> Result<Vec<u8>> {
        let sealed = cipher::seal(&self.0, &purpose.bytes(), &postcard::to_stdvec(message)?);
        sealed.ok_or_else(|| Failure::internal("a message is too long to seal"))
    }

    pub fn open<T: DeserializeOwned>(&self, purpose: Purpose, sealed: &[u8]) -> Option<T> {
        postcard::from_bytes(&cipher::open(&self.0, &purpose.bytes(), sealed)?).ok()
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
