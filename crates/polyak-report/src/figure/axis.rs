//! Axes: from values to pixels, and where the ticks go.

use crate::number::{fixed, trim_zeros};

/// The share of the data's span left free at each end.
const MARGIN: f64 = 0.05;
/// Farther from the plot than this, in pixels, browsers stop drawing reliably.
const FAR: f64 = 1e6;

/// One axis of a figure. Unless given a range, it fits the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(super) label: String,
    pub(super) range: Option<(f64, f64)>,
    log: bool,
}

impl Axis {
    /// An evenly divided axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            range: None,
            log: false,
        }
    }

    /// A logarithmic axis. Points at or below zero are left out, and bars that reach zero run off
    /// the edge.
    pub fn log(label: impl Into<String>) -> Self {
        Self {
            log: true,
            ..Self::linear(label)
        }
    }

    /// Fixes the ends, and clips what lies beyond them. A range that is empty, or that the axis
    /// cannot show, is ignored.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self {
            range: Some((low, high)),
            ..self
        }
    }

    /// Settles the range. The scale is one pixel long until [`Scale::across`] places it.
    pub(super) fn fit(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let unit = Scale {
            log: self.log,
            low: 0.0,
            high: 1.0,
            start: 0.0,
            end: 1.0,
        };
        let given = self
            .range
            .map(|(low, high)| (unit.straighten(low), unit.straighten(high)));
        let (low, high) = given
            .filter(|(low, high)| low < high && (high - low).is_finite())
            .unwrap_or_else(|| {
                let (low, high) = extent(values.into_iter().map(|value| unit.straighten(value)))
                    .unwrap_or((0.0, 1.0));
                let size = low.abs().max(high.abs());
                let margin = match high - low {
                    span if span > 1e-13 * size => MARGIN * span,
                    _ if self.log || size == 0.0 => 0.5,
                    _ => MARGIN * size,
                };
                (low - margin, high + margin)
            });
        Scale { low, high, ..unit }
    }
}

/// The least and the greatest of the finite values.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite
        .map(|value| (value, value))
        .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// An axis with its range settled. On a log axis `low` and `high` are powers of ten.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    log: bool,
    low: f64,
    high: f64,
    pub(super) start: f64,
    pub(super) end: f64,
}

pub(super) struct Tick {
    pub(super) value: f64,
    pub(super) label: String,
}

impl Scale {
    pub(super) fn across(self, start: f64, end: f64) -> Self {
        Self { start, end, ..self }
    }

    fn straighten(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        self.straighten(value).is_finite()
    }

    /// The value that lies `share` of the way along.
    pub(super) fn value_at(&self, share: f64) -> f64 {
        let straight = self.low + share * (self.high - self.low);
        if self.log {
            10f64.powf(straight)
        } else {
            straight
        }
    }

    /// Where `value` falls. What the axis cannot show falls far outside it.
    pub(super) fn pixel(&self, value: f64) -> f64 {
        let share = (self.straighten(value) - self.low) / (self.high - self.low);
        let share = if share.is_nan() { -FAR } else { share };
        (self.start + share * (self.end - self.start)).clamp(-FAR, FAR)
    }

    /// Round values within the range, at most about `room` of them.
    pub(super) fn ticks(&self, room: f64) -> Vec<Tick> {
        let room = room.max(3.0);
        let decades = self.high - self.low;
        if !self.log || decades < 0.8 {
            return even_ticks(self.value_at(0.0), self.value_at(1.0), room);
        }
        let leads: &[u8] = match room / decades {
            3.0.. => &[1, 2, 5],
            _ if decades < 2.0 => &[1, 3],
            _ => &[1],
        };
        let stride = (decades / room).ceil() as i32;
        let powers =
            (self.low.floor() as i32..=self.high.ceil() as i32).filter(|power| power % stride == 0);
        let plain = self.low > -4.0 && self.high < 5.0;
        powers
            .flat_map(|power| leads.iter().map(move |&lead| (lead, power)))
            .map(|(lead, power)| {
                let value = f64::from(lead) * 10f64.powi(power);
                let label = if plain {
                    fixed(value, -power)
                } else {
                    scientific(&lead.to_string(), power)
                };
                Tick { value, label }
            })
            .filter(|tick| (self.low - 1e-9..=self.high + 1e-9).contains(&tick.value.log10()))
            .collect()
    }
}

/// Multiples of 1, 2 or 5 times a power of ten.
pub(super) fn even_ticks(low: f64, high: f64, room: f64) -> Vec<Tick> {
    let least = (high - low) / room;
    if !least.is_normal() {
        return Vec::new();
    }
    let unit = 10f64.powf(least.log10().floor());
    let step = unit
        * [1.0, 2.0, 5.0]
            .into_iter()
            .find(|lead| lead * unit >= 0.8 * least)
            .unwrap_or(10.0);
    let power_of = |value: f64| (value.log10() + 1e-9).floor() as i32;
    let (last, first) = (power_of(step), power_of(low.abs().max(high.abs())));
    let label = |value: f64| match first {
        _ if value == 0.0 => "0".to_owned(),
        -4..=5 => fixed(value, -last).replace('-', "−"),
        _ => {
            let power = power_of(value.abs());
            let lead = fixed(value / 10f64.powi(power), power - last);
            scientific(trim_zeros(&lead), power)
        }
    };
    let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    multiples
        .map(|multiple| multiple as f64 * step)
        .map(|value| Tick {
            value,
            label: label(value),
        })
        .collect()
}

fn scientific(lead: &str, power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |digit: char| {
        digit
            .to_digit(10)
            .map_or('⁻', |digit| RAISED[digit as usize])
    };
    let raised: String = power.to_string().chars().map(raise).collect();
    match (lead, power) {
        (_, 0) => lead.replace('-', "−"),
        ("1", _) => format!("10{raised}"),
        ("-1", _) => format!("−10{raised}"),
        _ => format!("{}×10{raised}", lead.replace('-', "−")),
    }
}
