//! One case: its prompt, the raw replies, and how each differs from the key.

use anstyle::Style;
use serde_json::Value;

use super::{BAD, GOOD, Page, QUIET, WARNING};
use crate::analysis::{AttemptDetail, CaseDetail, RequestDetail};
use crate::record::Retry;
use crate::report::document::Tone;
use crate::report::figures::{duration, verdict};
use crate::words::count;

/// How much of one text is shown unless all is asked for.
const EXCERPT_CHARS: usize = 600;

pub fn case(page: &mut Page, detail: &CaseDetail, full: bool) {
    let case = detail.case;
    let family = case.family.as_ref().map(|family| format!(", {family}")).unwrap_or_default();
    page.heading(&format!("Case {} ({}{family})", case.id, case.split));
    case.why.iter().for_each(|why| page.paragraph(why));
    for (candidates, messages) in &detail.prompts {
        page.heading(&if detail.prompts.len() > 1 {
            format!("Prompt of {}", candidates.join(", "))
        } else {
            "Prompt".to_owned()
        });
        for (index, message) in messages.iter().enumerate() {
            let is_short = message.content.len() < 200 && !message.content.contains('\n');
            if is_short {
                page.styled(Style::new(), &format!("{:>9} | ", message.role), &message.content);
            } else {
                page.styled(QUIET, "", &message.role);
                excerpt(page, &message.content, full || index + 1 == messages.len());
            }
        }
    }
    if detail.prompts.is_empty() {
        page.heading("Input");
        page.quote(&case.input);
    }
    page.heading("Answer key");
    match case.key() {
        Some(key) => page.quote(&key.to_string()),
        None => page.paragraph("There is none, so the case is judged on syntax, schema and rules."),
    }
    for alike in detail.requests.chunk_by(says_the_same) {
        let id = &alike[0].id;
        let repeats: Vec<String> = alike.iter().map(|request| request.id.repeat.to_string()).collect();
        let noun = match (id.cold, alike.len()) {
            (true, _) => "cold start",
            (false, 1) => "repeat",
            (false, _) => "repeats",
        };
        page.heading(&format!("{}, {} mode, {noun} {}", id.candidate, id.mode, repeats.join(", ")));
        alike[0].attempts.iter().for_each(|detail| attempt(page, detail, alike.len() == 1, full));
    }
}

fn says_the_same(a: &RequestDetail, b: &RequestDetail) -> bool {
    let said = |request: &RequestDetail| -> Vec<_> {
        request
            .attempts
            .iter()
            .map(|detail| (detail.raw.outcome, detail.attempt.reply.output.clone()))
            .collect()
    };
    (&a.id.candidate, a.id.mode, a.id.cold) == (&b.id.candidate, b.id.mode, b.id.cold) && said(a) == said(b)
}

fn attempt(page: &mut Page, detail: &AttemptDetail, timed: bool, full: bool) {
    let reply = &detail.attempt.reply;
    let (tone, raw) = verdict(&detail.raw);
    let repaired =
        detail.repaired.as_ref().map(|repaired| format!("; after repair: {}", verdict(repaired).1));
    let time =
        reply.wall_us.filter(|_| timed).map(|micros| format!(" ({})", duration(micros as f64 / 1000.0)));
    page.styled(
        style_of(tone),
        "",
        &format!(
            "Attempt {}{}: {raw}{}",
            detail.attempt.attempt,
            time.unwrap_or_default(),
            repaired.unwrap_or_default()
        ),
    );
    if !reply.thinking.is_empty() {
        page.styled(QUIET, "  ", "thinking, which is not judged:");
        excerpt(page, &reply.thinking, full);
        page.styled(QUIET, "  ", "answer:");
    }
    if !reply.output.is_empty() {
        excerpt(page, &reply.output, full);
    }
    let mut note = |text: &str| page.styled(Style::new(), "  - ", text);
    reply.error.iter().for_each(|error| note(error));
    if let Some(explanation) = &detail.explanation {
        explanation.problems.iter().for_each(|problem| note(problem));
        for difference in &explanation.differences {
            let shown =
                |value: &Option<Value>| value.as_ref().map_or_else(|| "nothing".to_owned(), Value::to_string);
            note(&format!(
                "{} {}: expected {}, got {}",
                difference.path,
                difference.kind,
                shown(&difference.expected),
                shown(&difference.actual)
            ));
        }
    }
    if detail.attempt.retry == Some(Retry::Resend) {
        note("the same request was sent again");
    }
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Bad => BAD,
        Tone::Unsure | Tone::Plain | Tone::Quiet => WARNING,
    }
}

fn excerpt(page: &mut Page, text: &str, full: bool) {
    match text.char_indices().nth(EXCERPT_CHARS).filter(|_| !full) {
        Some((cut, _)) => {
            page.quote(&text[..cut]);
            page.styled(
                QUIET,
                "  ",
                &format!("and {}, which --full shows", count(text[cut..].chars().count(), "more character")),
            );
        }
        None => page.quote(text),
    }
}
