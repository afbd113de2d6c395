//! The tables of these tests, and their exact fits.

use std::io::Cursor;
use std::path::PathBuf;

use polyak_regress::{Family, Fit, Options, OptionsBuilder, Source, Stream, WarningCode, fit};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

pub(super) const VISITS: &str =
    "mdvis ~ lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthf + hlthp";
pub(super) const SITES: &str = "mdvis ~ disea + factor(site)";

/// A fit of all of randhie by statsmodels 0.15, with HC0 or uncorrected cluster-robust errors.
pub(super) struct Exact {
    pub(super) estimate: &'static [f64],
    pub(super) std_error: &'static [f64],
}

pub(super) const POISSON: Exact = Exact {
    estimate: &[
        0.70035288,
        -0.052535115,
        -0.24708679,
        0.035290202,
        -0.034577507,
        0.27171398,
        0.033941474,
        -0.012635034,
        0.05405633,
        0.20611512,
    ],
    std_error: &[
        0.028552705,
        0.0072049991,
        0.026835279,
        0.0046068749,
        0.0041371107,
        0.033072101,
        0.0015769417,
        0.022424219,
        0.042478337,
        0.077008177,
    ],
};

pub(super) const POISSON_BY_PERSON: Exact = Exact {
    estimate: POISSON.estimate,
    std_error: &[
        0.044881371,
        0.011026305,
        0.041200722,
        0.0071808634,
        0.0063856099,
        0.050618624,
        0.002556334,
        0.03414619,
        0.067261211,
        0.12589754,
    ],
};

/// Least squares of [`SITES`].
pub(super) const BY_SITE: Exact = Exact {
    estimate: &[
        1.7686084,
        0.13380905,
        0.061113621,
        -0.28703862,
        -0.35853523,
        -1.1730155,
        -1.0445125,
    ],
    std_error: &[
        0.11529634,
        0.0067731824,
        0.11193571,
        0.11667343,
        0.11314669,
        0.10309867,
        0.10178229,
    ],
};

impl Exact {
    /// Asserts that no term is more than `most_gap` exact standard errors away, and that each
    /// standard error is 0.85 to 1.2 times the exact one.
    #[track_caller]
    pub(super) fn assert_near(&self, fit: &Fit, most_gap: f64) {
        assert_near(fit, self.estimate, self.std_error, most_gap);
    }
}

#[track_caller]
pub(super) fn assert_near(fit: &Fit, estimate: &[f64], std_error: &[f64], most_gap: f64) {
    assert_eq!(fit.names().len(), estimate.len());
    for (j, term) in fit.terms().iter().enumerate() {
        let gap = (term.estimate.unwrap() - estimate[j]).abs() / std_error[j];
        let width = term.std_error.unwrap() / std_error[j];
        assert!(gap <= most_gap, "{}: gap {gap}", term.name);
        assert!(
            (0.85..=1.2).contains(&width),
            "{}: width {width}",
            term.name
        );
    }
}

/// As [`assert_near`], against a spooled fit, which other tests hold to statsmodels.
#[track_caller]
pub(super) fn assert_near_fit(fit: &Fit, whole: &Fit, most_gap: f64) {
    let terms = whole.terms();
    let estimate: Vec<f64> = terms.iter().map(|term| term.estimate.unwrap()).collect();
    let std_error: Vec<f64> = terms.iter().map(|term| term.std_error.unwrap()).collect();
    assert_eq!(fit.names(), whole.names());
    assert_near(fit, &estimate, &std_error, most_gap);
}

pub(super) fn visits() -> OptionsBuilder {
    Options::builder(VISITS).family(Family::Poisson)
}

pub(super) fn codes(fit: &Fit) -> Vec<WarningCode> {
    fit.warnings().iter().map(|warning| warning.code).collect()
}

pub(super) fn data_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../tests/data", name]
        .iter()
        .collect()
}

/// A CSV file in memory.
#[derive(Clone)]
pub(super) struct Csv {
    header: String,
    pub(super) lines: Vec<String>,
}

impl Csv {
    pub(super) fn new(header: &str, lines: impl IntoIterator<Item = String>) -> Self {
        Self {
            header: header.into(),
            lines: lines.into_iter().collect(),
        }
    }

    pub(super) fn randhie() -> Self {
        let text = std::fs::read_to_string(data_path("randhie.csv")).unwrap();
        let mut lines = text.lines();
        Self::new(lines.next().unwrap(), lines.map(String::from))
    }

    /// Rows with an outcome for each family, a factor, an offset, weights, clusters, and a few
    /// missing values. The level `late` of h first comes at row `late_from`.
    pub(super) fn simulated(rows: usize, late_from: usize, seed: u64) -> Self {
        let mut rng = Pcg64Dxsm::seed_from_u64(seed);
        let line = |row: usize| {
            let [x, noise]: [f64; 2] = [rng.sample(StandardNormal), rng.sample(StandardNormal)];
            let (level, late) = (
                rng.random_range(0..3),
                row >= late_from && rng.random_bool(0.3),
            );
            let z = 0.5 * x + 0.2 * level as f64 + 0.7 * f64::from(late);
            let (y, event) = (z + noise, if z + 1.7 * noise > 0.0 { "yes" } else { "no" });
            let x = if row % 1000 == 7 {
                "NA".into()
            } else {
                format!("{x:.5}")
            };
            format!(
                "{y:.5},{event},{},{x},{},{},{:.2},{},{}",
                (0.5 * y).exp().floor(),
                ["a", "b", "c"][level],
                if late { "late" } else { "early" },
                rng.random_range(-0.3..0.3),
                rng.random_range(1..4),
                rng.random_range(0..500),
            )
        };
        Self::new("y,event,count,x,g,h,o,w,id", (0..rows).map(line))
    }

    pub(super) fn shuffled(mut self, seed: u64) -> Self {
        self.lines.shuffle(&mut Pcg64Dxsm::seed_from_u64(seed));
        self
    }

    /// The rows whose index and cells pass a test.
    pub(super) fn select(&self, keep: impl Fn(usize, &[&str]) -> bool) -> Self {
        let kept =
            |(row, line): &(usize, &String)| keep(*row, &line.split(',').collect::<Vec<_>>());
        Self::new(
            &self.header,
            self.lines
                .iter()
                .enumerate()
                .filter(kept)
                .map(|(_, line)| line.clone()),
        )
    }

    pub(super) fn rows(&self, rows: std::ops::Range<usize>) -> Self {
        Self::new(&self.header, self.lines[rows].to_vec())
    }

    pub(super) fn source(&self) -> Source {
        let lines = std::iter::once(&self.header).chain(&self.lines);
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        Source::reader("rows.csv", Cursor::new(text))
    }

    pub(super) fn fit(&self, options: &OptionsBuilder) -> Fit {
        fit(self.source(), &options.clone().build().unwrap()).unwrap()
    }

    pub(super) fn stream(&self, options: &OptionsBuilder) -> Stream {
        let mut stream = Stream::new(&options.clone().build().unwrap());
        stream.push(self.source()).unwrap();
        stream
    }

    pub(super) fn streamed(&self, options: &OptionsBuilder) -> Fit {
        self.stream(options).result().unwrap()
    }
}
