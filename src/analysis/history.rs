//! The stored runs over time: a trend for each suite, candidate and mode, marked where something changed.

use std::path::Path;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::changes::Facts;
use super::enforcement::constrains;
use super::{Assessment, Change, Judged, Part, Standing, Status};
use crate::digest::sha256_of_json;
use crate::error::Result;
use crate::files::write_atomically;
use crate::probe::Constrains;
use crate::record::{Run, Runs};
use crate::stats::{Percentiles, Rate, percentiles};
use crate::suite::{Metric, Mode, Split, View};

/// In each run's folder. It may be deleted at any time.
const CACHE: &str = ".history.json";

#[derive(Debug, Clone, Default, Serialize)]
pub struct History {
    /// Oldest first.
    pub runs: Vec<HistoryRun>,
    pub trends: Vec<Trend>,
    /// For each run that could not be read, why.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HistoryRun {
    /// The name of its folder.
    pub run: String,
    pub created: DateTime<Utc>,
    pub status: Status,
    pub suite: String,
    /// Of its criteria and its comparison, where it has them.
    pub verdict: Option<Standing>,
    pub sentence: Option<String>,
    pub baseline: Option<String>,
    /// The names that stand for it now.
    pub approved: Vec<String>,
    /// The names that have since moved to another run.
    pub formerly_approved: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Trend {
    pub suite: String,
    pub candidate: String,
    pub mode: Mode,
    /// Oldest first.
    pub points: Vec<Point>,
}

/// One candidate in one mode of one run, over its `eval` and `regression` cases.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    pub run: String,
    pub created: DateTime<Utc>,
    pub status: Status,
    /// The view that decides in that run, which the figures are of.
    pub view: View,
    pub schema: Option<Rate>,
    pub semantic: Option<Rate>,
    pub silent_wrong: Option<Rate>,
    pub latency_ms: Option<Percentiles>,
    /// Whether the server held a constrained series to a schema.
    pub constrains: Option<Constrains>,
    /// Since the point before. Across a change, the figures do not measure the same thing.
    #[serde(skip_deserializing)]
    pub changed: Vec<Change>,
}

/// All that the history needs of one run, so that a year of runs is not judged again.
#[derive(Serialize, Deserialize)]
struct Digest {
    stamp: String,
    run: HistoryRun,
    series: Vec<(String, Mode, Facts, Point)>,
}

impl History {
    pub fn of(runs: &Runs) -> Result<Self> {
        let (mut history, mut digests) = (Self::default(), Vec::new());
        for name in runs.ids() {
            match Digest::of_folder(&runs.0.join(&name)) {
                Ok(digest) => digests.push((name, digest)),
                Err(error) => {
                    history.unreadable.push(format!("The run {name} is left out: {}", error.message))
                }
            }
        }
        digests.sort_by_key(|(_, digest)| digest.run.created);

        let approvals = runs.approvals()?;
        let in_force: IndexMap<&str, &Path> =
            approvals.iter().map(|approval| (approval.name.as_str(), approval.folder.as_path())).collect();
        let mut trends: IndexMap<(String, Mode, String), (Facts, Vec<Point>)> = IndexMap::new();
        for (name, Digest { mut run, series, .. }) in digests {
            for approval in approvals.iter().filter(|approval| approval.folder == Path::new(&name)) {
                let is_current = in_force[approval.name.as_str()] == approval.folder;
                let names = if is_current { &mut run.approved } else { &mut run.formerly_approved };
                if !names.contains(&approval.name) {
                    names.push(approval.name.clone());
                }
            }
            for (candidate, mode, facts, point) in series {
                let (before, points) =
                    trends.entry((run.suite.clone(), mode, candidate.clone())).or_default();
                let changed =
                    if points.is_empty() { Vec::new() } else { before.changes_to(&facts, &candidate) };
                points.push(Point { run: name.clone(), changed, ..point });
                *before = facts;
            }
            history.runs.push(HistoryRun { run: name, ..run });
        }
        trends.sort_keys();
        let trend = |((suite, mode, candidate), (_, points))| Trend { suite, candidate, mode, points };
        history.trends = trends.into_iter().map(trend).collect();
        Ok(history)
    }

