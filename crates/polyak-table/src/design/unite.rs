//! One design for shards whose levels differ.

use std::collections::{BTreeMap, HashSet};

use super::coding::Factor;
use super::{Design, Findings, Kind, Lookup, Order, interleave};
use crate::cell::Label;
use crate::edition::Edition;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::message::{Setting, message};
use crate::model::Model;
use crate::rows::Purpose;

impl Design {
    /// The design that has every level of `designs`, in the order that one table of all their rows
    /// would give.
    ///
    /// # Errors
    ///
    /// If there are none; if they differ in their models, in a column's type or in a binary
    /// outcome's labels; or if the result is past a [limit](crate::limits).
    pub fn unite(designs: &[&Self]) -> Result<Self> {
        let (first, rest) = designs
            .split_first()
            .ok_or_else(|| ErrorKind::Setting.because("there are no designs to unite"))?;
        rest.iter()
            .try_for_each(|design| first.check_alike(design))?;
        let kinds = (0..first.0.kinds.len()).map(|slot| match slot {
            0 => first.0.kinds[0].clone(),
            _ => union(designs.iter().map(|design| &design.0.kinds[slot])),
        });
        let mut notices = Vec::new();
        for notice in designs.iter().flat_map(|design| design.notices()) {
            notice.clone().add_to(&mut notices);
        }
        let newest = rest.iter().fold(first, |newest, next| {
            std::cmp::max_by_key(next, newest, |design| design.edition())
        });
        let (edition, contrasts) = (newest.edition(), Some(newest.contrasts()));
        let findings = Findings {
            kinds: kinds.collect(),
            bases: first.bases().to_vec(),
            contrasts,
            notices,
        };
        Self::new(first.model(), first.dot(), edition, findings)
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        check_same_model(
            (self.model(), &self.0.plan.dot),
            (other.model(), &other.0.plan.dot),
        )?;
        for (slot, (ours, theirs)) in self.0.kinds.iter().zip(&other.0.kinds).enumerate() {
            let name = quoted(self.0.plan.variables[slot].title());
            if let Some(curve) = &self.0.plan.variables[slot].curve
                && self.0.bases[slot] != other.0.bases[slot]
            {
                return Err(Error::data(format!(
                    "each part fixed {name} from its own rows, so their coefficients mean different things; {}, and fit the parts again",
                    curve.remedy()
                )));
            }
            match (ours.levels(), theirs.levels()) {
                (Some(_), None) | (None, Some(_)) if slot == 0 => {
                    return Err(Error::data(format!(
                        "the outcome {name} is shares in one part and two values in another; write it as cbind(successes, failures)"
                    )));
                }
                (Some(ours), Some(theirs)) if slot == 0 && ours != theirs => {
                    let [ours, theirs] =
                        [ours, theirs].map(|levels| listed(levels.iter().map(String::as_str)));
                    return Err(Error::data(format!(
                        "the outcome {name} has the values {ours} in one part and {theirs} in another"
                    )));
                }
                (Some(_), None) | (None, Some(_)) => {
                    return Err(Error::data(format!(
                        "the column {name} is numbers in one part and labels in another; put it in factor(), or mend it"
                    )));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The matrix A with θ = A·θ_united, so that both give the same predictor on every row whose
    /// levels this design has. It is row-major, `self.dim()` by `united.dim()`.
    ///
    /// # Errors
    ///
    /// If `united` is not a union of this design with others, or if an interaction lacks the
    /// margins that a change of baseline needs.
    pub fn embedding(&self, united: &Self) -> Result<Vec<f64>> {
        // Where each of the united design's levels is among ours.
        let mut ours = Vec::new();
        for (theirs, kind) in self.levels_in(united)?.iter().zip(united.kinds()) {
            let mut levels = vec![None; kind.levels().map_or(0, <[_]>::len)];
            for (level, &position) in theirs.iter().enumerate() {
                levels[position] = Some(level);
            }
            ours.push(levels);
        }

        let mut basis = Basis::default();
        for (column, polynomial) in self.polynomials(self, |_, level| Some(level)).enumerate() {
            basis.insert(column, polynomial);
        }
        let mut matrix = vec![0.0; self.dim() * united.dim()];
        for (column, polynomial) in united
            .polynomials(self, |slot, level| ours[slot][level])
            .enumerate()
        {
            let (rest, weights) = basis.reduce(polynomial);
            if !rest.is_empty() {
                let name = &united.names()[column];
                return Err(Error::data(message!(
                    "a part that lacks some levels cannot express the term {name}; \
                     add the interaction's main effects, or declare the levels by {}",
                    Setting::Levels
                )));
            }
            for (row, weight) in weights {
                matrix[row * united.dim() + column] = weight;
            }
        }
        Ok(matrix)
    }

    /// For each variable, the position of each of its levels among those of `other`.
    pub(super) fn levels_in(&self, other: &Self) -> Result<Vec<Vec<usize>>> {
        self.check_alike(other)?;
        let of_variable = |(kind, lookup): (&Kind, &Lookup)| {
            let mut taken = HashSet::new();
            let position = |(spelt, named): (Label, Label)| {
                let find = |label| lookup.level(label, Purpose::Predict);
                let name = quoted(&named.text);
                match find(&spelt).or_else(|| find(&named)) {
                    Some(position) if taken.insert(position) => Ok(position),
                    Some(_) => Err(Error::data(format!(
                        "one part tells the level {name} from another of the same value, and an \
                         older part does not; fit that one again"
                    ))),
                    None => Err(Error::data(format!(
                        "the united design lacks the level {name}"
                    ))),
                }
            };
            let labels = kind.labels(true).into_iter().zip(kind.labels(false));
            labels.map(position).collect()
        };
        let variables = self.kinds().iter().zip(&other.0.lookups);
        variables.map(of_variable).collect()
    }

    /// Each column as a function on the rows of `shard`, whose levels `level_in_shard` gives.
    fn polynomials(
        &self,
        shard: &Self,
        level_in_shard: impl Fn(usize, usize) -> Option<usize>,
    ) -> impl Iterator<Item = Polynomial> {
        let one = || Polynomial::from([(Monomial::default(), 1.0)]);
        let columns = self
            .0
            .codings
            .iter()
            .flat_map(|coding| (0..coding.columns.len()).map(|index| coding.column(index)));
        let products = columns.map(move |parts| {
            parts.fold(one(), |product, (slot, factor)| {
                let level = match factor {
                    Factor::Number(function) => return times(&product, slot, function).collect(),
                    Factor::Level(level) => level_in_shard(slot, level),
                };
                match level {
                    None => Polynomial::new(),
                    // The baseline's indicator is 1 less the others.
                    Some(0) => {
                        let levels = 1..shard.0.kinds[slot].levels().map_or(0, <[_]>::len);
                        let others = levels.flat_map(|level| times(&product, slot, level));
                        others
                            .map(|(monomial, weight)| (monomial, -weight))
                            .chain(product.clone())
                            .collect()
                    }
                    Some(level) => times(&product, slot, level).collect(),
                }
            })
        });
        self.has_intercept().then(one).into_iter().chain(products)
    }
}

/// Fails unless two models, each with the columns that its `.` stands for, are the same.
pub(crate) fn check_same_model(one: (&Model, &[String]), other: (&Model, &[String])) -> Result<()> {
    let describe = |(model, dot): (&Model, &[String])| {
        let or_none = |name: Option<&str>| name.unwrap_or("none").to_owned();
        let baselines = model
            .baselines()
            .map(|(name, level)| format!("{name}={level}"));
        let declared = model
            .declared_levels()
            .map(|(name, levels)| format!("{name}={}", levels.join(",")));
        [
            ("formula", model.formula().to_string()),
            (
                "kind of outcome",
                format!("{:?}", model.outcome_kind()).to_lowercase(),
            ),
            ("weights", or_none(model.weights_column())),
            ("frequencies", or_none(model.frequency_column())),
            ("clusters", or_none(model.cluster_column())),
            ("second clusters", or_none(model.second_cluster_column())),
            (
                "condition on rows",
                or_none(
                    model
                        .condition()
                        .map(|condition| condition.printed.as_str()),
                ),
            ),
            (
                "baselines",
                format!("[{}]", baselines.collect::<Vec<_>>().join("; ")),
            ),
            ("keeping of slopes", model.has_slopes().to_string()),
            (
                "declared levels",
                format!("[{}]", declared.collect::<Vec<_>>().join("; ")),
            ),
            ("columns that . stands for", dot.join(", ")),
        ]
    };
    match describe(one)
        .into_iter()
        .zip(describe(other))
        .find(|(ours, theirs)| ours != theirs)
    {
        Some(((what, ours), (_, theirs))) => Err(Error::data(format!(
            "the parts differ in their {what}: {ours} and {theirs}"
        ))),
        None => Ok(()),
    }
}

fn union<'a>(kinds: impl Iterator<Item = &'a Kind> + Clone) -> Kind {
    let lists: Vec<Vec<_>> = kinds
        .clone()
        .filter_map(|kind| Some(kind.levels()?.iter().map(String::as_str).collect()))
        .collect();
    if lists.is_empty() {
        Kind::Number
    } else if kinds.clone().any(|kind| {
        matches!(
            kind,
            Kind::Factor {
                order: Order::Given,
                ..
            }
        )
    }) {
        Kind::given(interleave(&lists))
    } else {
        // Spellings count only if every part knows its own.
        let is_spelt = kinds.clone().all(|kind| {
            kind.spellings().is_some()
                || matches!(
                    kind,
                    Kind::Factor {
                        order: Order::Bytes,
                        ..
                    }
                )
        });
        let labels: Vec<_> = kinds.flat_map(|kind| kind.labels(is_spelt)).collect();
        Kind::of_labels(
            labels.iter(),
            if is_spelt {
                Edition::Second
            } else {
                Edition::First
            },
        )
    }
}

/// A product of numeric variables and of indicators of levels other than baselines: its degree,
/// and each slot and level. Distinct monomials are linearly independent.
type Monomial = (usize, Vec<(usize, usize)>);
type Polynomial = BTreeMap<Monomial, f64>;
type Weights = BTreeMap<usize, f64>;

fn times(
    polynomial: &Polynomial,
    slot: usize,
    level: usize,
) -> impl Iterator<Item = (Monomial, f64)> {
    polynomial.iter().map(move |((degree, parts), &weight)| {
        ((degree + 1, [parts, &[(slot, level)][..]].concat()), weight)
    })
}

/// Columns in echelon form by their highest monomial, each as a sum of the original columns.
#[derive(Default)]
struct Basis(BTreeMap<Monomial, (Polynomial, Weights)>);

impl Basis {
    fn insert(&mut self, column: usize, polynomial: Polynomial) {
        let (rest, taken) = self.reduce(polynomial);
        if let Some((lead, _)) = rest.last_key_value() {
            let mut weights = Weights::from([(column, 1.0)]);
            add(&mut weights, -1.0, &taken);
            self.0.insert(lead.clone(), (rest, weights));
        }
    }

    /// What the columns cannot express of `rest`, and the weights that express the remainder.
    fn reduce(&self, mut rest: Polynomial) -> (Polynomial, Weights) {
        let mut taken = Weights::new();
        while let Some((lead, size)) = rest.last_key_value()
            && let Some((polynomial, weights)) = self.0.get(lead)
        {
            let share = size / polynomial[lead];
            add(&mut rest, -share, polynomial);
            add(&mut taken, share, weights);
        }
        (rest, taken)
    }
}

/// The weights are small whole numbers, so anything tiny is a zero.
fn add<K: Ord + Clone>(sum: &mut BTreeMap<K, f64>, scale: f64, addend: &BTreeMap<K, f64>) {
    for (key, value) in addend {
        let total = sum.remove(key).unwrap_or(0.0) + scale * value;
        if total.abs() > 1e-9 {
            sum.insert(key.clone(), total);
        }
    }
}
