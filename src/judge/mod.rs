//! Turns a reply and its case into a verdict. No I/O.
