//! Which of the paper's assumptions an instance meets.

use std::fmt;

use polyak_schedule::Polynomial;

use crate::instance::Given;
use crate::{Bounds, Instance, LogValue, Reading};

/// One of the paper's assumptions.
///
/// Theorems 1 and 3 need A1 to A6, and A8 too: A5 does not imply it. Theorems 2 and 4 need A1, A3,
/// A7 and A8.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Assumption {
    /// f is smooth and strongly convex.
    A1,
    /// The noise is bounded and not degenerate, and Lipschitz in θ.
    A2,
    /// The Hessian is Lipschitz at θ*.
    A3,
    /// The bootstrap weights are bounded, and bounded away from zero.
    A4,
    /// The steps are small enough for the replicas.
    A5,
    /// There are enough samples.
    A6,
    /// A2 with a fourth moment in place of the bounds on the noise: A7(4).
    A7,
    /// The steps are small enough for SGD.
    A8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Relation {
    Above,
    AtLeast,
    AtMost,
    Below,
}

/// One inequality of an assumption, solved for the quantity that a user can change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Condition {
    assumption: Assumption,
    quantity: &'static str,
    value: f64,
    relation: Relation,
    limit: LogValue,
    holds: bool,
    unknown: bool,
}

impl Condition {
    /// The assumption that it belongs to.
    pub fn assumption(&self) -> Assumption {
        self.assumption
    }

    /// The quantity's name, such as `c0`, `k0` or `n`.
    pub fn quantity(&self) -> &'static str {
        self.quantity
    }

    /// The quantity's value.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The value at which the condition begins to hold, all else being as it is.
    pub fn limit(&self) -> LogValue {
        self.limit
    }

    /// Whether the inequality is known to hold.
    pub fn holds(&self) -> bool {
        self.holds
    }

    /// Whether it neither holds nor fails, for want of a constant that was never given.
    pub fn is_unknown(&self) -> bool {
        self.unknown
    }

    /// Unknown, unless it holds anyway or what it needs was `given`.
    fn needing(self, given: bool) -> Self {
        let unknown = !self.holds && !given;
        Self { unknown, ..self }
    }

    /// The factor by which it holds: below 1, it fails. `None` if the limit is zero or infinite.
    pub fn margin(&self) -> Option<LogValue> {
        let ratio = LogValue::new(self.value) / self.limit;
        self.limit.ln().is_finite().then(|| match self.relation {
            Relation::Above | Relation::AtLeast => ratio,
            Relation::AtMost | Relation::Below => ratio.powf(-1.0),
        })
    }
}

/// A report on A1 to A8. It prints as one line for each [`Condition`].
/// Made by [`Instance::assumptions`].
///
/// It takes the problem's constants on trust. An infinite one is a failure if it comes from a
/// `KnownProblem`, and is otherwise unknown, as are the noise and the weights until they are given.
#[derive(Debug, Clone, PartialEq)]
pub struct Assumptions {
    instance: Instance,
    conditions: Vec<Condition>,
}

impl Assumptions {
    /// Whether all conditions of `assumption` are known to hold.
    pub fn holds(&self, assumption: Assumption) -> bool {
        (self.conditions.iter()).all(|each| each.holds || each.assumption != assumption)
    }

    /// Every inequality, in the order of the assumptions.
    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// The limit that `assumption` sets on `quantity`: on `c0` or `k0` for A5 and A8, on `n` for A6.
    pub fn limit(&self, assumption: Assumption, quantity: &str) -> Option<LogValue> {
        let wanted = |each: &&Condition| (each.assumption, each.quantity) == (assumption, quantity);
        self.conditions.iter().find(wanted).map(Condition::limit)
    }

    /// The nearest schedule that meets both A5 and A8: c₀ lowered as far as they need, then k₀
    /// raised as far as that c₀ needs. `None` if γ or the constants leave no such schedule.
    pub fn admissible_schedule(&self) -> Option<Polynomial> {
        let Instance { schedule, .. } = self.instance;
        let c0 = (self.instance.largest_c0().into_iter()).fold(schedule.c0(), f64::min);
        let k0 = self.instance.smallest_k0(c0).value().max(schedule.k0());
        let schedule = Polynomial::new(c0, k0.max(1.0), schedule.gamma()).ok()?;
        (schedule.gamma() > 0.5 && schedule.gamma() < 1.0).then_some(schedule)
    }
}

