//! Writes a regular expression in the small dialect that grammar compilers read: anchored, with plain groups
//! and with its classes spelt out.

use std::iter::Peekable;
use std::str::Chars;

/// What Pydantic writes for a `Decimal`, and the same language without the lookahead.
const DECIMAL: (&str, &str) = (r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$", r"^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)$");
const SPACES: &str = r" \t-\r\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const MAX_DEPTH: usize = 50;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Plain {
    pub pattern: String,
    /// Otherwise it matches more. Where `.*` had to be added, it is exact for text without line breaks.
    pub exact: bool,
}

type Alternatives = Vec<Vec<Item>>;

enum Item {
    Start,
    End,
    /// With its quantifier, as is a group.
    Text(String),
    Group(Alternatives, String),
}

/// Nothing when the pattern needs more than the dialect has, or when loosening it would leave little.
pub(super) fn plain(pattern: &str) -> Option<Plain> {
    if pattern == DECIMAL.0 {
        return Some(Plain { pattern: DECIMAL.1.to_owned(), exact: true });
    }
    let mut reader = Reader { rest: pattern.chars().peekable(), exact: true };
    let mut alternatives = reader.alternatives(0).filter(|_| reader.rest.peek().is_none())?;
    let padded = [true, false].map(|at_start| anchor(&mut alternatives, at_start)).contains(&true);
    let body = render(&alternatives).filter(|_| reader.exact || !padded)?;
    let pattern = if alternatives.len() > 1 { format!("^({body})$") } else { format!("^{body}$") };
    Some(Plain { pattern, exact: reader.exact })
}

/// Takes one end's anchors out, and puts `.*` where there is none. Tells whether it had to.
fn anchor(alternatives: &mut Alternatives, at_start: bool) -> bool {
    let mut padded = false;
    for items in alternatives {
        let edge = if at_start { 0 } else { items.len().saturating_sub(1) };
        match (items.get_mut(edge), at_start) {
            (Some(Item::Start), true) | (Some(Item::End), false) => _ = items.remove(edge),
            (Some(Item::Group(inner, quantifier)), _) if quantifier.is_empty() && render(inner).is_none() => {
                padded |= anchor(inner, at_start);
            }
            _ => {
                items.insert(if at_start { 0 } else { items.len() }, Item::Text(".*".to_owned()));
                padded = true;
            }
        }
    }
    padded
}

/// Nothing while an anchor is left inside.
fn render(alternatives: &Alternatives) -> Option<String> {
    let item = |item: &Item| match item {
        Item::Start | Item::End => None,
        Item::Text(text) => Some(text.clone()),
        Item::Group(inner, quantifier) => Some(format!("({}){quantifier}", render(inner)?)),
    };
    let rendered: Option<Vec<String>> =
        alternatives.iter().map(|items| items.iter().map(item).collect()).collect();
    Some(rendered?.join("|"))
}

fn shorthand(letter: char) -> Option<&'static str> {
    match letter {
        'd' => Some("0-9"),
        'w' => Some("A-Za-z0-9_"),
        's' => Some(SPACES),
        _ => None,
    }
}

