//! The bias that estimated effects give the coefficients of a logistic fit.
//!
//! A level's effect has variance v = Σw·h/(Σh)², or 1/Σh if the weights are counts. That noise
//! moves the score by −½·v·Σh(1 − 2μ)·x̃.

use crate::error::Error;
use crate::frame::add_scaled;
use crate::newton::Newton;
use crate::panel::{At, Panel, Sheet};
use crate::rows::{Reading, Rows};

/// What to add to the coefficients. The `separated` ones get nothing.
pub(crate) fn correction<R: Rows>(
    panel: &Panel<'_, R>,
    newton: &Newton<'_, R>,
    separated: &[bool],
) -> Result<Vec<f64>, Error<R::Error>> {
    let (d, counts) = (separated.len(), panel.rows.weights_are_counts());
    // A level's sums are those of h(1 − 2μ)·x̃, of h, and of w·h.
    let width = d + 2;
    let close = |score: &mut [f64], level: &[f64]| {
        add_scaled(score, 0.5 * level[d + 1] / level[d] / level[d], &level[..d]);
    };
    let add = |(score, by_slot): &mut (Vec<f64>, Vec<f64>), sheet: &mut Sheet| {
        let Sheet {
            chunk,
            frame,
            predictors,
            curvatures,
            table,
            ..
        } = sheet;
        frame.columns(&chunk.x, &panel.origin, d + 1, table);
        frame.gather(-1.0, &newton.projections, d + 1, table);
        frame.centre(curvatures, d + 1, table);
        let (mut terms, mut group) = (Vec::with_capacity(frame.y.len() * width), vec![0.0; width]);
        for (row, x) in table.chunks_exact(d + 1).enumerate() {
            let skew = (-0.5 * predictors[row]).tanh();
            terms.extend(x[..d].iter().map(|x| skew * x));
            terms.extend([1.0, if counts { 1.0 } else { frame.weights[row] }]);
        }
        frame.scatter(curvatures, &terms, width, by_slot);
        for run in frame.groups() {
            group.fill(0.0);
            for row in run.rows.clone() {
                add_scaled(&mut group, curvatures[row], &terms[row * width..][..width]);
            }
            close(score, &group);
        }
    };
    let size = panel.census.slot_count * width;
    let (mut score, by_slot) = panel.fold(
        (At::Last(&newton.point), Reading::Whole),
        size,
        || (vec![0.0; d], vec![0.0; size]),
        add,
        |sums, other| {
            add_scaled(&mut sums.0, 1.0, &other.0);
            add_scaled(&mut sums.1, 1.0, &other.1);
        },
    )?;
    by_slot
        .chunks_exact(width)
        .for_each(|level| close(&mut score, level));

    let finite_only = |values: Vec<f64>| {
        Vec::from_iter(
            values
                .iter()
                .zip(separated)
                .map(|(&value, &out)| if out { 0.0 } else { value }),
        )
    };
    Ok(finite_only(newton.solve(&finite_only(score))))
}
