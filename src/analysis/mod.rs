//! From stored attempts to figures: judges each request, and sums the results up. Nothing here is stored.

mod case_detail;
mod doubts;
mod group;
mod insights;
mod judged;
mod judgement;
mod rejudge;
mod rows;
mod summary;
mod views;

pub use case_detail::{AttemptDetail, CaseDetail, RequestDetail, case_detail};
pub use doubts::Doubt;
pub use group::{Family, Group, RetryCost, ReviewSummary, Speed, ViewSummary};
pub use insights::{FrequentError, TradeOff};
pub use judged::{GroupKey, Judged, Request, Status};
pub use judgement::Judgement;
pub use rejudge::ensure_same_questions;
pub use rows::{Row, RowView, rows};
pub use summary::{SuiteSummary, Summary};
pub use views::Views;
