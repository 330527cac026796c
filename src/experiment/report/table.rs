//! Rows of named cells, as text, JSON or CSV. Whatever is text stays text in each.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::experiment::stats::Interval;
use crate::text::printable;

/// Its rows all have the same columns.
pub struct Table {
    pub title: &'static str,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default)]
pub struct Row(Vec<Cell>);

#[derive(Clone, PartialEq)]
pub struct Cell {
    pub column: &'static str,
    value: Value,
    /// It says what the row is about.
    is_key: bool,
}

/// A table for people: the keys that all rows share are said once, in the caption.
pub struct Layout<'a> {
    pub caption: String,
    pub rows: Vec<Vec<&'a Cell>>,
}

impl Row {
    pub fn key(mut self, column: &'static str, value: impl Display) -> Self {
        self.0.push(Cell { column, value: value.to_string().into(), is_key: true });
        self
    }

    pub fn with(mut self, column: &'static str, value: impl Into<Value>) -> Self {
        self.0.push(Cell { column, value: value.into(), is_key: false });
        self
    }

    pub fn interval(self, interval: Option<Interval>) -> Self {
        self.with("low", interval.map(|it| it.low)).with("high", interval.map(|it| it.high))
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|cell| (cell.column, &cell.value)))
    }
}

impl Cell {
    pub fn is_text(&self) -> bool {
        self.value.is_string()
    }

    /// In full precision. A spreadsheet would take text with some first characters for a formula.
    fn for_spreadsheet(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{}", printable(text))
            }
            Value::String(text) => printable(text),
            other => other.to_string(),
        }
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = if self.value.is_f64() { self.value.as_f64() } else { None };
        f.pad(&match (&self.value, float) {
            (Value::Null, _) => "-".into(),
            (Value::String(text), _) => printable(text),
            (_, Some(number)) if number.abs() >= 1000.0 => format!("{number:.0}"),
            (_, Some(p)) if self.column.starts_with("p_") && p < 0.001 => "<0.001".into(),
            (_, Some(number)) => format!("{number:.3}"),
            (other, None) => other.to_string(),
        })
    }
}

impl Table {
    pub fn layout(&self) -> Layout<'_> {
        let is_shared = |cell: &&Cell| cell.is_key && self.rows.iter().all(|row| row.0.contains(cell));
        let shared: Vec<&Cell> = self.rows.iter().take(1).flat_map(|row| &row.0).filter(is_shared).collect();
        let said: Vec<String> = shared.iter().map(|cell| format!("{}: {cell}", cell.column)).collect();
        let rows = self
            .rows
            .iter()
            .map(|row| row.0.iter().filter(|cell| !shared.contains(cell)).collect())
            .collect();
        Layout { caption: said.join("; "), rows }
    }

    /// All text is quoted, so that it is one cell also where the separator is a semicolon.
    pub fn csv(&self) -> csv::Result<Vec<u8>> {
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        writer.write_record(self.rows.iter().take(1).flat_map(|row| &row.0).map(|cell| cell.column))?;
        self.rows.iter().try_for_each(|row| writer.write_record(row.0.iter().map(Cell::for_spreadsheet)))?;
        writer.into_inner().map_err(|error| error.into_error().into())
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout { caption, rows } = self.layout();
        let Some(first) = rows.first() else { return Ok(()) };
        let header = first.iter().map(|cell| cell.column.to_owned()).collect();
        let body = rows.iter().map(|row| row.iter().map(ToString::to_string).collect());
        let lines: Vec<Vec<String>> = [header].into_iter().chain(body).collect();
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let columns: Vec<(usize, bool)> =
            first.iter().enumerate().map(|(column, cell)| (width(column), cell.is_text())).collect();
        f.write_str(format!("{}\n{caption}", self.title).trim_end())?;
        for line in &lines {
            let pad = |(text, &(width, is_text))| {
                if is_text { format!("  {text:<width$}") } else { format!("  {text:>width$}") }
            };
            write!(f, "\n{}", line.iter().zip(&columns).map(pad).collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let row = |name, p: Option<f64>| {
            Row::default().key("task", "t").key("name", name).with("n", -2).with("p_value", p)
        };
        Table { title: "Title", rows: vec![row(" =1+1", Some(1e-9)), row("a;\"b\"\n\x1b", None)] }
    }

    #[test]
    fn text_is_aligned_and_says_shared_keys_once() {
        let expected = r#"Title
task: t
  name            n  p_value
   =1+1          -2   <0.001
  a;"b"\n\u{1b}  -2        -"#;
        assert_eq!(table().to_string(), expected);
    }

    #[test]
    fn csv_has_no_formula_and_keeps_numbers() {
        let expected = r#""task","name","n","p_value"
"t","' =1+1",-2,1e-9
"t","a;""b""\n\u{1b}",-2,""
"#;
        assert_eq!(String::from_utf8(table().csv().unwrap()).unwrap(), expected);
    }
}
