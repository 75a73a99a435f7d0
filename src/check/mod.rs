//! Lints a suite and tests its judge. No I/O.
