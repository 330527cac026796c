//! Keeps out other users of this machine, and other sites in the user's browser.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use uuid::Uuid;

/// The secret in the page's address.
#[derive(Clone, Copy)]
pub struct Token(Uuid);

impl Token {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    pub fn query(self) -> String {
        format!("token={}", self.0.simple())
    }

    /// One comparison of two numbers takes the same time however much of a guess is right.
    fn is_in(self, query: &str) -> bool {
        let given = query.split('&').find_map(|pair| Uuid::try_parse(pair.strip_prefix("token=")?).ok());
        given.is_some_and(|given| given.as_u128() == self.0.as_u128())
    }
}

pub async fn guard(State(token): State<Token>, request: Request, next: Next) -> Response {
    let mut response = match refusal(token, request.headers(), request.uri().query().unwrap_or_default()) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(token: Token, headers: &HeaderMap, query: &str) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port will do, since an SSH tunnel may change it.
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    if !["127.0.0.1", "localhost"].contains(&name) {
        Some("This page answers only as 127.0.0.1 or localhost.")
    } else if headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        Some("This page answers no other site.")
    } else if !token.is_in(query) {
        Some("The token is missing or wrong. Open the whole address that `agentroom view` printed.")
    } else {
        None
    }
}
