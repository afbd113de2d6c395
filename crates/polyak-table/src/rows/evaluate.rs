//! Applies a plan to a piece: drops, transforms and checks its rows. This runs on the pool.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use super::audit::Evidence;
use super::compact::CompactRows;
use super::plan::{Plan, Purpose};
use super::slopes::Slope;
use super::variable::{Recipe, Role};
use crate::cell::advice::{date_orders, may_be_marker};
use crate::cell::{CellRules, Cells, Label, Mode, TRUTHS, code_of, coded, is_fraction};
use crate::error::{Error, Result, quoted};
use crate::formula::{Curve, Program};
use crate::message::{Message, Setting, message};
use crate::source::{ParsedColumns, Piece, Request};

pub(super) fn evaluate(
    plan: &Arc<Plan>,
    piece: &Piece,
    rules: &CellRules,
) -> Result<(CompactRows, Evidence)> {
    let names = plan.columns_in(&piece.header);
    let columns =
        plan.inputs.iter().zip(&names).map(|(input, name)| {
            Ok((piece.header.find(name, plan.model.formula())?, input.mode()))
        });
    let request = Request {
        columns: columns.collect::<Result<_>>()?,
        rules,
        keeps_empty_rows: plan.purpose == Purpose::Predict,
    };
    let parsed = piece.parse(&request)?;
    let mut work = Evaluation {
        plan,
        is_used: vec![true; parsed.rows],
        parsed,
    };

    let omitted = work.omit_rows();
    let evidence = Evidence::of(plan, piece, &work.parsed, &work.is_used);
    work.refuse_label_row();
    work.refuse_text();
    if let Some((name, condition)) = &plan.filter {
        // It must not be undefined in a row that stays.
        work.compute(name, condition);
    }
    let (outcome, trials) = match plan.purpose {
        Purpose::Fit => work.outcome(),
        Purpose::Predict => (work.observed_outcome(), None),
    };
    let mut slots = vec![outcome];
    slots.extend((1..plan.variables.len()).map(|slot| work.variable(slot)));
    work.check_products(&slots);
    slots.extend(work.offset());
    slots.extend(work.weights());
    for (name, inputs) in &plan.clusters {
        slots.push(work.clusters(&inputs[..piece.header.of_cluster(name).len()]));
    }
    slots.extend(work.frequencies(trials));
    slots.extend(plan.absorbed.iter().map(|inputs| work.absorbed(inputs)));
    slots.extend(plan.slopes.iter().map(|slope| work.slopes(slope)));

    let compact = CompactRows::new(Arc::clone(plan), slots, omitted, work.parsed);
    Ok((compact, evidence))
}

/// A fault cuts `parsed.rows` short, so the earliest one is what remains.
pub(super) struct Evaluation<'a> {
    pub(super) plan: &'a Plan,
    pub(super) parsed: ParsedColumns,
    pub(super) is_used: Vec<bool>,
}

