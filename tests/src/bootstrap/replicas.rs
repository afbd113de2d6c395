//! The replicas' conditional moments on problem Q, which are known exactly.

use polyak_engine::{Bootstrap, LinearSgd, Rows, Settings, Sgd, WeightLaw};
use polyak_oracle::{Draw, Loss, Noise, TestProblem};
use polyak_rates::{Band, Estimate, Stream};
use polyak_schedule::{Polynomial, Schedule};

use super::prediction::q_weights;
use super::setting::{Steps, quarter_variance};
use crate::{Check, Claim, Context, Outcome, Result};

const STEPS: Steps = Steps::new(0.5, 0.75);

pub(super) fn claims() -> Vec<Claim> {
    vec![Claim::new(
        "bootstrap/replicas",
        "On problem Q the replicas' law given the data has known moments: √n(θ̄ₙᵇ − θ̄ₙ) has mean 0 \
         and variance ΣQₖ²mₖ/n, where mₖ is the mean square of a replica's gradient. This holds for \
         each law of weights, on the generic path and on the fast kernel. γ = 0.75.",
        exact_moments,
    )]
}

/// One data set, and what the bootstrap must make of it.
struct Data {
    samples: Vec<Noise>,
    average: f64,
    /// The conditional standard deviation of θ̄ₙᵇ.
    deviation: f64,
}

impl Data {
    fn draw(n: u64, rng: &mut Stream) -> Result<Self> {
        let problem = TestProblem::q(1);
        let samples = (1..n)
            .map(|_| problem.draw(rng))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let q = q_weights(STEPS, n)?;
        // `spread` is the conditional variance of θₖᵇ − θₖ.
        let (mut iterate, mut sum, mut spread, mut variance) = (0.0, 0.0, 0.0, 0.0);
        for (k, sample) in (1..).zip(&samples) {
            let (step, gradient) = (STEPS.step(k), iterate + sample.additive()[0]);
            let mean_square = spread + gradient * gradient;
            variance += q[k as usize].powi(2) * mean_square;
            spread = (1.0 - step).powi(2) * spread + step * step * mean_square;
            iterate -= step * gradient;
            sum += iterate;
        }
        Ok(Self {
            samples,
            average: sum / n as f64,
            deviation: variance.sqrt() / n as f64,
        })
    }

    fn generic(&self, settings: Settings<Polynomial>) -> Result<Bootstrap> {
        let mut sgd = Sgd::new(TestProblem::q(1), settings)?;
        self.samples
            .iter()
            .try_for_each(|sample| sgd.push(sample))?;
        Ok(sgd.bootstrap())
    }

    /// Least squares on x = 1 and y = −η has Q's gradient.
    fn kernel(&self, settings: Settings<Polynomial>) -> Result<Bootstrap> {
        let y: Vec<_> = self
            .samples
            .iter()
            .map(|sample| -sample.additive()[0])
            .collect();
        let mut sgd = LinearSgd::new(Loss::Squared, 1, settings)?;
        sgd.push(Rows::new(&vec![1.0; y.len()], &y))?;
        Ok(sgd.bootstrap()?)
    }

    /// A moment of the replicas about `centre`, in units of the exact deviation.
    fn moment(&self, bootstrap: &Bootstrap, centre: f64, power: i32) -> Estimate {
        let term = |replica: &f64| ((replica - centre) / self.deviation).powi(power);
        Estimate::mean(&bootstrap.replicas().iter().map(term).collect::<Vec<_>>())
    }
}

fn exact_moments(cx: &Context) -> Result<Outcome> {
    let data = Data::draw(cx.pick(128, 256, 4096), &mut Stream::new(cx.seed(), 0))?;
    let schedule = STEPS.polynomial()?;
    let settings = |label: &str, law: WeightLaw| {
        let replicas = cx.pick(20_000, 40_000, 160_000);
        Settings::new(schedule)
            .replicas(replicas)
            .seed(cx.seed_for(label))
            .weights(law)
    };
    let runs = [
        (
            "default weights",
            data.generic(settings("default", WeightLaw::default()))?,
        ),
        (
            "fast kernel",
            data.kernel(settings("kernel", WeightLaw::default()))?,
        ),
        (
            "Beta weights",
            data.generic(settings("beta", WeightLaw::shifted_beta(0.5, 2.0)?))?,
        ),
    ];
    let narrow = data.generic(settings("narrow", quarter_variance()?))?;
    let mut outcome = Outcome::new();
    for (index, (name, bootstrap)) in runs.iter().enumerate() {
        let mut variance = Check::new(
            format!("variance over the exact one, {name}"),
            data.moment(bootstrap, data.average, 2),
            Band::equal(1.0).resolution(0.08),
        );
        if index == 0 {
            variance = variance.control(
                "weights of variance ¼",
                data.moment(&narrow, data.average, 2),
            );
        }
        let mean = data.moment(bootstrap, data.average, 1);
        let centred = Band::equal(0.0).resolution(0.05);
        outcome = outcome.check(variance).check(Check::new(
            format!("mean in standard deviations, {name}"),
            mean,
            centred,
        ));
    }
    let agrees = |(_, run): &(_, Bootstrap)| (run.estimate()[0] - data.average).abs() < 1e-12;
    Ok(outcome.check(Check::holds(
        "each estimate is the average (3)",
        runs.iter().all(agrees),
    )))
}
