//! A report as one page, which has no script and loads nothing.

use std::fmt::{self, Display, Formatter};

use super::Report;
use super::plot::{Plot, Strip};
use super::table::{Layout, Table};
use crate::experiment::stats::Interval;
use crate::text::printable;

const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agentroom report</title>
<style>
"#,
    include_str!("page.css"),
    "</style>\n<h1>agentroom report</h1>\n"
);
const TICKS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

impl Report {
    pub fn html(&self) -> String {
        fmt::from_fn(|f| {
            f.write_str(HEAD)?;
            self.notes.iter().try_for_each(|note| writeln!(f, r#"<p class="note">{}</p>"#, escaped(note)))?;
            self.plots.iter().try_for_each(|drawn| plot(f, drawn))?;
            self.filled().try_for_each(|(_, filled)| table(f, filled))
        })
        .to_string()
    }
}

/// For the content of an element. No text of a run goes into an attribute.
fn escaped(text: impl Display) -> String {
    printable(&text.to_string()).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn table(f: &mut Formatter, table: &Table) -> fmt::Result {
    let Layout { caption, rows } = table.layout();
    let class = |is_text| if is_text { "" } else { r#" class="number""# };
    writeln!(f, "<h2>{}</h2>\n<p>{}</p>\n<div class=\"wide\"><table>\n<tr>", table.title, escaped(caption))?;
    rows.iter()
        .take(1)
        .flatten()
        .try_for_each(|cell| write!(f, "<th{}>{}", class(cell.is_text()), cell.column))?;
    for row in rows {
        f.write_str("\n<tr>")?;
        row.into_iter().try_for_each(|cell| write!(f, "<td{}>{}", class(cell.is_text()), escaped(cell)))?;
    }
    f.write_str("\n</table></div>\n")
}

fn plot(f: &mut Formatter, Plot { title, strips }: &Plot) -> fmt::Result {
    writeln!(f, "<h2>{}</h2>", escaped(title))?;
    writeln!(
        f,
        "<p>Each point is a run. The bar is the mean, and the band its 95 % interval.</p>\n<div class=\"plot\">"
    )?;
    strips.iter().try_for_each(|drawn| strip(f, drawn))?;
    f.write_str(r#"<span></span><svg aria-hidden="true">"#)?;
    TICKS.into_iter().try_for_each(|tick| write!(f, r#"<text x="{}" y="16">{tick}</text>"#, across(tick)))?;
    f.write_str("</svg>\n</div>\n")
}

fn strip(f: &mut Formatter, Strip { label, runs, values }: &Strip) -> fmt::Result {
    write!(f, r#"<span>{}</span><svg role="img" aria-label="{} runs">"#, escaped(label), runs.len())?;
    let line = |f: &mut Formatter, class, at| {
        write!(f, r#"<line class="{class}" x1="{0}" x2="{0}" y2="100%"/>"#, across(at))
    };
    TICKS.into_iter().try_for_each(|tick| line(f, "tick", tick))?;
    if let Some(Interval { low, high }) = values.interval() {
        write!(
            f,
            r#"<rect x="{}" width="{}" y="25%" height="50%"/>"#,
            across(low),
            across(high.min(1.0) - low.max(0.0))
        )?;
    }
    values.mean().map_or(Ok(()), |mean| line(f, "mean", mean))?;
    for (index, (run, &value)) in runs.iter().zip(&values.0).enumerate() {
        // Each at a height of its own, so that equal values do not hide each other.
        let height = 100.0 * (index + 1) as f64 / (runs.len() + 1) as f64;
        write!(f, r#"<circle cx="{}" cy="{height:.1}%" r="4">"#, across(value))?;
        write!(f, "<title>{}: {value:.3}</title></circle>", escaped(run))?;
    }
    f.write_str("</svg>\n")
}

fn across(value: f64) -> String {
    format!("{:.2}%", 100.0 * value.clamp(0.0, 1.0))
}
