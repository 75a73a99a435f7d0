//! What a probe found, worst first, and what changed between two probes.

use anstyle::Style;
use indexmap::IndexMap;

use super::{BAD, GOOD, HEADING, Page, QUIET, WARNING};
use crate::probe::{CandidateReport, Comparison, Direction, Finding, Report, SchemaReport, Status};
use crate::report::figures::WORST_FIRST;
use crate::words::{count, some_of};

/// With more findings than this, only those that cost the whole schema or a valid answer show their evidence.
const MOST_EXPLAINED: usize = 16;
/// With more schemas than this, constraints are counted by keyword.
const MOST_SCHEMAS: usize = 5;

pub fn probe(page: &mut Page, report: &Report) {
    let subject = report.suite.as_ref().map(|suite| format!(" of {suite}")).unwrap_or_default();
    page.heading(&format!("Probe {}{subject}, {:.0} s", report.probe, report.elapsed_ms as f64 / 1000.0));
    let side_by_side = report.suite.is_none() && report.candidates.len() > 1;
    for candidate in &report.candidates {
        introduce(page, candidate);
        let findings = report.findings.iter().filter(|finding| finding.candidate == candidate.name);
        if report.suite.is_some() {
            let schemas = report.schemas.iter().filter(|schema| schema.candidate == candidate.name);
            own_schemas(page, &schemas.collect::<Vec<_>>(), &findings.collect::<Vec<_>>());
        } else if !side_by_side {
            by_status(page, &findings.collect::<Vec<_>>());
        }
    }
    if side_by_side {
        table(page, report);
    }
    page.gap();
    page.styled(QUIET, "", &format!("Raw replies: jsonassay probe --show {} --format html", report.probe));
}

fn style(status: Status) -> Style {
    match status {
        Status::Enforced => GOOD,
        _ if status.is_fatal() => BAD,
        Status::Ignored | Status::OverConstrained => WARNING.bold(),
        _ => HEADING,
    }
}

fn introduce(page: &mut Page, candidate: &CandidateReport) {
    let CandidateReport { name, model, server, .. } = candidate;
    let model = if name == model { String::new() } else { format!(" ({model})") };
    page.heading(&format!("{name}{model} on {server}"));
    page.paragraph(&candidate.summary);
    candidate.warnings.iter().for_each(|warning| page.styled(WARNING, "! ", warning));
}

fn by_status(page: &mut Page, findings: &[&Finding]) {
    for status in WORST_FIRST {
        let alike: Vec<_> = findings.iter().filter(|finding| finding.status == status).collect();
        if alike.is_empty() {
            continue;
        }
        page.gap();
        page.styled(style(status), "", &format!("{status}: {}", status.meaning()));
        let is_plain = matches!(status, Status::Enforced | Status::Ignored);
        if alike[0].pointer.is_some() && status == Status::Enforced {
            alike.iter().for_each(|finding| page.styled(Style::new(), "  ", &finding.label()));
        } else if alike[0].pointer.is_none() && is_plain && findings.len() > MOST_EXPLAINED {
            for (keyword, group) in grouped(&alike, |finding| &finding.keyword) {
                let variants: Vec<_> = group.iter().map(|finding| finding.variant.as_str()).collect();
                page.styled(Style::new(), &format!("  {keyword:23}"), &variants.join("; "));
            }
        } else {
            for (evidence, group) in grouped(&alike, |finding| &finding.evidence.summary) {
                group.iter().for_each(|finding| page.styled(Style::new(), "  ", &finding.label()));
                page.styled(QUIET, "      ", evidence);
            }
        }
    }
}

