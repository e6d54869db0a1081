//! Credentials, kept out of logs and of stored settings.

use std::fmt;

/// A credential, which `Debug` does not show.
#[derive(Clone)]
pub struct Secret(pub String);

impl Secret {
    /// The `Authorization` header for HTTP Basic authentication.
    pub fn basic(user: &str, password: &str) -> Self {
        Self(format!(
            "Basic {}",
            base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("{user}:{password}"))
        ))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
