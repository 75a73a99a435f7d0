//! A trial's status, and the sentence that gives its evidence.

use super::reading::{Reading, text};
use super::trial::{Aim, Answer, Exchange, Trial};
use crate::json::excerpt;
use crate::spelled_enum;

spelled_enum! {
    /// What a server does with a keyword.
    Status {
        Enforced = "enforced",
        Ignored = "ignored",
        OverConstrained = "over_constrained",
        Dropped = "dropped",
        Rejected = "rejected",
        Crashed = "crashed",
        Inconclusive = "inconclusive",
        Skipped = "skipped",
    }
}

impl Status {
    /// Whether the keyword costs the whole schema, or more.
    pub fn is_fatal(self) -> bool {
        matches!(self, Self::Dropped | Self::Rejected | Self::Crashed)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Enforced => "the server kept the model from breaking it",
            Self::Ignored => "the schema was applied, but this is left to the model",
            Self::OverConstrained => "a valid answer was made impossible",
            Self::Dropped => "the server answered as if there were no schema",
            Self::Rejected => "the server answered with an error",
            Self::Crashed => "the model's process or the whole server died or hung",
            Self::Inconclusive => "accepted, but nothing shows whether it is enforced",
            Self::Skipped => "not sent",
        }
    }
}

pub(super) struct Verdict<'t> {
    pub status: Status,
    pub summary: String,
    /// The exchange that decided it.
    pub exchange: Option<&'t Exchange>,
}

impl Trial {
    pub(super) fn status(&self) -> Status {
        self.verdict().status
    }

    pub(super) fn verdict(&self) -> Verdict<'_> {
        let readings: Vec<_> =
            self.exchanges.iter().map(|exchange| (self.read(exchange), exchange)).collect();
        let all = |wanted: Reading| readings.iter().filter(move |(reading, _)| *reading == wanted);
        let owes_a_pass = self.exchanges.iter().any(|exchange| exchange.aim == Aim::Allowed)
            && all(Reading::Passed).count() == 0;
        let decisive = readings
            .iter()
            .find(|(reading, _)| reading.is_final())
            // Rounding can tip one choice between two tokens, so a blocked answer counts once it has been repeated.
            .or_else(|| all(Reading::Blocked).nth(1))
            .or_else(|| all(Reading::Held).next().filter(|_| !owes_a_pass && self.withheld.is_none()));
        match (decisive, &self.withheld) {
            (Some(&(reading, exchange)), _) => {
                let (status, summary) = self.decided(reading, exchange);
                Verdict { status, summary, exchange: Some(exchange) }
            }
            (None, Some(why)) => {
                Verdict { status: Status::Skipped, summary: format!("Not sent: {why}."), exchange: None }
            }
            (None, None) => {
                let last =
                    readings.iter().rfind(|(_, exchange)| !owes_a_pass || exchange.aim == Aim::Allowed);
                let summary =
                    last.map_or_else(String::new, |&(reading, exchange)| undecided(reading, exchange));
                Verdict {
                    status: Status::Inconclusive,
                    summary,
                    exchange: last.map(|(_, exchange)| *exchange),
                }
            }
        }
    }

    fn decided(&self, reading: Reading, exchange: &Exchange) -> (Status, String) {
        let answer = &exchange.answer;
        let (wrote, error) = (shown(answer), error(answer));
        let control = exchange.control.as_ref().map(shown).unwrap_or_default();
        let whose = if answer.private_copy { "A private copy of the server" } else { "The whole server" };
        match reading {
            Reading::ServerDied => (Status::Crashed, format!("{whose} died.")),
            Reading::ModelDied => (Status::Crashed, format!("The model's process died: {error}")),
            Reading::Hung => (Status::Crashed, format!("{whose} hung on it twice: {error}")),
            Reading::Rejected => (Status::Rejected, format!("The server answered: {error}")),
            Reading::Dropped => (Status::Dropped, format!("The model wrote freely: {wrote}")),
            Reading::Violated => {
                let fault = self.fault(answer).flatten().unwrap_or_default();
                (Status::Ignored, format!("The model wrote {wrote}, which {fault}."))
            }
            Reading::BrokenOff => {
                (Status::OverConstrained, format!("The server twice broke off the valid answer at {wrote}"))
            }
            Reading::Blocked => (
                Status::OverConstrained,
                format!("The model's choice, {control}, is valid, but it had to write {wrote}"),
            ),
            Reading::Applied => (Status::Enforced, format!("Asked for prose, the model began {wrote}")),
            _ => (Status::Enforced, format!("The model wrote {wrote}, and without the keyword {control}")),
        }
    }
}

fn undecided(reading: Reading, exchange: &Exchange) -> String {
    let answer = &exchange.answer;
    let wrote = shown(answer);
    match (reading, exchange.aim) {
        (Reading::Passed, _) => {
            "Accepted, and a valid answer came through. No short answer can break it.".to_owned()
        }
        (Reading::Shown, _) => format!("The model wrote {wrote}, but the server shows it the schema."),
        (Reading::Unfinished, _) if answer.reply.error.is_some() => {
            format!("The request failed: {}", error(answer))
        }
        (Reading::Unfinished, _) if wrote.is_empty() => "Accepted, but the model gave no answer.".to_owned(),
        (Reading::Unfinished, _) => format!("Accepted, but the model did not finish: {wrote}"),
        (_, Aim::Allowed) => {
            format!("Accepted, but the model wrote {wrote} and never the value that it was asked for.")
        }
        _ => format!("The model wrote {wrote}, and did not break the keyword when it was free to."),
    }
}

fn shown(answer: &Answer) -> String {
    excerpt(&text(answer).split_whitespace().collect::<Vec<_>>().join(" "), 60)
}

fn error(answer: &Answer) -> String {
    excerpt(answer.reply.error.as_deref().unwrap_or_default().lines().next().unwrap_or_default(), 120)
}
