//! Exit codes.

use crate::analysis::Standing;
use crate::error::ErrorKind;

pub const HELP: &str = "\
Exit codes:
  0    finished, and every stated criterion holds
  1    a criterion failed, a regression was found, or `check` found a fault
  2    bad usage or a bad file
  3    the stack differs from its manifest
  4    inconclusive
  5    the server or the disk was not available; `resume` continues
  130  interrupted; `resume` continues";

/// When several apply, the greatest wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    Inconclusive,
    Failed,
    Unavailable,
    Drift,
    Usage,
    Interrupted,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Drift => 3,
            Self::Inconclusive => 4,
            Self::Unavailable => 5,
            Self::Interrupted => 130,
        }
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Input => Self::Usage,
            ErrorKind::Drift => Self::Drift,
            ErrorKind::Unavailable => Self::Unavailable,
        }
    }
}

impl From<Standing> for Exit {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Pass => Self::Success,
            Standing::Inconclusive => Self::Inconclusive,
            Standing::Fail => Self::Failed,
        }
    }
}