impl Evaluation<'_> {
    pub(super) fn value(&self, program: &Program, row: usize) -> f64 {
        program.value(&|input| self.parsed.columns[input].values[row])
    }

    pub(super) fn first_used(
        &self,
        values: &[f64],
        is_faulty: impl Fn(f64) -> bool,
    ) -> Option<usize> {
        let rows = if has_any(values, &is_faulty) {
            self.parsed.rows
        } else {
            0
        };
        (0..rows).find(|&row| is_faulty(values[row]) && self.is_used[row])
    }

    fn fail(&mut self, row: usize, fault: impl FnOnce(&str) -> Error) {
        self.parsed.fault = Some(fault(&self.parsed.places.of(row)));
        self.parsed.rows = row;
    }

    pub(super) fn fail_cell(&mut self, row: usize, column: &str, problem: impl Into<Message>) {
        self.fail(row, |place| Error::cell(place, column, problem));
    }

    fn refuse_label_row(&mut self) {
        if let Some(row) = self.is_used.iter().position(|&is_used| is_used)
            && let Some(fault) = self.parsed.places.label_row(row)
        {
            self.fail(row, |_| fault);
        }
    }

    /// Arithmetic takes only numbers.
    fn refuse_text(&mut self) {
        for (index, input) in self
            .plan
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, input)| input.mode().is_arithmetic())
        {
            let cells = &self.parsed.columns[index];
            if let Some(row) = self.first_used(&cells.values, |value| code_of(value).is_some())
                && let Some(code) = code_of(cells.values[row])
            {
                let is_outcome = self.plan.variables[0].column.as_ref() == Some(&input.column);
                let advice = if is_outcome {
                    message!(
                        " (an outcome of two labels needs {})",
                        Setting::Family.to("logistic")
                    )
                } else {
                    Message::default()
                };
                let (label, text) = (&cells.labels[code], quoted(&cells.labels[code].text));
                let problem = match (input.mode(), date_orders(&label.text)) {
                    (Mode::Date | Mode::NumberOrTime, Some(orders)) => message!(
                        "{text} is a date, but the order of its parts is not certain; pass {}",
                        orders
                    ),
                    (Mode::Date, None) if !may_be_marker(&label.text) => {
                        format!("{text} is not a date such as 2024-01-31").into()
                    }
                    _ => label.refusal(&advice),
                };
                self.fail_cell(row, &input.column, problem);
            }
        }
    }

    pub(super) fn variable(&mut self, slot: usize) -> Cells {
        let variable = &self.plan.variables[slot];
        let values = match &variable.recipe {
            Recipe::Absent | Recipe::Counted(_) => {
                return Cells::numbers(vec![0.0; self.parsed.rows]);
            }
            Recipe::Cells(input) => {
                let cells = take(&mut self.parsed.columns[*input]);
                if let Some(row) = self.first_used(&cells.values, f64::is_infinite) {
                    self.fail_cell(
                        row,
                        variable.title(),
                        format!("\"{}\" is infinite", cells.values[row]),
                    );
                }
                return cells;
            }
            Recipe::Computed(program) => self.compute(&variable.name, program),
        };
        if let Some(Curve::Polynomial {
            degree,
            is_raw: true,
        }) = variable.curve
            && let Some(row) = self.first_used(&values, |x| x.powi(degree as i32).is_infinite())
        {
            self.fail_cell(
                row,
                &variable.name,
                format!("a power of {:e} is infinite", values[row]),
            );
        }
        variable.role.cells(values)
    }

    pub(super) fn compute(&mut self, name: &str, program: &Program) -> Vec<f64> {
        let columns = &self.parsed.columns;
        let values: Vec<_> = (0..self.parsed.rows)
            .map(|row| program.value(&|input| columns[input].values[row]))
            .collect();
        if let Some(row) = self.first_used(&values, |value| !value.is_finite()) {
            let given = program.inputs().into_iter().map(|input| {
                format!(
                    "{} = {}",
                    self.plan.inputs[input].column, columns[input].values[row]
                )
            });
            let given = given.collect::<Vec<_>>().join(", ");
            let state = if values[row].is_nan() {
                "undefined"
            } else {
                "infinite"
            };
            let given = if given.is_empty() {
                given
            } else {
                format!(" at {given}")
            };
            self.fail(row, |place| {
                Error::data(format!(
                    "{place}: {name} is {state}{given}; change the formula or the row"
                ))
            });
        }
        values
    }

    /// A product of finite values can overflow.
    fn check_products(&mut self, slots: &[Cells]) {
        let interactions = || self.plan.terms.terms.iter().filter(|term| term.len() > 1);
        if interactions().next().is_none() {
            return;
        }
        let size = |cells: &Cells, row: usize| match code_of(cells.values[row]) {
            Some(code) => cells.labels[code]
                .number()
                .filter(|number| number.is_finite())
                .unwrap_or(1.0)
                .abs(),
            None => cells.values[row].abs(),
        };
        let largest = |cells| {
            (0..self.parsed.rows)
                .map(|row| size(cells, row))
                .fold(1.0, f64::max)
        };
        let bounds: Vec<_> = slots.iter().map(largest).collect();
        for term in interactions().filter(|term| {
            term.iter()
                .map(|&slot| bounds[slot])
                .product::<f64>()
                .is_infinite()
        }) {
            let product = |row| {
                term.iter()
                    .map(|&slot| size(&slots[slot], row))
                    .product::<f64>()
            };
            let products: Vec<_> = (0..self.parsed.rows).map(product).collect();
            if let Some(row) = self.first_used(&products, |product| !product.is_finite()) {
                let name = self.plan.term_name(term);
                self.fail(row, |place| {
                    Error::data(format!("{place}: the product {name} is infinite"))
                });
            }
        }
    }

    fn offset(&mut self) -> Option<Cells> {
        let (name, program) = self.plan.offset.as_ref()?;
        Some(Cells::numbers(self.compute(name, program)))
    }

    fn slopes(&self, slope: &Slope) -> Cells {
        let in_row = |row: usize| {
            let input = |input: usize| self.parsed.columns[input].values[row];
            slope.program.with_slope(&input, &slope.moving).1
        };
        Cells::numbers((0..self.parsed.rows).map(in_row).collect())
    }
}

impl Role {
    /// Computed values, with labels if they are levels.
    pub(super) fn cells(self, values: Vec<f64>) -> Cells {
        match self {
            Self::Truth => {
                let codes = values
                    .into_iter()
                    .map(|truth| coded(usize::from(truth != 0.0)));
                Cells {
                    labels: TRUTHS.map(Label::plain).into(),
                    ..Cells::numbers(codes.collect())
                }
            }
            Self::Factor => as_levels(values, |_| true),
            Self::Share => as_levels(values, |value| !is_fraction(value)),
            Self::Open | Self::Number => Cells::numbers(values),
        }
    }
}

/// With no early exit the loop is vectorised, and most columns have nothing to find.
pub(super) fn has_any(values: &[f64], holds: impl Fn(f64) -> bool) -> bool {
    values
        .iter()
        .fold(0, |found, &value| found | u64::from(holds(value)))
        > 0
}

fn as_levels(mut values: Vec<f64>, is_level: fn(f64) -> bool) -> Cells {
    let (mut labels, mut codes) = (Vec::new(), HashMap::new());
    for value in values.iter_mut().filter(|value| is_level(**value)) {
        let code = codes.entry(value.to_bits()).or_insert_with(|| {
            labels.push(Label::plain(&value.to_string()));
            labels.len() - 1
        });
        *value = coded(*code);
    }
    Cells {
        labels,
        ..Cells::numbers(values)
    }
}