struct Reader<'p> {
    rest: Peekable<Chars<'p>>,
    exact: bool,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    /// Reads up to a closing bracket, or the end.
    fn alternatives(&mut self, depth: usize) -> Option<Alternatives> {
        let mut alternatives = vec![Vec::new()];
        while let Some(character) = self.rest.next_if(|&character| character != ')') {
            let item = match character {
                '|' => {
                    alternatives.push(Vec::new());
                    None
                }
                '^' => Some(Item::Start),
                '$' => Some(Item::End),
                '(' => self.group(depth)?,
                '\\' if self.eat('b') || self.eat('B') => {
                    self.exact = false;
                    None
                }
                _ => Some(Item::Text(self.atom(character)? + &self.quantifier())),
            };
            alternatives.last_mut()?.extend(item);
        }
        Some(alternatives)
    }

    /// A lookaround is read and left out, which can only loosen the pattern.
    fn group(&mut self, depth: usize) -> Option<Option<Item>> {
        let mut looks = false;
        if self.eat('?') && !self.eat(':') {
            self.eat('P');
            let angled = self.eat('<');
            looks = self.eat('=') || self.eat('!');
            if !looks {
                self.rest.find(|&character| character == '>').filter(|_| angled)?;
            }
        }
        let inner = (depth < MAX_DEPTH).then(|| self.alternatives(depth + 1))?.filter(|_| self.eat(')'))?;
        self.exact &= !looks;
        let quantifier = self.quantifier();
        Some((!looks).then_some(Item::Group(inner, quantifier)))
    }

    /// Whether a quantifier is lazy makes no difference to what matches.
    fn quantifier(&mut self) -> String {
        let quantifier = match self.rest.next_if(|character| "*+?{".contains(*character)) {
            Some('{') => {
                format!("{{{}}}", self.rest.by_ref().take_while(|&next| next != '}').collect::<String>())
            }
            Some(sign) => sign.to_string(),
            None => return String::new(),
        };
        self.eat('?');
        quantifier
    }

    fn atom(&mut self, character: char) -> Option<String> {
        Some(match character {
            '[' => self.class()?,
            ']' => r"[\]]".to_owned(),
            '}' => "[}]".to_owned(),
            '*' | '+' | '?' | '{' => return None,
            '\\' => match self.rest.next()? {
                letter @ ('D' | 'W' | 'S') => format!("[^{}]", shorthand(letter.to_ascii_lowercase())?),
                mark if mark.is_ascii_punctuation() && !r"^$.[]()|{}*+?\".contains(mark) => mark.to_string(),
                // As a class, an escape stays one unit under a quantifier.
                other => format!("[{}]", self.escape_in_class(other)?),
            },
            // A compiler that works on bytes would repeat only the last of them.
            other if !other.is_ascii() => format!("[{other}]"),
            other => other.to_string(),
        })
    }

    fn class(&mut self) -> Option<String> {
        let mut class = String::from(if self.eat('^') { "[^" } else { "[" });
        let mut after_shorthand = false;
        loop {
            let (character, before) = (self.rest.next()?, std::mem::take(&mut after_shorthand));
            match character {
                ']' => return Some(class + "]"),
                '[' => return None,
                '-' if before => class += &self.escape_in_class('-')?,
                '\\' => {
                    let escaped = self.rest.next()?;
                    after_shorthand = shorthand(escaped).is_some();
                    class += &self.escape_in_class(escaped)?;
                }
                other => class.push(other),
            }
        }
    }

    fn escape_in_class(&mut self, escaped: char) -> Option<String> {
        Some(match escaped {
            't' | 'n' | 'r' | '\\' | '[' | ']' => format!("\\{escaped}"),
            'x' | 'u' => {
                let digits: String = self.rest.by_ref().take(if escaped == 'x' { 2 } else { 4 }).collect();
                u16::from_str_radix(&digits, 16).ok().map(|_| format!("\\{escaped}{digits}"))?
            }
            '-' if self.rest.peek() == Some(&']') => "-".to_owned(),
            '-' | '^' => format!("\\x{:X}", u32::from(escaped)),
            letter if letter.is_ascii_alphanumeric() => shorthand(letter)?.to_owned(),
            mark => mark.to_string(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;
    use crate::suite::compile;

    #[test]
    fn shorthands_groups_and_anchors_are_spelt_out() {
        for (pattern, expected, exact) in [
            (r"^\d{3}\-\d+?$", "^[0-9]{3}-[0-9]+$", true),
            (r"^(?:a|(?<name>b))[\w-.\-]\.?$", r"^(a|(b))[A-Za-z0-9_\x2D.-][.]?$", true),
            ("^a$|^b$", "^(a|b)$", true),
            ("^(a$|b)", "^(a|b.*)$", true),
            ("[A-Z]{2}", "^.*[A-Z]{2}.*$", true),
            (r"^(?!\.)[a-z.]+$", "^[a-z.]+$", false),
        ] {
            assert_eq!(plain(pattern), Some(Plain { pattern: expected.to_owned(), exact }));
        }
    }

    #[test]
    fn what_the_dialect_lacks_has_no_rewrite() {
        for pattern in [r"^(a)\1$", r"^\p{L}$", "(?i)a", "a^b", "^[[:alpha:]]$", "(?=a)", "(a", r"[\S]"] {
            assert_eq!(plain(pattern), None, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(5), ..Config::default() })]
        #[test]
        fn a_rewrite_matches_all_that_the_pattern_does_and_an_exact_one_no_more(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "^", "$", "|", "a", r"\d", r"\d*", r"\.?", r"[\d\-]", r"\s", r"\W", "(?:a|1$)", "(^a)", "(?!1)", r"\+",
            ]), 1..6),
            texts in prop::collection::vec("[a01.+ -]{0,4}", 60),
        ) {
            for pattern in [pieces.concat().as_str(), DECIMAL.0] {
                let Some(rewrite) = plain(pattern) else { continue };
                let [old, new] = [pattern, &rewrite.pattern].map(|pattern| compile(&json!({"pattern": pattern}), true));
                let (old, new) = (old.unwrap(), new.unwrap());
                for text in texts.iter().map(|text| json!(text)) {
                    let (before, after) = (old.is_valid(&text), new.is_valid(&text));
                    prop_assert!(before == after || (after && !rewrite.exact), "{pattern} {rewrite:?} {text}");
                }
            }
        }
    }
}
