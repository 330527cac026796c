//! Where a broker is, and how to log in.

use std::fmt;
use std::path::Path;

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    /// Without a login.
    url: String,
    /// Without a password, it is a token.
    user: Option<String>,
    password: Option<String>,
    /// What a `.creds` file holds.
    pub credentials: Option<String>,
    /// In PEM, if the system's authorities do not vouch for the broker.
    pub authority: Option<String>,
}

impl Address {
    /// Keeps the login, unless `url` has one.
    pub fn at(self, url: &str) -> Result<Self> {
        let parsed: ServerAddr = url.parse().map_err(|error| {
            Failure::new(
                format!("the broker's address cannot be read: {error}"),
                "Give one such as nats://HOST:4222.",
            )
        })?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let (user, password) = match parsed.username() {
            Some(user) => (Some(decoded(user)), parsed.password().map(decoded)),
            None => (self.user, self.password),
        };
        let mut url = parsed.into_inner();
        // These fail only for a URL without a host.
        let _ = url.set_username("").and(url.set_password(None));
        Ok(Self { url: url.into(), user, password, ..self })
    }

    pub fn with_token(self, token: String) -> Self {
        Self { user: Some(token), password: None, ..self }
    }

    pub fn token(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    /// The client reads an authority only from a file, which is put in `state`.
    pub(super) fn options(&self, state: &Path) -> Result<ConnectOptions> {
        let mut options = match (self.user.clone(), self.password.clone()) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            (None, _) => ConnectOptions::new(),
        };
        if let Some(credentials) = &self.credentials {
            options = options.credentials(credentials).map_err(|error| {
                Failure::new(
                    format!("the broker's credentials cannot be read: {error}"),
                    "Give a `.creds` file of NATS.",
                )
            })?;
        }
        if let Some(authority) = &self.authority {
            let file = state.join("broker-authority.pem");
            std::fs::write(&file, authority).map_err(|error| Failure::cannot_write(&file, error))?;
            options = options.add_root_certificates(file).require_tls(true);
        }
        Ok(options)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}
