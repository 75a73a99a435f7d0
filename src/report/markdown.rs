//! `md`: the verdict and the main tables, short enough for a pull request's comment.

use super::document::{Block, Cell, Document, InComment, Section, Table, Tone, split_commands};
use super::text::visible;

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
const MOST_ROWS: usize = 50;
const MOST_DOUBTS: usize = 20;
const LONGEST_TEXT: usize = 1000;

pub fn render(document: &Document) -> String {
    let badge = document.badge.as_ref().map(|badge| format!("{}: ", cell(badge))).unwrap_or_default();
    let mut lines = vec![format!("### {badge}{}", prose(&document.verdict)), String::new()];
    let facts =
        std::iter::once(format!("{} {}", document.kind, document.subject)).chain(document.facts.clone());
    paragraph(&mut lines, facts.map(|fact| escaped(&fact)).collect::<Vec<_>>().join(" · "));
    document.remarks.iter().for_each(|remark| paragraph(&mut lines, prose(remark)));
    if !document.doubts.is_empty() {
        paragraph(&mut lines, "**Before you trust these numbers**".to_owned());
        lines.extend(document.doubts.iter().take(MOST_DOUBTS).map(|doubt| format!("- {}", prose(doubt))));
        lines.push(String::new());
        left_out(&mut lines, document.doubts.len(), MOST_DOUBTS);
    }
    document.grounds.iter().for_each(|ground| block(&mut lines, ground));
    document.sections.iter().for_each(|each| section(&mut lines, each));

    let (mut text, mut open_folds) = (String::new(), 0);
    for line in lines {
        if text.len() + line.len() > MOST_BYTES {
            text += &"\n</details>\n".repeat(open_folds);
            text += "\n*The rest does not fit in a comment. The HTML report has it.*\n";
            break;
        }
        open_folds += usize::from(line.starts_with("<details>"));
        open_folds -= usize::from(line == "</details>");
        text.extend([&line, "\n"]);
    }
    text
}

fn section(lines: &mut Vec<String>, section: &Section) {
    match section.in_comment {
        InComment::Absent => return,
        InComment::Open => paragraph(lines, format!("#### {}", section.title)),
        InComment::Folded => paragraph(lines, format!("<details><summary>{}</summary>", section.title)),
    }
    paragraph(lines, prose(&section.lead));
    for panel in &section.panels {
        if !panel.title.is_empty() {
            paragraph(
                lines,
                format!("**{}** {}", escaped(&panel.title), escaped(&panel.note)).trim_end().to_owned(),
            );
        }
        panel.blocks.iter().for_each(|each| block(lines, each));
    }
    if section.in_comment == InComment::Folded {
        paragraph(lines, "</details>".to_owned());
    }
}

fn block(lines: &mut Vec<String>, content: &Block) {
    match content {
        Block::Text(text) => paragraph(lines, prose(text)),
        Block::Table(one) => table(lines, one),
        Block::Cards(tables) => tables.iter().for_each(|each| table(lines, each)),
        Block::Names(lead, all) => names(lines, &prose(lead), all),
        Block::List(title, all) => names(lines, &format!("{}:", cell(title)), all),
        // Unlike a fence, an indent cannot be closed by the text inside it.
        Block::Code(code) => {
            paragraph(lines, code.lines().map(|line| format!("    {}\n", visible(line))).collect())
        }
        Block::Folded(title, blocks) => {
            paragraph(lines, "<details><summary>".to_owned() + title + "</summary>");
            blocks.iter().for_each(|each| block(lines, each));
            paragraph(lines, "</details>".to_owned());
        }
        Block::Plots(_) => {}
    }
}

fn names(lines: &mut Vec<String>, lead: &str, all: &[Cell]) {
    let shown: Vec<String> = all.iter().take(MOST_ROWS).map(cell).collect();
    paragraph(lines, format!("{lead} {}", shown.join(" · ")));
    left_out(lines, all.len(), MOST_ROWS);
}

fn table(lines: &mut Vec<String>, table: &Table) {
    let Some(first) = table.rows.first() else { return };
    let has_text = |column: &usize| table.rows.iter().any(|row| !row[*column].in_words().is_empty());
    let columns: Vec<usize> = (0..first.len()).filter(has_text).collect();
    let line = |cells: &[Cell]| {
        let shown = columns.iter().map(|&column| cells.get(column).map(cell).unwrap_or_default());
        format!("| {} |", shown.collect::<Vec<_>>().join(" | "))
    };
    table.caption.iter().for_each(|caption| paragraph(lines, format!("**{}**", cell(caption))));
    lines.extend([line(&table.head), format!("|{}", "---|".repeat(columns.len()))]);
    lines.extend(table.rows.iter().take(MOST_ROWS).map(|row| line(row)));
    lines.push(String::new());
    left_out(lines, table.rows.len(), MOST_ROWS);
}

