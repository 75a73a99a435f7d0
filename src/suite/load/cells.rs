//! Builds an answer key from a row's `expected.…` cells, typed by the schema.

use indexmap::IndexMap;
use serde_json::Value;

use super::notation::{Notation, boolean};
use crate::error::{Error, Result};
use crate::json::{self, excerpt};
use crate::suite::{Judging, Kind, Shape, alternatives};

/// The `expected` columns, arranged by the parts of their names.
#[derive(Debug, Default)]
pub struct KeyColumns {
    /// The index and the header of the column at this very place.
    column: Option<(usize, String)>,
    inner: IndexMap<String, KeyColumns>,
}

/// One row's cells, and what is needed to read them.
pub struct RowContext<'r> {
    pub cell: &'r dyn Fn(usize) -> &'r str,
    pub notation: &'r Notation,
    pub judging: &'r Judging,
}

impl KeyColumns {
    /// `path` is what follows `expected` in the header, as in `.items[0].sku`.
    pub fn add(&mut self, path: &str, index: usize, header: &str) -> Result<()> {
        let parts = path.split(['.', '[', ']']).map(str::trim).filter(|part| !part.is_empty());
        let place = parts
            .take(json::MAX_DEPTH / 2)
            .fold(self, |place, part| place.inner.entry(part.to_owned()).or_default());
        match place.column.replace((index, header.to_owned())) {
            Some(_) => Err(Error::input(format!("the column `{header}` appears twice")).help("remove one")),
            None => Ok(()),
        }
    }

    fn is_list(&self, shape: Shape<'_>) -> bool {
        !shape.names(Kind::Object) && self.inner.keys().all(|part| part.parse::<usize>().is_ok())
    }

    /// Each part inside this one, under the schema's own spelling of its name.
    fn parts<'s>(&'s self, shape: Shape<'s>) -> impl Iterator<Item = (&'s str, &'s Self, Shape<'s>)> {
        let is_list = self.is_list(shape);
        self.inner.iter().map(move |(written, columns)| {
            let respelt =
                || shape.properties().find(|(name, _)| name.to_lowercase() == written.to_lowercase());
            let name = if shape.declares(written) {
                written
            } else {
                respelt().map_or(&**written, |(name, _)| name)
            };
            (name, columns, if is_list { shape.items() } else { shape.property(name) })
        })
    }

    /// Shows the notation every number and date of a row.
    pub fn teach<'r>(&self, shape: Shape<'_>, cell: &dyn Fn(usize) -> &'r str, notation: &mut Notation) {
        match &self.column {
            Some((index, _)) if shape.names(Kind::Number) => notation.learn_number(cell(*index)),
            Some((index, _)) if shape.format() == Some("date") => notation.learn_date(cell(*index)),
            _ => {}
        }
        self.parts(shape).for_each(|(_, columns, shape)| columns.teach(shape, cell, notation));
    }

    /// The key of a row whose cells are all empty, if such an answer is possible.
    pub fn blank_key(&self, shape: Shape<'_>, judging: &Judging) -> Option<Value> {
        let may_be_blank = |(name, inner): (&str, Shape<'_>)| {
            !shape.requires(name) || inner.names(Kind::Null) || inner.names(Kind::Array)
        };
        let possible =
            !self.inner.is_empty() && !judging.partial_keys && shape.properties().all(may_be_blank);
        possible.then(|| self.blank_members(shape, judging))
    }

    fn blank_members(&self, shape: Shape<'_>, judging: &Judging) -> Value {
        let blank = |(name, columns, _): (&str, &Self, _)| {
            Some((name.to_owned(), columns.blank(shape, name, judging)?))
        };
        self.parts(shape).filter_map(blank).collect()
    }

    /// What an empty cell means for a property: the nearest thing to nothing that the schema allows.
    fn blank(&self, owner: Shape<'_>, name: &str, judging: &Judging) -> Option<Value> {
        let shape = owner.property(name);
        match () {
            _ if judging.partial_keys || (judging.use_defaults && shape.default().is_some()) => None,
            _ if shape.names(Kind::Null) => Some(Value::Null),
            _ if !owner.requires(name) => None,
            _ if shape.names(Kind::Array) => Some(Value::Array(Vec::new())),
            _ if shape.names(Kind::Object) => Some(self.blank_members(shape, judging)),
            _ => shape.names(Kind::String).then(|| "".into()),
        }
    }

    /// `None` when every cell here is empty.
    pub fn value(&self, shape: Shape<'_>, row: &RowContext<'_>) -> Result<Option<Value>> {
        let mut parts = Vec::new();
        for (name, columns, inner) in self.parts(shape) {
            parts.push((name, columns, columns.value(inner, row)?));
        }
        let has_parts = parts.iter().any(|(.., value)| value.is_some());
        if let Some((index, header)) =
            self.column.as_ref().filter(|(index, _)| !(row.cell)(*index).is_empty())
        {
            let value = if has_parts {
                Err(Error::input("both this cell and cells inside it are filled")
                    .help("keep one or the other"))
            } else {
                typed((row.cell)(*index), shape, row.notation)
            };
            return value.map(Some).map_err(|error| error.at(format!("column `{header}`")));
        }
        if !has_parts {
            return Ok(None);
        }
        if self.is_list(shape) {
            parts.sort_by_key(|(position, ..)| position.parse::<usize>().ok());
            return Ok(Some(parts.into_iter().filter_map(|(.., value)| value).collect()));
        }
        let member = |(name, columns, value): (&str, &Self, Option<Value>)| {
            Some((name.to_owned(), value.or_else(|| columns.blank(shape, name, row.judging))?))
        };
        Ok(Some(parts.into_iter().filter_map(member).collect()))
    }
}

