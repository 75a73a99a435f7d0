//! Small pieces of English that messages and reports share.

use std::fmt::Display;

/// "1 case", "2 cases".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// "a, b and c".
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    match &items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>()[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        items => items.concat(),
    }
}

/// "512 MiB", "1.25 GiB".
pub fn bytes(bytes: f64) -> String {
    match bytes / f64::from(1 << 20) {
        mebibytes @ ..1023.5 => format!("{mebibytes:.0} MiB"),
        mebibytes => format!("{} GiB", (mebibytes / 10.24).round() / 100.0),
    }
}
