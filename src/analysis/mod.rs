//! From stored attempts to figures: judges each request, and sums the results up. Nothing here is stored.

mod assessment;
mod case_detail;
mod changes;
mod compare;
mod criteria;
mod doubts;
mod enforcement;
mod gpu;
mod group;
mod history;
mod insights;
mod intake;
mod judged;
mod judgement;
mod reach;
mod rejudge;
mod request;
mod rows;
mod sample;
mod summary;
mod timeline;
mod views;
mod wording;

pub use assessment::Assessment;
pub use case_detail::{AttemptDetail, CaseDetail, RequestDetail, case_detail};
pub use changes::{Change, Part};
pub use compare::{
    Asked, CaseChanges, Comparison, Constraining, EarlyStop, Latency, Memory, Pair, RunLabel, Shift,
    Unpaired, ensure_comparable,
};
pub use criteria::{CriterionResult, Standing, Stated};
pub use doubts::Doubt;
pub use gpu::{Energy, GpuSummary};
pub use group::{Family, Group, RetryCost, ReviewSummary, Speed, ViewSummary};
pub use history::{History, HistoryRun, Point, Trend};
pub use insights::{FrequentError, TradeOff};
pub use judged::{GroupKey, Judged, Status};
pub use judgement::Judgement;
pub use reach::reach;
pub use rejudge::ensure_same_questions;
pub use request::Request;
pub use rows::{Row, RowView, rows};
pub use summary::{SuiteSummary, Summary};
pub use timeline::Moment;
pub use views::Views;