impl Instance {
    /// Checks A1 to A8 for an average of `n` iterates. They are reported and never enforced, since
    /// they exclude most runs that work.
    pub fn assumptions(&self, n: f64) -> Assumptions {
        use Assumption::{A1, A2, A3, A4, A5, A6, A7, A8};
        use Relation::{Above, AtLeast, AtMost, Below};

        let plain = |assumption, quantity, value: f64, relation, limit: f64| Condition {
            assumption,
            quantity,
            value,
            relation,
            limit: limit.into(),
            unknown: false,
            holds: match relation {
                Above => value > limit,
                AtLeast => value >= limit,
                AtMost => value <= limit,
                Below => value < limit,
            },
        };
        let positive = |assumption, quantity, value| plain(assumption, quantity, value, Above, 0.0);
        let finite = |of, quantity, value| plain(of, quantity, value, Below, f64::INFINITY);
        let at_least = |assumption, quantity, value: f64, limit: LogValue| Condition {
            limit,
            holds: value >= limit.value() && limit != LogValue::INFINITY,
            ..plain(assumption, quantity, value, AtLeast, 0.0)
        };

        let (problem, [c0, k0, gamma]) = (self.problem, self.schedule.into());
        let [c0_for_replicas, c0_for_sgd] = self.largest_c0();
        let smallest_n = Bounds::new(self, Reading::Corrected)
            .map_or(LogValue::INFINITY, |bounds| bounds.smallest_n());
        let Given {
            constants,
            noise,
            weights,
        } = self.given;
        let known = |value: f64| constants || value.is_finite();
        let constant = |of, quantity, value| finite(of, quantity, value).needing(known(value));
        let for_steps = weights && known(problem.l1) && known(problem.l2);
        let for_n =
            for_steps && noise && known(problem.c1_xi) && known(problem.c2_xi) && known(problem.l3);
        let conditions = vec![
            positive(A1, "mu", problem.mu),
            constant(A1, "l1", problem.l1),
            positive(A2, "λ_min(Σ_ξ)", self.noise_min).needing(noise),
            constant(A2, "l2", problem.l2),
            constant(A2, "c1_xi", problem.c1_xi),
            constant(A2, "c2_xi", problem.c2_xi),
            constant(A3, "l3", problem.l3),
            positive(A3, "beta", problem.beta),
            positive(A4, "W_min", self.weight_min).needing(weights),
            finite(A4, "W_max", self.weight_max).needing(weights),
            plain(A5, "gamma", gamma, Above, 0.5),
            plain(A5, "gamma", gamma, Below, 1.0),
            plain(A5, "c0", c0, AtMost, c0_for_replicas).needing(for_steps),
            at_least(A5, "k0", k0, self.smallest_k0(c0)).needing(weights),
            at_least(A6, "n", n, smallest_n).needing(for_n || smallest_n != LogValue::INFINITY),
            positive(A7, "λ_min(Σ_ξ)", self.noise_min).needing(noise),
            constant(A7, "l2", problem.l2),
            constant(A7, "sigma4", problem.sigma4),
            plain(A8, "gamma", gamma, Above, 0.5),
            plain(A8, "gamma", gamma, Below, 1.0),
            plain(A8, "c0", c0, AtMost, c0_for_sgd).needing(known(problem.l1)),
            plain(A8, "k0", k0, AtLeast, 1.0),
        ];
        Assumptions {
            instance: *self,
            conditions,
        }
    }

    /// Under A5, and under A8.
    fn largest_c0(&self) -> [f64; 2] {
        let (l1, l2) = (self.problem.l1, self.problem.l2);
        let replicas = 3.0 * self.weight_max.powi(2) * (l1 * l1 + l2 * l2);
        [replicas.recip().max(0.0), 0.5 / l1]
    }

    /// Under A5.
    fn smallest_k0(&self, c0: f64) -> LogValue {
        let (gamma, pull) = (
            self.schedule.gamma(),
            LogValue::new(self.problem.mu) * self.weight_min,
        );
        let mixing = (LogValue::new(2.0 * gamma) / pull / c0).powf((1.0 - gamma).recip());
        mixing.max(pull.powf(-gamma.recip()))
    }
}

/// Four significant digits, and an exponent only where it helps.
fn short(number: LogValue) -> String {
    if !(-4.0..6.0).contains(&number.log10()) {
        return number.to_string();
    }
    let scale = 10_f64.powf((3.0 - number.log10().floor()).max(0.0));
    ((number.value() * scale).round() / scale).to_string()
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            assumption,
            quantity,
            ..
        } = self;
        if self.unknown {
            let reason = match *quantity {
                "c0" | "k0" | "n" => "has a limit that needs constants which were not given",
                _ => "was not given",
            };
            return write!(f, "{assumption:?} unknown  {quantity} {reason}");
        }
        let verdict = if self.holds { "holds" } else { "FAILS" };
        let sign = if self.value < 0.0 { "-" } else { "" };
        let value = short(self.value.abs().into());
        write!(f, "{assumption:?} {verdict}  {quantity} = {sign}{value}, ")?;
        let limit = short(self.limit);
        match (self.relation, self.limit == LogValue::INFINITY) {
            (Relation::AtLeast, true) => f.write_str("and none will do until the others hold"),
            (Relation::Below, true) => f.write_str("must be finite"),
            (Relation::Above, _) => write!(f, "must be above {limit}"),
            (Relation::AtLeast, _) => write!(f, "must be at least {limit}"),
            (Relation::AtMost, _) => write!(f, "must be at most {limit}"),
            (Relation::Below, _) => write!(f, "must be below {limit}"),
        }?;
        (self.margin()).map_or(Ok(()), |margin| write!(f, " (margin {})", short(margin)))
    }
}

impl fmt::Display for Assumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.conditions.iter()).try_for_each(|condition| writeln!(f, "{condition}"))
    }
}
