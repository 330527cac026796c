//! Gives a value one spelling, in text and in JSON.

/// Implements `Display` for enums without fields, as the word that JSON has for each variant.
macro_rules! display_as_in_json {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}

/// Implements what `#[serde(try_from = "String", into = "String")]` needs, by `FromStr` and `Display`.
macro_rules! json_as_displayed {
    ($name:ty) => {
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    };
}

pub(crate) use {display_as_in_json, json_as_displayed};
