//! What a GGUF file's header says about its model, for a server that does not tell.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::server::ModelFacts;

const UINT32: u32 = 4;
const STRING: u32 = 8;
const ARRAY: u32 = 9;
const LONGEST_TEXT: u64 = 1024;

/// By `general.file_type`. The gaps are types that were withdrawn.
#[rustfmt::skip]
const FILE_TYPES: [&str; 39] = [
    "F32", "F16", "Q4_0", "Q4_1", "", "", "", "Q8_0", "Q5_0", "Q5_1",
    "Q2_K", "Q3_K_S", "Q3_K_M", "Q3_K_L", "Q4_K_S", "Q4_K_M", "Q5_K_S", "Q5_K_M", "Q6_K", "IQ2_XXS",
    "IQ2_XS", "Q2_K_S", "IQ3_XS", "IQ3_XXS", "IQ1_S", "IQ4_NL", "IQ3_S", "IQ3_M", "IQ2_S", "IQ2_M",
    "IQ4_XS", "IQ1_M", "BF16", "", "", "", "TQ1_0", "TQ2_0", "MXFP4_MOE",
];

/// What cannot be read stays unknown.
pub(super) fn describe(path: &Path, facts: &mut ModelFacts) {
    _ = File::open(path).and_then(|file| Header(BufReader::new(file)).read_into(facts));
}

struct Header<R>(R);

impl<R: Read> Header<R> {
    fn read_into(&mut self, facts: &mut ModelFacts) -> io::Result<()> {
        if self.bytes()? != *b"GGUF" || self.u32()? < 2 {
            return Ok(());
        }
        let (_tensors, entries) = (self.u64()?, self.u64()?);
        for _ in 0..entries {
            match (self.text()?.as_str(), self.u32()?) {
                ("general.architecture", STRING) => facts.architecture = Some(self.text()?),
                ("general.license", STRING) => facts.license = Some(self.text()?.chars().take(120).collect()),
                ("general.file_type", UINT32) => {
                    let name = FILE_TYPES.get(self.u32()? as usize).filter(|name| !name.is_empty());
                    facts.quantization = name.map(|&name| name.to_owned());
                }
                (_, ARRAY) => {
                    let (kind, length) = (self.u32()?, self.u64()?);
                    (0..length).try_for_each(|_| self.skip_value(kind))?;
                }
                (_, kind) => self.skip_value(kind)?,
            }
        }
        Ok(())
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn u32(&mut self) -> io::Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> io::Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    /// The beginning of a string.
    fn text(&mut self) -> io::Result<String> {
        let (length, mut bytes) = (self.u64()?, Vec::new());
        self.0.by_ref().take(length.min(LONGEST_TEXT)).read_to_end(&mut bytes)?;
        self.skip(length.saturating_sub(LONGEST_TEXT))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn skip_value(&mut self, kind: u32) -> io::Result<()> {
        let length = match kind {
            0 | 1 | 7 => 1,
            2 | 3 => 2,
            4..=6 => 4,
            10..=12 => 8,
            STRING => self.u64()?,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        self.skip(length)
    }

    fn skip(&mut self, length: u64) -> io::Result<()> {
        let skipped = io::copy(&mut self.0.by_ref().take(length), &mut io::sink())?;
        if skipped == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantization_is_found_behind_an_array_and_a_cut_header_leaves_it_unknown() {
        let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
        let (word, long) = (|n: u32| n.to_le_bytes().to_vec(), |n: u64| n.to_le_bytes().to_vec());
        let start = [b"GGUF".to_vec(), word(3), long(0), long(2)];
        let tokens = [text("tokens"), word(ARRAY), word(STRING), long(2), text("a"), text("bc")];
        let file_type = [text("general.file_type"), word(UINT32), word(15)];
        let bytes = [start.concat(), tokens.concat(), file_type.concat()].concat();
        for length in 0..=bytes.len() {
            let mut facts = ModelFacts::default();
            _ = Header(&bytes[..length]).read_into(&mut facts);
            assert_eq!(facts.quantization.as_deref(), (length == bytes.len()).then_some("Q4_K_M"));
        }
    }
}
