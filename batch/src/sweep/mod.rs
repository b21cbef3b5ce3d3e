//! Makes several jobs of each entry of a source: `--sample`, `--grid` and `--repeat`.
//!
//! A sweep is a product. The sample varies slowest, then the grids in order, and the repeats fastest.
//! Any of its *points* is computed from its index, so none is ever stored.

mod decimal;
mod grid;
mod sample;

use anyhow::{Context as _, Result, ensure};

use crate::options::Options;
use crate::placeholders::could_name_a_column;
use grid::Grid;
use sample::Sample;

const MOST_POINTS: u64 = 1_000_000_000_000_000;

pub(crate) struct Sweep {
    pub columns: Vec<String>,
    /// The number of points, with their repeats.
    pub size: u64,
    sample: Option<Sample>,
    grids: Vec<Grid>,
}

impl Sweep {
    pub(crate) fn of(options: &Options) -> Result<Option<Self>> {
        if !options.has_sweep() {
            return Ok(None);
        }
        let mut columns = Vec::new();
        let ranges = parse_all(
            "--vary",
            &options.ranges,
            &mut columns,
            sample::Range::parse,
        )?;
        let grids = parse_all("--grid", &options.grids, &mut columns, Grid::parse)?;
        let sample = options
            .sample
            .map(|size| Sample::new(size, ranges, options.seed));
        let size = (grids.iter().map(Grid::size))
            .chain(options.sample)
            .chain(options.repeat)
            .try_fold(1, u64::checked_mul)
            .filter(|&size| size <= MOST_POINTS)
            .context("the sweep is larger than the limit of 10^15 jobs; take fewer values, or use `--sample`")?;
        Ok(Some(Self {
            columns,
            size,
            sample: sample.transpose()?,
            grids,
        }))
    }

    /// Appends the cells of a point, each with a NUL after it.
    pub(crate) fn write_point(&self, index: u64, row: &mut Vec<u8>) {
        // How many points in a row share a value.
        let mut stride = self.size;
        if let Some(sample) = &self.sample {
            stride /= sample.size;
            sample.write_point(index / stride, row);
        }
        for grid in &self.grids {
            stride /= grid.size();
            grid.write_value(index / stride % grid.size(), row);
            row.push(0);
        }
    }
}

/// Reads options of the form `NAME=VALUES`, and adds their names to the columns.
fn parse_all<Values>(
    option: &str,
    texts: &[String],
    columns: &mut Vec<String>,
    parse: fn(&str) -> Result<Values>,
) -> Result<Vec<Values>> {
    let mut parse_one = |text: &str| {
        let (name, values) = text.split_once('=').context("write NAME=VALUES")?;
        let name = name.trim().to_owned();
        ensure!(
            could_name_a_column(&name) && name.parse::<f64>().map_or(true, |it| !it.is_finite()),
            "{name:?} cannot be a placeholder; start with a name such as `rate`"
        );
        ensure!(!columns.contains(&name), "{name} has values already");
        columns.push(name);
        parse(values)
    };
    let parsed = texts
        .iter()
        .map(|text| parse_one(text).with_context(|| format!("cannot use `{option} {text}`")));
    parsed.collect()
}
