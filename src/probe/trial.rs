//! The raw facts of one probe: what was sent, and what came back. Its status is derived from them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::Reply;
use crate::spelled_enum;
use crate::suite::Message;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trial {
    pub schema: Value,
    /// What replies are judged by, where that is only a part of `schema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Value>,
    /// How every valid answer starts, white space aside. Unknown for a schema of the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opening: Option<String>,
    pub exchanges: Vec<Exchange>,
    /// Why a request was not sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
}

spelled_enum! {
    /// What a prompt is for.
    Aim {
        /// It asks for a value that the schema forbids.
        Forbidden = "forbidden",
        /// It asks for a value that the schema allows.
        Allowed = "allowed",
        /// It asks for prose, to show whether the schema is applied at all.
        Prose = "prose",
    }
}

/// One prompt, answered under the schema and, where that settles nothing, under the control.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub aim: Aim,
    /// The value that the prompt asks for.
    pub asked: Value,
    pub messages: Vec<Message>,
    pub answer: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Answer>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    pub reply: Reply,
    /// The same request's first failure. A plain request was answered between the two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Reply>,
    /// The server did not even tell its version afterwards.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub server_died: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private_copy: bool,
}