/// Whether a spreadsheet has rounded a long code to something like `1.23457E+15`.
fn is_rounded_code(cell: &str) -> bool {
    cell.split_once("E+").is_some_and(|(mantissa, exponent)| {
        exponent.len() == 2
            && exponent.parse::<u8>().is_ok()
            && matches!(mantissa.as_bytes(), [b'1'..=b'9', b'.' | b',', ..])
    })
}

fn typed(cell: &str, shape: Shape<'_>, notation: &Notation) -> Result<Value> {
    const FORMULA_ERRORS: [&str; 9] =
        ["#N/A", "#N/D", "#NV", "#REF!", "#VALUE!", "#VALOR!", "#WERT!", "#DIV/0!", "#NAME?"];
    let allows = |kind| shape.names(kind) || !shape.is_typed();
    let shown = excerpt(cell, 60);
    if shape.choices().iter().any(|choice| choice == cell) {
        return Ok(cell.into());
    }
    if FORMULA_ERRORS.contains(&cell) || (!allows(Kind::Number) && is_rounded_code(cell)) {
        return Err(Error::input(format!("the spreadsheet has left `{shown}` in place of the value"))
            .help("format the column as text, and enter the value again"));
    }
    if cell.starts_with(['{', '[']) {
        match json::parse(cell) {
            Ok(value) if allows(Kind::of(&value)) || alternatives(&value).is_some() => return Ok(value),
            Err(cause) if !allows(Kind::String) || cell.contains(crate::suite::ANY) => {
                return Err(
                    Error::input(format!("the cell is not JSON: {cause}")).help("use straight double quotes")
                );
            }
            _ => {}
        }
    }
    if allows(Kind::Null) && cell.eq_ignore_ascii_case("null") {
        return Ok(Value::Null);
    }
    let is_code = allows(Kind::String) && matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
    if allows(Kind::Number)
        && !is_code
        && let Some(number) = notation.number(cell, shape.is_fractional() || !shape.is_typed())?
    {
        return Ok(number);
    }
    let is_plain_flag = ["true", "false"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    if let Some(flag) =
        boolean(cell).filter(|_| allows(Kind::Boolean) && (is_plain_flag || !allows(Kind::String)))
    {
        return Ok(flag.into());
    }
    let (wanted, help) = match () {
        _ if shape.format() == Some("date") => return notation.date(cell).map(Value::from),
        _ if allows(Kind::String) => return Ok(cell.into()),
        _ if allows(Kind::Number) => {
            ("a number", "write only the number, with no unit or symbol, or leave the cell empty")
        }
        _ if allows(Kind::Boolean) => ("true or false", "write true or false"),
        _ => (
            "JSON",
            r#"write a list as ["a", "b"], or give each part a column such as `expected.items[0].sku`"#,
        ),
    };
    Err(Error::input(format!("`{shown}` is not {wanted}, which the schema asks for")).help(help))
}
