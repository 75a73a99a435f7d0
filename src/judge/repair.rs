//! Removes a code fence or surrounding prose from a reply. It only ever cuts, and it never guesses.

use crate::json::parse;

/// The one JSON value that the reply offers or, where there is none or several, the reply as it is.
pub fn repair(reply: &str) -> &str {
    if parse(reply).is_ok() {
        return reply;
    }
    // A draft inside the model's thinking is not its answer.
    let answer = match reply.split_once("</think>") {
        Some((thinking, answer)) if !thinking.trim_start().starts_with(['{', '[', '`']) => answer,
        None if reply.trim_start().starts_with("<think>") => return reply,
        _ => reply,
    };
    let answer = answer.trim_start_matches('\u{feff}').trim();
    if parse(answer).is_ok() {
        return answer;
    }
    let blocks = fenced_blocks(answer);
    let offered = if blocks.is_empty() { bracketed_spans(answer) } else { blocks };
    match offered.split_first() {
        Some((first, rest)) => {
            let value = parse(first);
            if value.is_ok() && rest.iter().all(|other| parse(other) == value) { first } else { reply }
        }
        None => reply,
    }
}

/// The contents of the fenced blocks that are JSON or set out to be. The last may lack its closing fence.
fn fenced_blocks(text: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    let (mut start, mut offset) = (None, 0);
    for line in text.split_inclusive('\n') {
        let bare = line.trim();
        let is_fence = bare.starts_with("```") || bare.starts_with("~~~");
        match start {
            None if is_fence && !bare.contains(['{', '[']) => start = Some(offset + line.len()),
            Some(from) if is_fence || bare.ends_with("```") => {
                let kept = if is_fence { 0 } else { line.trim_end().trim_end_matches('`').len() };
                blocks.push(&text[from..offset + kept]);
                start = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    blocks.extend(start.map(|from| &text[from..]));
    blocks
        .into_iter()
        .map(str::trim)
        .filter(|block| block.starts_with(['{', '[']) || parse(block).is_ok())
        .collect()
}

/// The outermost bracketed spans that are JSON or set out to be. One that never closes runs to the end.
fn bracketed_spans(text: &str) -> Vec<&str> {
    let mut spans = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(['{', '[']) {
        let before = rest[..start].trim_end();
        let span;
        (span, rest) = rest[start..].split_at(span_length(&rest[start..]));
        if !span.contains(['"', ':']) && parse(span).is_err() && !rest.is_empty() {
            continue;
        }
        let after = rest.trim_start();
        let continues =
            after.strip_prefix(',').is_some_and(|next| next.trim_start().starts_with(['"', '{', '[']));
        // JSON's own punctuation around a span makes it a fragment of something broken.
        if before.ends_with("\":") || after.starts_with(['}', ']']) || continues {
            return Vec::new();
        }
        spans.push(span);
    }
    // Beside a real value, "[1]" is a footnote.
    if spans.iter().any(|span| span.contains('"')) {
        spans.retain(|span| span.contains(['"', ':', ',', '{']));
    }
    spans
}

fn span_length(text: &str) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return index + 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::repair;

    #[test]
    fn a_fence_or_prose_around_one_value_is_removed() {
        for reply in [
            "```json\n{\"a\": 1}\n```",
            "Here it is:\r\n```\r\n{\"a\": 1}\r\n```\r\nAs in {\"a\": 2}.",
            "```json {\"a\": 1}```",
            "```json\n{\"a\": 1}```",
            "```json\n{\"a\": 1}",
            "Sure [as asked], {\"a\": 1}, see [1].",
            "{\"a\": 1}\n{\"a\":1}",
            "<think>Maybe {\"a\": 2}.</think>\n{\"a\": 1}",
            "\u{feff}{\"a\": 1}",
        ] {
            assert_eq!(repair(reply), "{\"a\": 1}", "{reply}");
        }
    }

    #[test]
    fn broken_json_and_a_choice_of_values_are_left_alone() {
        for reply in [
            "{\"items\": [{\"a\": 1}, {\"a\":",
            "[{\"a\": 1},]",
            "\"item\": {\"a\": 1}",
            "{\"a\": 1}, \"b\": 2}",
            "{'outer': {\"a\": 1}}",
            "Either {\"a\": 1} or {\"a\": 2}.",
            "```\n{\"a\": 1}\n```\n```\n{\"a\": 2}\n```",
            "{\"a\": 1} No, wait: {\"a\":",
            "<think>Maybe {\"a\": 2}",
            "It is 10.",
        ] {
            assert_eq!(repair(reply), reply);
        }
    }

    #[test]
    fn a_fence_inside_a_string_is_part_of_the_value() {
        assert_eq!(repair("Here: {\"a\": \"```}\"}"), "{\"a\": \"```}\"}");
    }
}
