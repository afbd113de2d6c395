//! The regression's 95% intervals, on simulated data with known coefficients.
//!
//! The self-tuning fit goes beyond the paper's theorems, so these measurements are its evidence.

mod analysis;
mod contrast;
mod experiment;
mod intervals;
mod judge;
mod laws;
mod levels;
mod measures;
mod sample;
mod sandwich;
mod series;
mod small_samples;

use polyak_regress::{Family, Options};

use self::experiment::{Experiment, Route};
use self::judge::{Demands, Slack, Study};
use self::sample::{FORMULA, Row, TRUTH};
use self::sandwich::Score;
use crate::Claim;

/// Ten times the pilot, so that SGD does most of the work.
const ROWS: usize = 20_000;

const USUAL: Demands = Demands {
    slack: Slack::None,
    gap: Some(0.25),
    runs: [64, 96, 1000],
};

pub(crate) fn claims() -> Vec<Claim> {
    let studies = [
        families(),
        further_families(),
        hard_data(),
        clusters(),
        lasting_fits(),
        partitions(),
    ]
    .concat();
    let lists = [
        vec![judge::pooled(&studies)],
        studies.into_iter().map(Study::claim).collect(),
        intervals::claims(),
        small_samples::claims(),
        series::claims(),
        levels::claims(),
        analysis::claims(),
    ];
    lists.into_iter().flatten().collect()
}

fn experiment(
    family: Family,
    draw: fn(&mut polyak_rates::Stream, usize) -> Vec<Row>,
    score: fn(&Row) -> Score,
) -> Experiment {
    Experiment {
        model: Options::builder(FORMULA).family(family),
        clustered: false,
        route: Route::Spooled,
        rows: ROWS,
        draw,
        score: Some(score),
        expressions: &[],
        truth: TRUTH.to_vec(),
    }
}

fn families() -> Vec<Study> {
    let quantile = Demands {
        slack: Slack::Density,
        gap: Some(0.5),
        ..USUAL
    };
    let upper_decile = Experiment {
        model: Options::builder(FORMULA)
            .family(Family::Quantile)
            .tau(laws::UPPER_DECILE),
        ..experiment(Family::Quantile, laws::skewed, sandwich::upper_decile)
    };
    let exposed = Experiment {
        model: Options::builder(format!("{FORMULA} + offset(o)"))
            .family(Family::Poisson)
            .weights("w"),
        ..experiment(Family::Poisson, laws::exposed, sandwich::poisson)
    };
    vec![
        Study::new(
            "linear",
            "least squares with normal noise",
            experiment(Family::Linear, laws::linear, sandwich::squares),
            USUAL,
        ),
        Study::new(
            "logistic",
            "logistic regression",
            experiment(Family::Logistic, laws::logistic, sandwich::logistic),
            USUAL,
        ),
        Study::new(
            "poisson/overdispersed",
            "Poisson regression of overdispersed counts",
            experiment(Family::Poisson, laws::overdispersed, sandwich::poisson),
            USUAL,
        )
        .slow(),
        Study::new(
            "poisson/weights-and-offset",
            "Poisson regression with unequal weights and exposures",
            exposed,
            USUAL,
        )
        .slow(),
        Study::new(
            "quantile/median",
            "the median, with t(3) noise",
            experiment(Family::Quantile, laws::heavy_noise, sandwich::median),
            quantile,
        )
        .slow(),
        Study::new(
            "quantile/upper-decile",
            "the 0.9 quantile, with exponential noise",
            upper_decile,
            quantile,
        )
        .slow(),
        Study::new(
            "huber",
            "Huber's loss, with t(3) noise",
            experiment(Family::Huber, laws::heavy_noise, sandwich::huber),
            USUAL,
        )
        .slow(),
    ]
}

fn further_families() -> Vec<Study> {
    let study = |name, setting, experiment| Study::new(name, setting, experiment, USUAL).slow();
    vec![
        study(
            "gamma",
            "gamma regression of lognormal amounts",
            experiment(Family::Gamma, laws::amounts, sandwich::gamma),
        ),
        study(
            "tweedie",
            "Tweedie regression of Poisson sums of exponential amounts, many of them zero",
            experiment(Family::Tweedie, laws::summed_amounts, sandwich::tweedie),
        ),
        study(
            "negbin",
            "negative binomial regression of geometric counts",
            experiment(
                Family::NegativeBinomial,
                laws::overdispersed,
                sandwich::geometric,
            ),
        ),
        study(
            "probit",
            "probit regression",
            experiment(Family::Probit, laws::probit, sandwich::probit),
        ),
    ]
}

