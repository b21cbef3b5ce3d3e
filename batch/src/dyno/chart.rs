//! Draws the dyno's measurements as SVG: one panel for each quantity, against the asked rate.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::measurement::Measurement;
use crate::summary::rounded;

const PANEL_SIZE: (u32, u32) = (520, 340);
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0)];

type Quantity = fn(&Measurement) -> Option<f64>;
const QUANTITIES: [(&str, Quantity); 4] = [
    ("Delivered jobs per second", |measurement| {
        Some(measurement.delivered)
    }),
    ("Throttle: per cent of the device at work", |measurement| {
        Some(100.0 * measurement.throttle)
    }),
    ("Power in watts", |measurement| measurement.watts),
    ("Jobs per joule", |measurement| measurement.jobs_per_joule),
];

/// What no sensor has given is left out.
pub(super) fn draw(measurements: &[Measurement]) -> Result<String> {
    let is_known = |(_, value): &&(&str, Quantity)| {
        measurements
            .iter()
            .any(|measurement| value(measurement).is_some())
    };
    let quantities: Vec<_> = QUANTITIES.iter().filter(is_known).collect();
    let rows = quantities.len().div_ceil(2);
    let mut svg = String::new();
    {
        let size = (2 * PANEL_SIZE.0, rows as u32 * PANEL_SIZE.1);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        for (index, area) in page.split_evenly((rows, 2)).iter().enumerate() {
            if let Some((title, value)) = quantities.get(index) {
                draw_panel(area, measurements, title, *value, index == 0)?;
            }
        }
        page.present()?;
    }
    Ok(svg)
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    measurements: &[Measurement],
    title: &str,
    value: Quantity,
    is_rate: bool,
) -> Result<()> {
    let paced = measurements
        .iter()
        .filter(|measurement| measurement.asked.is_some());
    let point = |measurement: &Measurement| measurement.asked.zip(value(measurement));
    let most = |axis: fn((f64, f64)) -> f64| {
        1.08 * measurements
            .iter()
            .filter_map(point)
            .map(axis)
            .fold(1e-9, f64::max)
    };
    let (right, top) = (most(|(x, _)| x), most(|(_, y)| y));
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 18))
        .margin(14)
        .x_label_area_size(42)
        .y_label_area_size(62)
        .build_cartesian_2d(0.0..right, 0.0..top)?;
    chart
        .configure_mesh()
        .x_desc("asked jobs per second")
        .x_labels(6)
        .y_labels(6)
        .x_label_formatter(&|&x| rounded(x))
        .y_label_formatter(&|&y| rounded(y))
        .label_style((FONT, 14))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    let key = |colour: RGBAColor| {
        move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
    };
    if is_rate {
        let (end, grey) = (right.min(top), BLACK.mix(0.35));
        let ideal = chart.draw_series(LineSeries::new([(0.0, 0.0), (end, end)], grey))?;
        ideal.label("as asked").legend(key(grey));
    }
    let mut names: Vec<_> = paced.clone().map(Measurement::name).collect();
    names.dedup();
    for (name, colour) in names.into_iter().zip(COLOURS) {
        let points = paced
            .clone()
            .filter(|measurement| measurement.name() == name)
            .filter_map(point);
        let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3);
        chart
            .draw_series(line)?
            .label(name)
            .legend(key(colour.into()));
    }
    if is_rate {
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .label_font((FONT, 14))
            .draw()?;
    }
    Ok(())
}