    /// Saves a later `history` the judging of a run that has just been made.
    pub fn remember(judged: &Judged, assessment: &Assessment) {
        Digest::new(stamp(&judged.run.folder), judged, assessment).store(&judged.run.folder);
    }
}

impl Digest {
    fn of_folder(folder: &Path) -> Result<Self> {
        // Taken first, so that what a live run appends meanwhile makes the cache stale.
        let stamp = stamp(folder);
        let cached =
            std::fs::read(folder.join(CACHE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        if let Some(digest) = cached.filter(|digest: &Self| digest.stamp == stamp) {
            return Ok(digest);
        }
        let run = Run::open(folder.to_owned())?;
        let judged = Judged::new(&run, &run.plan.suite)?;
        let digest = Self::new(stamp, &judged, &Assessment::new(&judged)?);
        digest.store(folder);
        Ok(digest)
    }

    fn new(stamp: String, judged: &Judged, assessment: &Assessment) -> Self {
        let (plan, suite, status) = (&judged.run.plan, judged.suite, judged.status());
        let view = suite.regression.view;
        let asked: Vec<_> = plan.case_indices().into_iter().map(|case| &suite.cases[case]).collect();
        let (cases, schemas) = (sha256_of_json(&asked), sha256_of_json(&suite.schemas));
        let mut series = Vec::new();
        for ((candidate, mode), mut requests) in judged.series() {
            requests.retain(|request| suite.cases[request.case].split != Split::Dev);
            if requests.is_empty() {
                continue;
            }
            let name = &plan.candidates[candidate];
            let mut facts = Facts::of(plan, name);
            facts.add_all(Part::Suite, false, "number of cases", &asked.len());
            facts.add_all(Part::Suite, false, "cases", &cases);
            facts.add_all(Part::Suite, false, "schemas", &schemas);
            // These differ from night to night, or are plain from the trend itself.
            ["seed", "modes"].into_iter().for_each(|field| facts.remove(field));
            let rate = |metric| judged.metric_rate(&requests, view, metric);
            let timings: Vec<_> = requests.iter().filter_map(|request| request.timing(view)).collect();
            let point = Point {
                run: plan.id.clone(),
                created: plan.created,
                status,
                view,
                schema: rate(Metric::Schema),
                semantic: rate(Metric::Semantic),
                silent_wrong: rate(Metric::SilentWrong),
                latency_ms: (!timings.is_empty()).then(|| percentiles(&timings)),
                constrains: constrains(judged, candidate, &requests).filter(|_| mode == Mode::Constrained),
                changed: Vec::new(),
            };
            series.push((name.clone(), mode, facts, point));
        }
        let run = HistoryRun {
            run: plan.id.clone(),
            created: plan.created,
            status,
            suite: suite.name.clone(),
            verdict: assessment.verdict,
            sentence: assessment.sentence.clone(),
            baseline: plan.baseline.as_ref().map(|baseline| baseline.run.clone()),
            approved: Vec::new(),
            formerly_approved: Vec::new(),
        };
        Self { stamp, run, series }
    }

    /// A folder that cannot be written only costs time.
    fn store(&self, folder: &Path) {
        _ = write_atomically(
            &folder.join(CACHE),
            &serde_json::to_vec(self).expect("a digest serialises to JSON"),
        );
    }
}

/// Changes with this tool's version, and whenever one of the run's files is written.
fn stamp(folder: &Path) -> String {
    let state = |file: &Path| {
        let facts = file.metadata().ok()?;
        Some((facts.len(), facts.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()))
    };
    sha256_of_json(&(env!("CARGO_PKG_VERSION"), Run::files(folder).map(|file| state(&file))))
}
