//! Strict RFC 8259 parsing. Unlike `serde_json`, it refuses duplicate keys and bounds every size.

use std::fmt;

use serde_json::{Map, Number, Value};

use crate::files::line_at;

/// The deepest nesting of arrays and objects. A stored run wraps these values and must stay readable.
pub const MAX_DEPTH: usize = 100;
/// The most characters in a number, and the largest exponent of either sign.
pub const MAX_NUMBER: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub line: usize,
    pub column: usize,
    /// The text may be valid JSON, but it is past one of our limits.
    pub over_limit: bool,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at line {}, column {}", self.message, self.line, self.column)
    }
}

/// Parses exactly one value.
pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    Parser { text, at: 0, starts: None }.document()
}

/// Also gives the byte offset of each element, when the value is an array.
pub fn parse_with_offsets(text: &str) -> Result<(Value, Vec<usize>), SyntaxError> {
    let mut parser = Parser { text, at: 0, starts: Some(Vec::new()) };
    Ok((parser.document()?, parser.starts.unwrap_or_default()))
}

/// The value as compact JSON with sorted keys, so that equal objects give equal text.
pub fn canonical(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}

/// In a map of at most this many names, looking at each is quicker than hashing one.
pub const FEW_NAMES: usize = 16;

/// An object's member, found the quickest way for its size.
pub fn member<'v>(members: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    if members.len() > FEW_NAMES {
        return members.get(name);
    }
    members.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
}

/// The start of a long text, for a message.
pub fn excerpt(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
    starts: Option<Vec<usize>>,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<Value, SyntaxError> {
        let value = self.value(0)?;
        match self.next_token() {
            None => Ok(value),
            Some(_) => Err(self.expected("the end of the text after the value")),
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
        self.peek()
    }

    fn eat(&mut self, wanted: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| wanted.contains(&byte));
        self.at += usize::from(found);
        found
    }

    fn eat_token(&mut self, wanted: u8) -> bool {
        self.next_token();
        self.eat(&[wanted])
    }

    fn error(&self, message: String) -> SyntaxError {
        let before = &self.text[..self.text.floor_char_boundary(self.at)];
        let column = 1 + before.rsplit('\n').next().unwrap_or_default().chars().count();
        SyntaxError { message, line: line_at(self.text, self.at), column, over_limit: false }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        self.error(match self.text.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(found) => format!("expected {what}, found {found:?}"),
            None => format!("expected {what}, but the text ends"),
        })
    }

    fn over_limit(&self, message: String) -> SyntaxError {
        SyntaxError { over_limit: true, ..self.error(message) }
    }

    fn value(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        match self.next_token() {
            Some(b'{' | b'[') if depth == MAX_DEPTH => {
                Err(self.over_limit(format!("nested deeper than the limit of {MAX_DEPTH}")))
            }
            Some(b'{') => self.object(depth),
            Some(b'[') => self.array(depth),
            Some(b'"') => self.string().map(Value::String),
            Some(b'-' | b'0'..=b'9') => self.number().map(Value::Number),
            Some(b't') => self.word("true", Value::Bool(true)),
            Some(b'f') => self.word("false", Value::Bool(false)),
            _ => self.word("null", Value::Null),
        }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, SyntaxError> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.expected("a JSON value"));
        }
        self.at += word.len();
        Ok(value)
    }

    fn object(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        self.at += 1;
        if self.eat_token(b'}') {
            return Ok(Value::Object(Map::new()));
        }
        let mut members = Map::with_capacity(if depth == 0 { 7 } else { 3 });
        loop {
            if self.next_token() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let start = self.at;
            let member = match members.entry(self.string()?) {
                serde_json::map::Entry::Vacant(member) => member,
                serde_json::map::Entry::Occupied(twice) => {
                    self.at = start;
                    return Err(self.error(format!("the key {:?} appears twice", excerpt(twice.key(), 60))));
                }
            };
            if !self.eat_token(b':') {
                return Err(self.expected("':'"));
            }
            member.insert(self.value(depth + 1)?);
            if self.eat_token(b'}') {
                return Ok(Value::Object(members));
            }
            if !self.eat(b",") {
                return Err(self.expected("',' or '}'"));
            }
        }
    }

    fn array(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat_token(b']') {
            if !items.is_empty() && !self.eat(b",") {
                return Err(self.expected("',' or ']'"));
            }
            self.next_token();
            if let (0, Some(starts)) = (depth, &mut self.starts) {
                starts.push(self.at);
            }
            items.push(self.value(depth + 1)?);
        }
        Ok(Value::Array(items))
    }

    fn string(&mut self) -> Result<String, SyntaxError> {
        let start = self.at;
        self.at += 1;
        let mut escaped = false;
        loop {
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => {
                    escaped = true;
                    self.at += 2;
                }
                Some(0x20..) => self.at += 1,
                _ => return Err(self.expected("the string's closing quote")),
            }
        }
        self.at += 1;
        let quoted = &self.text[start..self.at];
        if !escaped {
            return Ok(quoted[1..quoted.len() - 1].to_owned());
        }
        serde_json::from_str(quoted).map_err(|_| {
            self.at = start;
            self.error("an invalid backslash escape in the string".to_owned())
        })
    }

    fn digits(&mut self) -> Result<&str, SyntaxError> {
        let start = self.at;
        while self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            self.at += 1;
        }
        if self.at == start { Err(self.expected("a digit")) } else { Ok(&self.text[start..self.at]) }
    }

    fn number(&mut self) -> Result<Number, SyntaxError> {
        let start = self.at;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        let mut exponent = 0;
        if self.eat(b"eE") {
            self.eat(b"+-");
            exponent = self.digits()?.parse().unwrap_or(usize::MAX);
        }
        if exponent.max(self.at - start) > MAX_NUMBER {
            self.at = start;
            return Err(
                self.over_limit(format!("a number's length or exponent is over the limit of {MAX_NUMBER}"))
            );
        }
        self.text[start..self.at].parse().map_err(|_| self.expected("a number"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_rfc_8259_forbids_is_refused() {
        let forbidden = [
            "",
            "NaN",
            "Infinity",
            "-",
            "01",
            "1.",
            ".5",
            "+1",
            "[1,]",
            "[,1]",
            "{\"a\":1,}",
            "{a:1}",
            "'a'",
            "1 2",
            "\"\\x\"",
            "\"a\nb\"",
            "\"\\ud800\"",
            "\u{feff}1",
            "[1] // note",
            "\"\\é\"",
            "\"\\",
        ];
        for text in forbidden {
            assert!(parse(text).is_err_and(|error| !error.over_limit), "{text}");
        }
    }

    #[test]
    fn a_duplicate_key_is_refused_however_it_is_escaped() {
        let error = parse("{\"a\": 1,\n \"\\u0061\": 1}").unwrap_err();
        assert_eq!(error.to_string(), "the key \"a\" appears twice at line 2, column 2");
    }

    #[test]
    fn serde_jsons_private_number_key_is_an_ordinary_key() {
        assert!(parse(r#"{"$serde_json::private::Number": "1"}"#).unwrap().is_object());
    }

    #[test]
    fn depth_and_number_size_are_limits_of_ours() {
        for text in ["[".repeat(100_000), "1e999999999".to_owned(), "7".repeat(1001)] {
            assert!(parse(&text).unwrap_err().over_limit);
        }
        assert!(parse(&format!("{}1e1000{}", "[".repeat(MAX_DEPTH), "]".repeat(MAX_DEPTH))).is_ok());
    }
}
