//! The entries of a row that may not be zero. A term has one, or one for each function of its bases.

use std::ops::Range;

use super::coding::Coding;

/// A product of numbers, which goes into the column that the row's levels choose.
#[derive(Clone, Debug)]
pub(super) struct Product {
    pub(super) term: usize,
    /// The column if every factor is at its first level that has one.
    pub(super) column: usize,
    /// Slots of a widened row.
    pub(super) numbers: Vec<usize>,
    factors: Vec<Indicators>,
}

#[derive(Clone, Debug)]
struct Indicators {
    slot: usize,
    /// The levels that have columns, and how far apart those are.
    levels: Range<usize>,
    stride: usize,
}

impl Product {
    /// The column, unless a factor is at a level that has none.
    #[inline]
    pub(super) fn column_at(&self, value: impl Fn(usize) -> f64) -> Option<usize> {
        self.factors.iter().try_fold(
            self.column,
            |column,
             Indicators {
                 slot,
                 levels,
                 stride,
             }| {
                let level = value(*slot) as usize;
                levels
                    .contains(&level)
                    .then(|| column + stride * (level - levels.start))
            },
        )
    }

    #[inline]
    pub(super) fn entry(&self, value: impl Fn(usize) -> f64) -> (usize, f64) {
        match self.column_at(&value) {
            Some(column) => (
                column,
                self.numbers.iter().map(|&slot| value(slot)).product(),
            ),
            None => (self.column, 0.0),
        }
    }
}

/// The products of all the terms, in the order of their columns.
pub(super) fn products(codings: &[Coding]) -> Vec<Product> {
    let mut all = Vec::new();
    for (term, coding) in codings.iter().enumerate() {
        let mut products = vec![Product {
            term,
            column: coding.columns.start,
            numbers: Vec::new(),
            factors: Vec::new(),
        }];
        let mut stride = 1;
        for part in &coding.parts {
            if let Some(levels) = &part.levels {
                let factor = Indicators {
                    slot: part.slot,
                    levels: levels.clone(),
                    stride,
                };
                products
                    .iter_mut()
                    .for_each(|product| product.factors.push(factor.clone()));
            } else {
                let slots = part.basis.clone().unwrap_or(part.slot..part.slot + 1);
                let times = |(function, slot)| {
                    products.iter().cloned().map(move |mut product: Product| {
                        product.column += stride * function;
                        product.numbers.push(slot);
                        product
                    })
                };
                products = slots.enumerate().flat_map(times).collect();
            }
            stride *= part.size();
        }
        all.extend(products);
    }
    all
}

/// Neighbouring slots that go into neighbouring columns as they are.
pub(super) struct Run {
    pub(super) slots: Range<usize>,
    pub(super) column: usize,
}

/// The runs of products that are one number each, and the other products.
pub(super) fn runs(products: &[Product]) -> (Vec<Run>, Vec<Product>) {
    let (mut runs, mut others) = (Vec::<Run>::new(), Vec::new());
    for product in products {
        let (&[slot], [], column) = (&product.numbers[..], &product.factors[..], product.column)
        else {
            others.push(product.clone());
            continue;
        };
        match runs.last_mut() {
            Some(run) if run.slots.end == slot && run.column + run.slots.len() == column => {
                run.slots.end += 1
            }
            _ => runs.push(Run {
                slots: slot..slot + 1,
                column,
            }),
        }
    }
    (runs, others)
}
