//! A manifest in a few lines.

use anstyle::Style;

use super::Page;
use crate::environment::Manifest;
use crate::report::stack::{describe_candidate, describe_server};

pub fn stack(page: &mut Page, manifest: &Manifest) {
    let servers = manifest.servers();
    for (server, candidates) in &servers {
        page.paragraph(&format!("Server: {}", describe_server(server, servers.len() > 1)));
        for candidate in candidates {
            page.styled(
                Style::new(),
                "  ",
                &format!("{}: {}", candidate.name, describe_candidate(candidate)),
            );
        }
    }
}