fn left_out(lines: &mut Vec<String>, all: usize, shown: usize) {
    if all > shown {
        paragraph(lines, format!("*The HTML report has {} more.*", all - shown));
    }
}

fn paragraph(lines: &mut Vec<String>, text: String) {
    if !text.is_empty() {
        lines.extend([text, String::new()]);
    }
}

fn cell(cell: &Cell) -> String {
    let sign = match cell.tone {
        Tone::Good if cell.is_status => "✅ ",
        Tone::Bad if cell.is_status => "❌ ",
        Tone::Unsure if cell.is_status => "⚠️ ",
        _ => "",
    };
    match cell
        .in_words()
        .strip_prefix(&cell.text)
        .filter(|_| cell.text.ends_with('%') && !cell.note.is_empty())
    {
        Some(rest) => format!("**{}**{}", escaped(&cell.text), escaped(rest)),
        None => format!("{sign}{}", escaped(&cell.in_words())),
    }
}

fn prose(sentence: &str) -> String {
    let part = |(index, part)| if index % 2 == 0 { escaped(part) } else { format!("`{}`", visible(part)) };
    let text: String = split_commands(sentence.trim_start()).into_iter().enumerate().map(part).collect();
    // A sentence may begin with a name, which must not begin a list or underline a heading.
    match text.find(|character: char| !character.is_ascii_digit()) {
        Some(0) if text.starts_with(['-', '+', '=']) => format!("\\{text}"),
        Some(end @ 1..) if text[end..].starts_with(['.', ')']) => {
            format!("{}\\{}", &text[..end], &text[end..])
        }
        _ => text,
    }
}

/// Text that makes no markup, link, mention or emoji, and that stays in its cell.
fn escaped(text: &str) -> String {
    /// A word joiner shows as nothing, and keeps a host from finding `@name`, `#1` or an address.
    const BREAK: &str = "&#8288;";
    let all: Vec<char> = visible(text).chars().collect();
    let mut shown = String::new();
    for (index, &character) in all.iter().enumerate().take(LONGEST_TEXT) {
        let (before, after) = (&all[..index], &all[index + 1..]);
        let is_in_word =
            [before.last(), after.first()].iter().all(|side| side.is_some_and(|c| c.is_alphanumeric()));
        let ends_in_colon =
            || after.iter().find(|c| !(c.is_alphanumeric() || "_+-".contains(**c))) == Some(&':');
        match character {
            '_' if is_in_word => shown.push('_'),
            '<' => shown += "&lt;",
            '>' => shown += "&gt;",
            '&' => shown += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => shown.extend(['\\', character]),
            '#' => shown += &format!("\\#{BREAK}"),
            '@' => shown += &format!("@{BREAK}"),
            ':' if after.first() == Some(&'/') || ends_in_colon() => shown += &format!(":{BREAK}"),
            '.' if before.ends_with(&['w'; 3]) => shown += &format!("{BREAK}."),
            _ => shown.push(character),
        }
    }
    shown + if all.len() > LONGEST_TEXT { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::document::Panel;

    #[test]
    fn ordinary_names_are_left_as_they_are() {
        assert_eq!(escaped("smollm2-360m:q4_K_M 51/60 (62–97)"), "smollm2-360m:q4_K_M 51/60 (62–97)");
    }

    #[test]
    fn markup_mentions_and_addresses_stay_text() {
        assert_eq!(escaped("a|`b`\n<i>[c](d)"), "a\\|\\`b\\`\\\\n&lt;i&gt;\\[c\\](d)");
        assert_eq!(
            escaped("@a #1 :x: s://www.b"),
            "@&#8288;a \\#&#8288;1 :&#8288;x: s:&#8288;//www&#8288;.b"
        );
        assert_eq!(["- a", "1. a", "12 a"].map(prose), ["\\- a", "1\\. a", "12 a"]);
    }

    #[test]
    fn a_report_of_any_size_fits_a_comment_and_says_what_it_left_out() {
        let wide = || Block::Table(Table::new("", ["a"], (0..80).map(|_| vec!["x".repeat(900).into()])));
        let panels = vec![Panel::untitled(vec![wide(), wide()])];
        let sections = vec![Section { panels, in_comment: InComment::Folded, ..Section::default() }];
        let text = render(&Document { sections, ..Document::default() });
        assert!(text.chars().count() < 65_536);
        assert!(text.contains("has 30 more") && text.contains("</details>") && text.contains("does not fit"));
    }
}
