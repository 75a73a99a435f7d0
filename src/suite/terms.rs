//! The closed sets of words that a suite, the command line and the reports share.

/// Declares an enum whose variants have one spelling in files, flags and output.
#[macro_export]
macro_rules! spelled_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> std::result::Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|known| known.as_str() == word);
                found.ok_or_else(|| $crate::error::suggest(word, [$($word),+]))
            }
        }
    };
}

spelled_enum! {
    /// Whether the server is handed the schema.
    Mode {
        Free = "free",
        Constrained = "constrained",
    }
}

spelled_enum! {
    /// Which reply of a request is judged.
    View {
        /// The raw first attempt.
        First = "first",
        /// The first attempt without a code fence or surrounding prose.
        Repaired = "repaired",
        /// The last attempt, repaired.
        Final = "final",
    }
}

spelled_enum! {
    /// What a case is for.
    Split {
        Dev = "dev",
        Eval = "eval",
        Regression = "regression",
    }
}

spelled_enum! {
    /// A rate over requests.
    Metric {
        Syntax = "syntax",
        Schema = "schema",
        Rules = "rules",
        Semantic = "semantic",
        Critical = "critical",
        SilentWrong = "silent_wrong",
        Review = "review",
    }
}
