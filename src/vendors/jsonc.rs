//! Adds to a user's settings and takes the addition out again, keeping their comments and key order.

use std::fmt::{self, Display};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::failure::{Failure, Result};

/// A JSON object that may hold comments.
pub struct Settings {
    root: CstRootNode,
    object: CstObject,
}

impl Settings {
    /// Empty text is an empty object. `source` says in an error where the text is from.
    pub fn parse(text: &str, source: impl Display) -> Result<Self> {
        let refuse = |why: &dyn Display| {
            Failure::new(format!("{source} is not a JSON object: {why}"), "Repair it and try again.")
        };
        let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| refuse(&error))?;
        let object = root.object_value_or_create().ok_or_else(|| refuse(&"it is another kind of value"))?;
        Ok(Self { root, object })
    }

    /// Merges objects and extends arrays. What the user has set stays as it is.
    pub fn add(&self, addition: &Value) {
        add(&self.object, addition);
    }

    /// Undoes the [`add`](Self::add) that was made to `original`, and keeps any change since.
    pub fn remove(&self, addition: &Value, original: &Self) {
        remove(&self.object, addition, &original.object.to_serde_value().unwrap_or_default());
    }
}

impl Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}

fn add(object: &CstObject, addition: &Value) {
    for (key, value) in addition.as_object().into_iter().flatten() {
        if let Some(inner) = object.object_value(key) {
            add(&inner, value);
        } else if let Some(array) = object.array_value(key) {
            for item in items(value).iter().filter(|item| find(&array, item).is_none()) {
                array.append(input(item));
            }
        } else if object.get(key).is_none() {
            object.append(key, input(value));
        }
    }
}

fn remove(object: &CstObject, addition: &Value, original: &Value) {
    for (key, value) in addition.as_object().into_iter().flatten() {
        let Some(property) = object.get(key) else { continue };
        let is_all_ours = if let Some(inner) = property.object_value() {
            remove(&inner, value, &original[key]);
            inner.properties().is_empty()
        } else if let Some(array) = property.array_value() {
            let added = items(value).iter().filter(|item| !items(&original[key]).contains(item));
            added.filter_map(|item| find(&array, item)).for_each(CstNode::remove);
            array.elements().is_empty()
        } else {
            property.to_serde_value().as_ref() == Some(value)
        };
        if is_all_ours && original.get(key).is_none() {
            property.remove();
        }
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn find(array: &CstArray, item: &Value) -> Option<CstNode> {
    array.elements().into_iter().find(|node| node.to_serde_value().as_ref() == Some(item))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::Settings;

    const USERS: &str = "{\n  // mine\n  \"z\": 1,\n  \"list\": [\"a\", \"b\"],\n  \"theme\": \"dark\"\n}\n";

    fn addition() -> Value {
        json!({"z": 2, "list": ["b", "c"], "servers": {"room": {"command": "it's \"here\" \\"}}})
    }

    fn parse(text: &str) -> Settings {
        Settings::parse(text, "the test's text").unwrap()
    }

    #[test]
    fn the_users_values_win_and_lists_grow() {
        let settings = parse(USERS);
        settings.add(&addition());
        let expected =
            json!({"z": 1, "list": ["a", "b", "c"], "theme": "dark", "servers": addition()["servers"]});
        assert_eq!(parse(&settings.to_string()).object.to_serde_value(), Some(expected));
    }

    #[test]
    fn removing_the_addition_leaves_only_later_changes() {
        let settings = parse(USERS);
        settings.add(&addition());
        let changed = parse(&settings.to_string().replace("dark", "light"));
        changed.remove(&addition(), &parse(USERS));
        assert_eq!(changed.to_string(), USERS.replace("dark", "light"));
    }

    #[test]
    fn anything_but_an_object_is_refused_by_name() {
        for text in ["[]", "{\"open\": "] {
            let failure = Settings::parse(text, "settings.json").err().unwrap();
            assert!(failure.to_string().starts_with("settings.json is not a JSON object"), "{failure}");
        }
    }
}
