//! The regression's 95% intervals, on simulated data with known coefficients.
//!
//! The self-tuning fit goes beyond the paper's theorems, so these measurements are its evidence.

mod experiment;
mod judge;
mod laws;
mod sample;
mod small_samples;

use polyak_regress::{Family, Options};

use self::experiment::{Experiment, Route};
use self::judge::{Demands, Slack, judge};
use self::sample::{FORMULA, Row, TRUTH};
use crate::Claim;

/// Ten times the pilot, so that SGD does most of the work.
const ROWS: usize = 20_000;

const USUAL: Demands = Demands {
    slack: Slack::None,
    gap: Some(0.25),
    runs: [64, 96, 1000],
};

pub(crate) fn claims() -> Vec<Claim> {
    let lists = [
        families(),
        hard_data(),
        clusters(),
        lasting_fits(),
        small_samples::claims(),
    ];
    lists.into_iter().flatten().collect()
}

fn experiment(
    family: Family,
    draw: fn(&mut polyak_rates::Stream, usize) -> Vec<Row>,
) -> Experiment {
    Experiment {
        model: Options::builder(FORMULA).family(family),
        clustered: false,
        route: Route::Spooled,
        rows: ROWS,
        draw,
        expressions: &[],
        truth: TRUTH.to_vec(),
    }
}

fn claim(name: &str, setting: &str, experiment: Experiment, demands: Demands) -> Claim {
    let statement =
        format!("95% intervals cover the truth, and have the right width, for {setting}.");
    Claim::new(format!("regress/{name}"), statement, move |cx| {
        judge(cx, &experiment, demands)
    })
}

fn families() -> Vec<Claim> {
    let quantile = Demands {
        slack: Slack::Density,
        gap: Some(0.5),
        ..USUAL
    };
    let upper_decile = Experiment {
        model: Options::builder(FORMULA)
            .family(Family::Quantile)
            .tau(laws::UPPER_DECILE),
        ..experiment(Family::Quantile, laws::skewed)
    };
    let exposed = Experiment {
        model: Options::builder(format!("{FORMULA} + offset(o)"))
            .family(Family::Poisson)
            .weights("w"),
        ..experiment(Family::Poisson, laws::exposed)
    };
    vec![
        claim(
            "linear",
            "least squares with normal noise",
            experiment(Family::Linear, laws::linear),
            USUAL,
        ),
        claim(
            "logistic",
            "logistic regression",
            experiment(Family::Logistic, laws::logistic),
            USUAL,
        ),
        claim(
            "poisson/overdispersed",
            "Poisson regression of overdispersed counts",
            experiment(Family::Poisson, laws::overdispersed),
            USUAL,
        )
        .slow(),
        claim(
            "poisson/weights-and-offset",
            "Poisson regression with unequal weights and exposures",
            exposed,
            USUAL,
        )
        .slow(),
        claim(
            "quantile/median",
            "the median, with t(3) noise",
            experiment(Family::Quantile, laws::heavy_noise),
            quantile,
        )
        .slow(),
        claim(
            "quantile/upper-decile",
            "the 0.9 quantile, with exponential noise",
            upper_decile,
            quantile,
        )
        .slow(),
        claim(
            "huber",
            "Huber's loss, with t(3) noise",
            experiment(Family::Huber, laws::heavy_noise),
            USUAL,
        )
        .slow(),
    ]
}

fn hard_data() -> Vec<Claim> {
    let rare = Experiment {
        truth: laws::RARE_TRUTH.to_vec(),
        ..experiment(Family::Logistic, laws::rare_events)
    };
    let ill_conditioned = Experiment {
        truth: laws::ill_conditioned_truth(),
        ..experiment(Family::Linear, laws::ill_conditioned)
    };
    vec![
        claim(
            "heteroskedastic",
            "least squares when the noise grows with two of the columns",
            experiment(Family::Linear, laws::heteroskedastic),
            USUAL,
        )
        .slow(),
        claim(
            "heavy-tails",
            "least squares with t(3) noise and two lognormal columns",
            experiment(Family::Linear, laws::heavy_tails),
            USUAL,
        )
        .slow(),
        claim(
            "rare-events",
            "logistic regression when 1 row in 100 is an event",
            rare,
            Demands {
                gap: Some(0.5),
                ..USUAL
            },
        )
        .slow(),
        claim(
            "ill-conditioned",
            "columns with correlation 0.99 and scales from 10⁻⁶ to 10⁶, one of them far from zero",
            ill_conditioned,
            USUAL,
        )
        .slow(),
    ]
}

fn clusters() -> Vec<Claim> {
    let many = Experiment {
        clustered: true,
        ..experiment(Family::Linear, laws::many_clusters)
    };
    let few = Experiment {
        clustered: true,
        rows: 1200,
        ..experiment(Family::Linear, laws::few_clusters)
    };
    let conservative = Demands {
        slack: Slack::FewClusters,
        gap: None,
        runs: [200, 400, 4000],
    };
    vec![
        claim(
            "clusters/many",
            "1000 clusters that share half the variance of the noise and the columns",
            many,
            USUAL,
        )
        .slow(),
        claim(
            "clusters/few",
            "12 such clusters, where they may be wider than needed",
            few,
            conservative,
        ),
    ]
}

fn lasting_fits() -> Vec<Claim> {
    let streamed = Experiment {
        route: Route::Streamed,
        rows: 40_000,
        ..experiment(Family::Logistic, laws::logistic)
    };
    let merged = Experiment {
        route: Route::Merged,
        ..experiment(Family::Logistic, laws::logistic)
    };
    let unequal = Experiment {
        model: Options::builder("y ~ x1 + x2 + x3 + factor(x4)"),
        route: Route::Merged,
        clustered: true,
        ..experiment(Family::Linear, laws::unequal_shards)
    };
    let ratios = Experiment {
        rows: 2000,
        expressions: &["x2 / x1", "x4 / x3", "(Intercept) / x5"],
        truth: vec![
            TRUTH[2] / TRUTH[1],
            TRUTH[4] / TRUTH[3],
            TRUTH[0] / TRUTH[5],
        ],
        ..experiment(Family::Linear, laws::linear)
    };
    vec![
        claim(
            "streamed",
            "a logistic regression streamed in one pass",
            streamed,
            USUAL,
        )
        .slow(),
        claim(
            "merged/logistic",
            "a logistic regression merged from four shards",
            merged,
            Demands {
                gap: Some(0.5),
                ..USUAL
            },
        )
        .slow(),
        claim(
            "merged/levels-and-clusters",
            "least squares merged from four shards that share clusters and lack some levels",
            unequal,
            Demands { gap: None, ..USUAL },
        ),
        claim(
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
