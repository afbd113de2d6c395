//! A seeded table, which `expected.py` draws in the same way.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use polyak_regress::table::Column;
use polyak_regress::{Error, Family, Fit, Options, OptionsBuilder, Source, Term, WarningCode, fit};

/// SplitMix64.
pub(crate) struct Draws(pub(crate) u64);

impl Draws {
    pub(crate) fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ (bits >> 31)) >> 12) as f64 + 0.5) / 2f64.powi(52)
    }

    pub(crate) fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (TAU * self.uniform()).cos()
    }

    fn poisson(&mut self, mean: f64) -> f64 {
        let (mut left, mut mass, mut count) = (self.uniform(), (-mean).exp(), 0.0);
        while left > mass {
            left -= mass;
            count += 1.0;
            mass *= mean / count;
        }
        count
    }
}

/// Numeric columns by name.
#[derive(Clone, Default)]
pub(crate) struct Table(BTreeMap<&'static str, Vec<f64>>);

impl Table {
    /// `x` is normal, `t` lognormal, `g` is 0, 1 or 2, `w` a weight, `o` an offset, and `site` one
    /// of 300 clusters. The outcomes are `y` (unequal variances), `shared` (with a site effect),
    /// `wild` (Cauchy noise), `b` (binary) and `k` (a count under the offset).
    pub(crate) fn sample(rows: usize) -> Self {
        let mut draws = Draws(2024);
        let effects: Vec<f64> = (0..300).map(|_| draws.normal()).collect();
        let mut table = Self::default();
        for _ in 0..rows {
            let (x, t) = (draws.normal(), (0.6 * draws.normal()).exp());
            let (g, site) = (
                (3.0 * draws.uniform()).floor(),
                (300.0 * draws.uniform()).floor(),
            );
            let (w, o) = (draws.normal().exp(), 0.7 * draws.normal());
            let z = 0.5 * x - 0.3 * t + 0.2 * g;
            let y = z + (0.5 + 0.5 * x.abs()) * draws.normal();
            let wild = z + draws.normal() / draws.normal();
            let b = f64::from(draws.uniform() < 1.0 / (1.0 + (-z).exp()));
            let k = draws.poisson((z + o).exp());
            let shared = y + effects[site as usize];
            let names = [
                "x", "t", "g", "site", "w", "o", "y", "wild", "b", "k", "shared",
            ];
            for (name, value) in names
                .into_iter()
                .zip([x, t, g, site, w, o, y, wild, b, k, shared])
            {
                table.0.entry(name).or_default().push(value);
            }
        }
        table
    }

    /// With `day`, one of 40 clusters that cross the sites, and more outcomes: `amount` (positive),
    /// `cost` (often zero), `bursts` (an overdispersed count) and `crossed` (with an effect of the day).
    pub(crate) fn extended(rows: usize) -> Self {
        let table = Self::sample(rows);
        let [x, t, y, b, k, shared] =
            ["x", "t", "y", "b", "k", "shared"].map(|it| table.column(it));
        let day = |row: usize| (row % 40) as f64;
        table
            .with("day", day)
            .with("amount", |i| (y[i] / 2.0).exp())
            .with("cost", |i| k[i] * t[i])
            .with("bursts", |i| k[i] * (1.0 + 2.0 * b[i]))
            .with("crossed", |i| shared[i] + day(i).sin() * (1.0 + x[i]))
    }

    pub(crate) fn of(columns: &[(&'static str, &[f64])]) -> Self {
        Self(
            columns
                .iter()
                .map(|&(name, values)| (name, values.to_vec()))
                .collect(),
        )
    }

    pub(crate) fn rows(&self) -> usize {
        self.0.values().next().map_or(0, Vec::len)
    }

    pub(crate) fn column(&self, name: &str) -> &[f64] {
        &self.0[name]
    }

    /// A copy with one column added or replaced, row by row.
    pub(crate) fn with(&self, name: &'static str, value: impl FnMut(usize) -> f64) -> Self {
        let mut table = self.clone();
        table.0.insert(name, (0..self.rows()).map(value).collect());
        table
    }

    pub(crate) fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let pick = |values: &[f64]| rows.clone().map(|row| values[row]).collect();
        Self(
            self.0
                .iter()
                .map(|(&name, values)| (name, pick(values)))
                .collect(),
        )
    }

    pub(crate) fn sorted_by(&self, name: &str) -> Self {
        let mut order: Vec<usize> = (0..self.rows()).collect();
        order.sort_by(|&a, &b| self.0[name][a].total_cmp(&self.0[name][b]));
        self.select(order.into_iter())
    }

    pub(crate) fn source(&self) -> Source {
        Source::columns(
            self.0
                .iter()
                .map(|(&name, values)| (name, Column::from(values.clone()))),
        )
    }

    pub(crate) fn try_fit(&self, options: OptionsBuilder) -> Result<Fit, Error> {
        fit(self.source(), &options.build()?)
    }

    #[track_caller]
    pub(crate) fn fit(&self, options: OptionsBuilder) -> Fit {
        self.try_fit(options).unwrap()
    }
}

pub(crate) fn model(family: Family, formula: &str) -> OptionsBuilder {
    Options::builder(formula).family(family)
}

pub(crate) fn linear(formula: &str) -> OptionsBuilder {
    model(Family::Linear, formula)
}

#[track_caller]
pub(crate) fn term(fit: &Fit, name: &str) -> Term {
    fit.terms()
        .into_iter()
        .find(|term| term.name == name)
        .expect(name)
}

pub(crate) fn codes(fit: &Fit) -> Vec<WarningCode> {
    fit.warnings().iter().map(|it| it.code).collect()
}

/// The fit after a trip through its saved state.
pub(crate) fn reopened(fit: &Fit) -> Fit {
    Fit::from_bytes(&fit.to_bytes().unwrap()).unwrap()
}

/// Checks that the message holds every word.
#[track_caller]
pub(crate) fn assert_names(error: &Error, words: &[&str]) {
    let message = error.to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{message:?} lacks one of {words:?}"
    );
}
