//! A curve as text. Numbers keep every digit, so that a curve read back is judged as it was written.
//!
//! ```text
//! polyak-rates baseline 1
//! degrees of freedom 999
//! # x, the value, its standard error, and any correlations with the points above
//! 16  0.0123  0.00027
//! 32  0.0061  0.00014  0.71
//! end
//! ```

use super::comparison::doubt;
use crate::Curve;

const FORMAT: &str = "polyak-rates baseline 1";
const FREEDOM: &str = "degrees of freedom";
const END: &str = "end";

pub(super) fn render(curve: &Curve) -> String {
    let points = curve.points();
    let mut text = format!(
        "{FORMAT}\n{FREEDOM} {}\n# The slope is {}.\n\
         # x, the value, its standard error, and any correlations with the points above\n",
        curve.last().degrees_of_freedom(),
        curve.slope(),
    );
    let correlations = |i| (0..i).map(move |j| curve.correlation(i, j));
    let correlated = (0..points.len()).flat_map(correlations).any(|r| r != 0.0);
    for (i, (x, point)) in curve.grid().iter().zip(&points).enumerate() {
        let numbers = [point.value(), point.std_error()].into_iter();
        let mut line = format!("{x:<8?}");
        for number in numbers.chain(correlations(i).filter(|_| correlated)) {
            line += &format!(" {number:<23?}");
        }
        text += line.trim_end();
        text.push('\n');
    }
    text + END + "\n"
}

/// The curve, or what is wrong with the text.
pub(super) fn parse(text: &str) -> Result<Curve, String> {
    let numbered = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let lines: Vec<(usize, &str)> = numbered
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let [(_, FORMAT), rest @ ..] = &lines[..] else {
        return Err(format!("it does not start with \"{FORMAT}\""));
    };
    let [(number, freedom), rows @ .., (_, END)] = rest else {
        return Err(format!("its last line is not \"{END}\""));
    };
    let freedom = freedom
        .strip_prefix(FREEDOM)
        .and_then(|count| count.trim().parse().ok())
        .filter(|&count: &f64| count >= 1.0)
        .ok_or_else(|| format!("line {number} is not \"{FREEDOM}\" and a number from 1 up"))?;

    let points = rows.iter().enumerate().map(|(above, (number, line))| {
        parse_point(line, above).ok_or_else(|| {
            format!("line {number} is not x, a positive value, its error and their correlations")
        })
    });
    let points = points.collect::<Result<Vec<_>, _>>()?;
    let covariance = |i: usize, j: usize| {
        let correlation = points[i.max(j)].correlations.get(i.min(j));
        let correlation = correlation.copied().unwrap_or(f64::from(i == j));
        correlation * points[i].std_error * points[j].std_error
    };
    let (grid, values): (Vec<_>, _) = points.iter().map(|it| (it.x, it.value)).unzip();
    let curve = Curve::with_covariance(&grid, values, covariance, freedom)
        .map_err(|error| error.to_string())?;
    doubt(&curve).map_or(Ok(curve), |doubt| Err(doubt.to_owned()))
}

struct Point {
    x: f64,
    value: f64,
    std_error: f64,
    /// With each point above it, or none.
    correlations: Vec<f64>,
}

fn parse_point(line: &str, above: usize) -> Option<Point> {
    let finite = |word: &str| word.parse().ok().filter(|x: &f64| x.is_finite());
    let numbers: Vec<f64> = line.split_whitespace().map(finite).collect::<Option<_>>()?;
    let (&[x, value, std_error], correlations) = numbers.split_first_chunk()?;
    let sound = value > 0.0
        && std_error >= 0.0
        && [0, above].contains(&correlations.len())
        && correlations.iter().all(|r| r.abs() <= 1.0);
    sound.then(|| Point {
        x,
        value,
        std_error,
        correlations: correlations.to_vec(),
    })
}
