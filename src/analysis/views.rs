//! One value for each of the three views.

use std::ops::Index;

use serde::Serialize;

use crate::suite::View;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Views<T> {
    pub first: T,
    pub repaired: T,
    pub r#final: T,
}

impl<T> Views<T> {
    pub fn from_fn(mut make: impl FnMut(View) -> T) -> Self {
        Self { first: make(View::First), repaired: make(View::Repaired), r#final: make(View::Final) }
    }
}

impl<T> Index<View> for Views<T> {
    type Output = T;

    fn index(&self, view: View) -> &T {
        match view {
            View::First => &self.first,
            View::Repaired => &self.repaired,
            View::Final => &self.r#final,
        }
    }
}
