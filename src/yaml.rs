//! YAML as JSON values. The parser's crate is used nowhere else.

use serde_json::Value;

/// `plan: 02` stays the string `"02"`, and only `true` and `false` are booleans.
pub fn decode(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        leading_zero_numbers_as_strings: true,
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|cause| cause.to_string())
}