fn grouped<'f>(
    findings: &[&&'f Finding],
    key: impl Fn(&'f Finding) -> &'f String,
) -> IndexMap<&'f str, Vec<&'f Finding>> {
    let mut groups: IndexMap<&str, Vec<_>> = IndexMap::new();
    findings.iter().for_each(|&&finding| groups.entry(key(finding)).or_default().push(finding));
    groups
}

fn table(page: &mut Page, report: &Report) {
    let cells =
        |first: String, rest: Vec<String>| [first].into_iter().chain(rest).map(|cell| vec![cell]).collect();
    let names = report.candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let mut rows = vec![(HEADING, cells("probe".to_owned(), names))];
    for row in report.rows() {
        let Some(first) = row.iter().flatten().next() else { continue };
        let differs = row.iter().flatten().any(|finding| finding.status != first.status);
        if differs {
            page.heading(&format!("They differ on {}", first.label()));
            for Finding { candidate, status, evidence, .. } in row.iter().flatten() {
                page.styled(Style::new(), "  ", &format!("{candidate}: {status}. {}", evidence.summary));
            }
        }
        let statuses =
            row.iter().map(|finding| finding.map(|finding| finding.status.to_string()).unwrap_or_default());
        let label = format!("{}{}", if differs { "* " } else { "" }, first.label());
        rows.push((if differs { WARNING } else { Style::new() }, cells(label, statuses.collect())));
    }
    page.gap();
    page.table(&rows);
    page.gap();
    page.styled(QUIET, "* ", "the candidates differ");
    report.legend.iter().for_each(|(status, meaning)| page.styled(QUIET, &format!("{status:18}"), meaning));
}

fn own_schemas(page: &mut Page, schemas: &[&SchemaReport], findings: &[&Finding]) {
    if schemas.len() <= MOST_SCHEMAS {
        for schema in schemas {
            verdict(page, schema);
            let own: Vec<_> =
                findings.iter().copied().filter(|finding| finding.variant == schema.name).collect();
            by_status(page, &own);
        }
        return;
    }
    let (applied, others): (Vec<&SchemaReport>, Vec<_>) =
        schemas.iter().partition(|schema| schema.status == Status::Enforced);
    page.paragraph(&format!("The server applies {} of {}.", applied.len(), count(schemas.len(), "schema")));
    others.iter().take(MOST_SCHEMAS).for_each(|schema| verdict(page, schema));
    let unshown: Vec<_> = others.iter().skip(MOST_SCHEMAS).flat_map(|schema| &schema.cases).collect();
    if !unshown.is_empty() {
        page.gap();
        page.paragraph(&format!("Nor does it apply the schemas of {}.", some_of(&unshown)));
    }
    for status in WORST_FIRST {
        let alike: Vec<_> = findings.iter().filter(|finding| finding.status == status).collect();
        let groups = grouped(&alike, |finding| &finding.keyword);
        let counted: Vec<_> =
            groups.iter().map(|(keyword, group)| format!("{keyword} ({})", group.len())).collect();
        if !counted.is_empty() {
            page.gap();
            page.styled(style(status), "", &format!("{status}: {}", status.meaning()));
            page.styled(Style::new(), "  ", &counted.join(", "));
        }
    }
}

fn verdict(page: &mut Page, schema: &SchemaReport) {
    page.gap();
    page.styled(if schema.fails { BAD } else { style(schema.status) }, "", &schema.summary);
    if schema.status != Status::Enforced {
        page.styled(QUIET, "  ", &schema.evidence.summary);
    }
    let Some(offer) = &schema.offer else { return };
    page.gap();
    page.styled(GOOD, "", &offer.summary);
    offer.changes.iter().for_each(|change| page.bullet(&format!("#{}: {}", change.pointer, change.what)));
    if let Some(file) = &offer.file {
        page.paragraph(&format!("Copy {file} into the suite, and name it as `server_schema`."));
    }
    page.paragraph("The other constraints were tried as they stand in that schema.");
}

pub fn probe_comparison(page: &mut Page, comparison: &Comparison) {
    page.heading(&format!("Probe {} against {}", comparison.new, comparison.old));
    for pair in &comparison.pairs {
        page.heading(&format!(
            "{} on {}, against {} on {}",
            pair.candidate, pair.new_server, pair.against, pair.old_server
        ));
        page.paragraph(&pair.summary);
        for change in &pair.changes {
            let (old, new) = (&change.old, &change.new);
            let style = match change.direction {
                Direction::Worse => BAD,
                Direction::Better => GOOD,
                Direction::Unclear => HEADING,
            };
            let place = new.pointer.as_ref().map(|_| format!(" in {}", new.variant)).unwrap_or_default();
            page.gap();
            page.styled(style, &format!("{:9}", change.direction), &(new.label() + &place));
            page.styled(Style::new(), "    was  ", &format!("{}. {}", old.status, old.evidence.summary));
            page.styled(Style::new(), "    now  ", &format!("{}. {}", new.status, new.evidence.summary));
        }
    }
}
