//! Other people's text, made safe to show.

use std::borrow::Cow;

/// Control characters, those that reorder text, and the two others that XML forbids.
fn steers(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn spelt_out(text: &str, keeps: impl Fn(usize, char) -> bool) -> Cow<'_, str> {
    let must_go = |&(at, character): &(usize, char)| steers(character) && !keeps(at, character);
    let (mut shown, mut done) = (String::new(), 0);
    for (at, character) in text.char_indices().filter(must_go) {
        shown.push_str(&text[done..at]);
        shown.extend(character.escape_default());
        done = at + character.len_utf8();
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(shown + &text[done..]) }
}

/// Spells out whatever could steer a terminal or a page, line breaks included.
pub fn visible(text: &str) -> String {
    spelt_out(text, |_, _| false).into_owned()
}

/// Like [`visible`], but keeps line breaks and tabs, and says so where it cuts the text short.
pub fn visible_lines(text: &str, most_bytes: usize) -> Cow<'_, str> {
    let is_layout = |at: usize, character| matches!(character, '\n' | '\t') || text[at..].starts_with("\r\n");
    let shown = spelt_out(text, is_layout);
    if shown.len() <= most_bytes {
        return shown;
    }
    let kept = &shown[..shown.floor_char_boundary(most_bytes)];
    Cow::Owned(format!("{kept}… [cut here: the run holds all {} bytes]", text.len()))
}

/// One argument of a POSIX shell's command.
pub fn shell_word(text: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_.,:/=".contains(character);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", visible(text).replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_are_spelt_out() {
        assert_eq!(visible("a\x1b[2J\r\n\u{9b}\u{202e}é"), "a\\u{1b}[2J\\r\\n\\u{9b}\\u{202e}é");
    }

    #[test]
    fn lines_are_kept_but_a_lone_return_cannot_overwrite_one() {
        assert_eq!(visible_lines("a\r\n\tb\rc\0", 99), "a\r\n\tb\\rc\\u{0}");
        assert_eq!(visible_lines("ééé", 3), "é… [cut here: the run holds all 6 bytes]");
    }

    #[test]
    fn a_name_cannot_break_out_of_a_command() {
        assert_eq!(["a-1", "$(b) 'c"].map(shell_word), ["a-1", r"'$(b) '\''c'"]);
    }
}
