//! Charts with two axes. Positions are in percent, from the left and from the top.

use std::fmt::Write;

use serde::Serialize;

use super::{Cell, Link};

const MOST_TICKS: usize = 6;

#[derive(Debug, Default, Serialize)]
pub struct Plot {
    pub title: Cell,
    /// The style sheet's name for its proportions.
    pub shape: &'static str,
    pub x_label: &'static str,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
    pub traces: Vec<Trace>,
    pub points: Vec<Point>,
    /// The styles of its traces and points, with their meanings.
    pub legend: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tick {
    pub at: f64,
    pub label: String,
}

/// Lines or dots of one style, as an SVG path.
#[derive(Debug, Serialize)]
pub struct Trace {
    pub style: &'static str,
    pub path: String,
}

impl Trace {
    /// A line of one point is a dot.
    pub fn new<L: IntoIterator<Item = (f64, f64)>>(
        style: &'static str,
        lines: impl IntoIterator<Item = L>,
    ) -> Self {
        let mut path = String::new();
        for line in lines {
            for (index, (x, y)) in line.into_iter().enumerate() {
                _ = if index == 0 {
                    write!(path, "M{x:.2} {y:.1}h.001")
                } else {
                    write!(path, "L{x:.2} {y:.1}")
                };
            }
        }
        Self { style, path }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub style: &'static str,
    pub label: String,
    /// From the point to its label, in pixels.
    pub offset: (f64, f64),
    pub description: String,
    pub link: Option<Link>,
}

impl Plot {
    /// Puts each short label on the side of its point where it is farthest from everything else.
    pub fn place_labels(&mut self) {
        const PIXELS_PER_PERCENT: (f64, f64) = (3.0, 2.2);
        const SIDES: [(f64, f64); 8] = [
            (14., 0.),
            (-14., 0.),
            (11., -11.),
            (-11., -11.),
            (11., 11.),
            (-11., 11.),
            (0., -14.),
            (0., 14.),
        ];
        const ROOM: f64 = 13.0;
        let pixels = |point: &Point, (dx, dy)| {
            (point.x * PIXELS_PER_PERCENT.0 + dx, point.y * PIXELS_PER_PERCENT.1 + dy)
        };
        let mut taken: Vec<(f64, f64)> = self.points.iter().map(|point| pixels(point, (0.0, 0.0))).collect();
        for point in &mut self.points {
            let room = |side| {
                let (x, y) = pixels(point, side);
                taken.iter().map(|other| (other.0 - x).hypot(other.1 - y)).fold(ROOM, f64::min)
            };
            point.offset = SIDES.into_iter().min_by(|&a, &b| room(b).total_cmp(&room(a))).unwrap_or_default();
            taken.push(pixels(point, point.offset));
        }
    }
}

/// An axis that ends on round numbers.
#[derive(Debug, Clone)]
pub struct Scale {
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

/// 1, 2, 5, 10, 20 and so on, from a thousandth.
fn round_numbers() -> impl Iterator<Item = f64> {
    (-3..19).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)))
}

impl Scale {
    pub fn from_zero(most: f64) -> Self {
        let step = round_numbers().find(|step| step * (MOST_TICKS - 1) as f64 >= most).unwrap_or(most);
        Self::in_steps(step, most)
    }

    pub fn in_steps(step: f64, most: f64) -> Self {
        let steps = (most / step).ceil().max(1.0) as u32;
        Self { ticks: (0..=steps).map(|index| f64::from(index) * step).collect(), is_logarithmic: false }
    }

    pub fn logarithmic(least: f64, most: f64) -> Self {
        let spanning = |every: usize| {
            let all: Vec<f64> = round_numbers().step_by(every).collect();
            let first = all.iter().rposition(|&tick| tick <= least).unwrap_or(0).min(all.len() - 2);
            let last = all.iter().position(|&tick| tick >= most).unwrap_or(all.len() - 1).max(first + 1);
            all[first..=last].to_vec()
        };
        let fine = spanning(1);
        Self { ticks: if fine.len() <= MOST_TICKS + 1 { fine } else { spanning(3) }, is_logarithmic: true }
    }

    pub fn x(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.is_logarithmic { value.max(f64::MIN_POSITIVE).ln() } else { value };
        let (least, most) = (warp(self.ticks[0]), warp(self.ticks[self.ticks.len() - 1]));
        ((warp(value) - least) / (most - least) * 100.0).clamp(0.0, 100.0)
    }

    pub fn y(&self, value: f64) -> f64 {
        100.0 - self.x(value)
    }

    pub fn x_ticks(&self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        self.ticks.iter().map(|&tick| Tick { at: self.x(tick), label: label(tick) }).collect()
    }

    pub fn y_ticks(&self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        self.ticks.iter().map(|&tick| Tick { at: self.y(tick), label: label(tick) }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_end_on_round_numbers_beyond_their_values() {
        assert_eq!(Scale::from_zero(730.0).ticks, [0.0, 200.0, 400.0, 600.0, 800.0]);
        assert_eq!(Scale::logarithmic(130.0, 900.0).ticks, [100.0, 200.0, 500.0, 1000.0]);
        assert_eq!(Scale::logarithmic(30.0, 12_000.0).ticks, [10.0, 100.0, 1e3, 1e4, 1e5]);
    }

    #[test]
    fn an_axis_of_one_value_still_has_a_length() {
        for scale in [Scale::from_zero(0.0), Scale::logarithmic(0.0, 0.0), Scale::logarithmic(5.0, 5.0)] {
            assert!(scale.x(0.0).is_finite() && scale.x(5.0).is_finite());
        }
    }

    #[test]
    fn labels_of_points_that_coincide_go_to_different_sides() {
        let mut plot = Plot { points: vec![Point::default(), Point::default()], ..Plot::default() };
        plot.place_labels();
        assert_ne!(plot.points[0].offset, plot.points[1].offset);
    }
}