fn hard_data() -> Vec<Study> {
    let rare = Experiment {
        truth: laws::RARE_TRUTH.to_vec(),
        ..experiment(Family::Logistic, laws::rare_events, sandwich::rare_events)
    };
    let ill_conditioned = Experiment {
        truth: laws::ill_conditioned_truth(),
        ..experiment(
            Family::Linear,
            laws::ill_conditioned,
            sandwich::ill_conditioned,
        )
    };
    vec![
        Study::new(
            "heteroskedastic",
            "least squares when the noise grows with two of the columns",
            experiment(Family::Linear, laws::heteroskedastic, sandwich::squares),
            USUAL,
        )
        .slow(),
        Study::new(
            "heavy-tails",
            "least squares with t(3) noise and two lognormal columns",
            experiment(Family::Linear, laws::heavy_tails, sandwich::squares),
            USUAL,
        )
        .slow(),
        Study::new(
            "rare-events",
            "logistic regression when 1 row in 100 is an event",
            rare,
            Demands {
                gap: Some(0.5),
                // With 200 events a table, the true standard errors are themselves noisy.
                runs: [192, 192, 1000],
                ..USUAL
            },
        )
        .slow(),
        Study::new(
            "ill-conditioned",
            "columns with correlation 0.99 and scales from 10⁻⁶ to 10⁶, one of them far from zero",
            ill_conditioned,
            USUAL,
        )
        .slow(),
    ]
}

fn clusters() -> Vec<Study> {
    let many = Experiment {
        clustered: true,
        ..experiment(Family::Linear, laws::many_clusters, sandwich::squares)
    };
    let few = Experiment {
        clustered: true,
        rows: 1200,
        score: None,
        ..experiment(Family::Linear, laws::few_clusters, sandwich::squares)
    };
    let conservative = Demands {
        slack: Slack::FewClusters,
        gap: None,
        runs: [200, 400, 4000],
    };
    vec![
        Study::new(
            "clusters/many",
            "1000 clusters that share half the variance of the noise and the columns",
            many,
            USUAL,
        )
        .slow(),
        Study::new(
            "clusters/few",
            "12 such clusters, where they may be wider than needed",
            few,
            conservative,
        ),
    ]
}

fn lasting_fits() -> Vec<Study> {
    let streamed = Experiment {
        route: Route::Streamed,
        rows: 40_000,
        ..experiment(Family::Logistic, laws::logistic, sandwich::logistic)
    };
    let merged = Experiment {
        route: Route::Merged,
        ..experiment(Family::Logistic, laws::logistic, sandwich::logistic)
    };
    let unequal = Experiment {
        model: Options::builder("y ~ x1 + x2 + x3 + factor(x4)"),
        route: Route::Merged,
        clustered: true,
        ..experiment(Family::Linear, laws::unequal_shards, sandwich::levels)
    };
    let ratios = Experiment {
        rows: 2000,
        score: None,
        expressions: &["x2 / x1", "x4 / x3", "(Intercept) / x5"],
        truth: vec![
            TRUTH[2] / TRUTH[1],
            TRUTH[4] / TRUTH[3],
            TRUTH[0] / TRUTH[5],
        ],
        ..experiment(Family::Linear, laws::linear, sandwich::squares)
    };
    vec![
        Study::new(
            "streamed",
            "a logistic regression streamed in one pass",
            streamed,
            USUAL,
        )
        .slow(),
        Study::new(
            "merged/logistic",
            "a logistic regression merged from four shards",
            merged,
            Demands {
                gap: Some(0.5),
                ..USUAL
            },
        )
        .slow(),
        Study::new(
            "merged/levels-and-clusters",
            "least squares merged from four shards that share clusters and lack some levels",
            unequal,
            Demands { gap: None, ..USUAL },
        ),
        Study::new(
            "ratio",
            "ratios of two coefficients",
            ratios,
            Demands {
                gap: None,
                runs: [200, 400, 4000],
                ..USUAL
            },
        ),
    ]
}

fn partitions() -> Vec<Study> {
    let sorted = Experiment {
        route: Route::Partitioned,
        ..experiment(Family::Logistic, laws::logistic, sandwich::logistic)
    };
    let spanning = Experiment {
        route: Route::Partitioned,
        clustered: true,
        ..experiment(Family::Linear, laws::many_clusters, sandwich::squares)
    };
    let exact = Demands { gap: None, ..USUAL };
    vec![
        Study::new(
            "partitioned/sorted",
            "a logistic regression in four partitions, sorted so that three hold only one outcome",
            sorted,
            exact,
        )
        .slow(),
        Study::new(
            "partitioned/clusters",
            "least squares in four sorted partitions, across which 1000 clusters are spread",
            spanning,
            exact,
        )
        .slow(),
    ]
}
