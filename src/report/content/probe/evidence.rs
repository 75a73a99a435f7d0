//! A probe's evidence. It quotes schemas and replies, so it stays out of the document.

use super::status;
use crate::probe::{Evidence, Finding, SchemaReport, Status};
use crate::report::document::{Block, Panel, Table};

pub(super) fn panel<'a>(
    title: String,
    each: impl Iterator<Item = (&'a str, Status, &'a Evidence)>,
    of: &Finding,
) -> Panel {
    let mut blocks = vec![Block::Code(of.schema.to_string())];
    for (who, found, Evidence { summary, reply, control_reply, .. }) in each {
        blocks.push(Block::Names(format!("{who}:"), vec![status(found), summary.as_str().into()]));
        let said = [("Reply", reply), ("Without the keyword", control_reply)].into_iter().filter_map(
            |(name, reply)| {
                let reply = reply.as_ref()?;
                Some((name, reply.error.clone().unwrap_or_else(|| reply.output.clone())))
            },
        );
        blocks.push(Block::Table(Table { layout: "facts said", ..Table::facts(said) }));
    }
    Panel { title, blocks, is_folded: true, ..Panel::default() }
}

pub(super) fn offer(schema: &SchemaReport) -> Option<Panel> {
    let offer = schema.offer.as_ref()?;
    let changes =
        offer.changes.iter().map(|change| (format!("#{}", change.pointer), change.what.to_string()));
    let blocks = vec![Block::Table(Table::facts(changes)), Block::Code(format!("{:#}", offer.server_schema))];
    Some(Panel {
        title: format!("A server_schema that works for {}", schema.name),
        note: schema.candidate.clone(),
        blocks,
        is_folded: true,
        ..Panel::default()
    })
}
