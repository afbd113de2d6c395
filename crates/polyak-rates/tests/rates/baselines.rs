use std::fs;
use std::path::PathBuf;

use polyak_rates::rand::RngExt;
use polyak_rates::{Band, Baseline, BaselineFault, Change, Curve, Error, Estimate, Guard};
use polyak_rates::{Replications, Update};
use rand_distr::StandardNormal;
use tempfile::TempDir;

use crate::{GRID, assert_close};

/// `scale` times the mean square error of the mean of n normal draws, each run read at every n.
fn mean_square_error(scale: f64, runs: usize, seed: u64) -> Curve {
    let runs = Replications::new(runs, seed).run(|rng| {
        let (mut sum, mut count) = (0.0, 0.0);
        GRID.map(|n| {
            sum += f64::sqrt(n - count) * rng.sample::<f64, _>(StandardNormal);
            count = n;
            scale * (sum / n).powi(2)
        })
    });
    Curve::from_runs(&GRID, &runs).unwrap()
}

/// scale·xˢˡᵒᵖᵉ, with a known relative error at each point.
fn power_law(grid: &[f64], scale: f64, slope: f64, error: f64) -> Curve {
    let point = |x: &f64| Estimate::new(1.0, error).scaled(scale * x.powf(slope));
    Curve::independent(grid, &grid.iter().map(point).collect::<Vec<_>>()).unwrap()
}

struct Folder(TempDir);

impl Folder {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(curve: &Curve) -> Self {
        let folder = Self::empty();
        drop(folder.baseline(Update::Always).judge(curve).unwrap());
        folder
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("baselines/rate.txt")
    }

    fn pending(&self) -> PathBuf {
        self.0.path().join("baselines/rate.txt.new")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    fn baseline(&self, update: Update) -> Baseline {
        Baseline::new(self.path()).update(update)
    }

    fn change(&self, curve: &Curve) -> Change {
        self.baseline(Update::No).judge(curve).unwrap().change()
    }

    #[track_caller]
    fn assert_fault(&self, update: Update, curve: &Curve, expected: BaselineFault, words: &str) {
        match self.baseline(update).judge(curve) {
            Err(Error::Baseline { fault, message, .. }) => {
                assert_eq!(fault, expected, "{message}");
                assert!(message.contains(words), "{message}");
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn an_error_a_quarter_larger_is_worse_although_its_slope_passes() {
    let folder = Folder::with(&mean_square_error(1.0, 2000, 0));
    for seed in 1..=20 {
        let raised = mean_square_error(1.25, 2000, seed);
        let slope = Guard::new(Band::equal(-1.0).resolution(0.1)).judge(raised.slope());
        assert!(slope.unwrap().passed());
        assert_eq!(folder.change(&raised), Change::Worse, "seed {seed}");
    }
}

#[test]
fn a_thousand_reruns_of_an_unchanged_experiment_are_the_same() {
    let folder = Folder::with(&mean_square_error(1.0, 2000, 0));
    for seed in 1..=1000 {
        let rerun = mean_square_error(1.0, 2000, seed);
        assert_eq!(folder.change(&rerun), Change::Same, "seed {seed}");
    }
}

#[test]
fn false_alarms_and_the_detectable_rise_are_as_stated() {
    const PAIRS: u64 = 1500;
    let (folder, mut alarms, mut caught) = (Folder::empty(), 0, 0);
    let judge = |update, curve: &Curve| folder.baseline(update).false_alarm(0.1).judge(curve);
    for pair in 0..PAIRS {
        let recorded = judge(Update::Force, &mean_square_error(1.0, 400, 2 * pair)).unwrap();
        let change = |scale| {
            let rerun = mean_square_error(scale, 400, 2 * pair + 1);
            judge(Update::No, &rerun).unwrap().change()
        };
        alarms += u64::from(matches!(change(1.0), Change::Better | Change::Worse));
        caught += u64::from(change(recorded.level().detectable().exp()) == Change::Worse);
    }
    // Level and slope are uncorrelated here, so the two tests at 5% alarm 1 − 0.95² of the time.
    for (hits, truth, wrong) in [(alarms, 0.0975, 0.19), (caught, 0.95, 0.85)] {
        let guard = Guard::new(Band::equal(truth).tolerance(0.005)).control("wrong", wrong);
        let judgement = guard.judge(Estimate::proportion(hits, PAIRS)).unwrap();
        assert!(judgement.passed(), "{judgement}");
    }
}

#[test]
fn the_limits_are_normal_quantiles_of_both_runs_errors() {
    let folder = Folder::with(&power_law(&GRID, 1.0, -1.0, 0.03));
    let baseline = folder.baseline(Update::No).tolerance(0.1, 0.02);
    let comparison = baseline.judge(&power_law(&GRID, 2.0, -1.0, 0.04)).unwrap();
    // A point's log ratio has the error 0.05. SciPy's norm.isf gives 2.5e-5 and 0.05 as these.
    let (alarm, power) = (4.055_626_981, 1.644_853_627);
    let slope_error = 0.05 / (5.0_f64.sqrt() * 4.0_f64.ln());
    for (shift, value, error, tolerance) in [
        (comparison.level(), 2.0_f64.ln(), 0.025, 1.1_f64.ln()),
        (comparison.slope(), 0.0, slope_error, 0.02),
    ] {
        assert_close(shift.difference().value(), value, 1e-12);
        assert_close(shift.difference().std_error(), error, 1e-12);
        assert_close(shift.limit(), tolerance + alarm * error, 1e-9);
        assert_close(shift.detectable(), shift.limit() + power * error, 1e-9);
    }
    let text = comparison.to_string();
    assert!(
        text.starts_with(
            "worse: the level is 2 ± 0.05 times the baseline's, and the slope -1 ± 0.013 against \
             -1 ± 0.0097. These runs could see a rise of 27% in level, or a change of 0.11 in \
             slope. To accept this run, repeat it with POLYAK_UPDATE=always"
        ),
        "{text}"
    );
}

#[test]
fn lower_and_faster_is_better_whichever_way_the_grid_runs() {
    // Both grids have the geometric mean 1, so that a slope does not move the level.
    for (grid, slope) in [([0.25, 1.0, 4.0], -1.0), ([4.0, 1.0, 0.25], 1.0)] {
        let folder = Folder::with(&power_law(&grid, 1.0, slope, 0.01));
        for (scale, steepness, change, passed) in [
            (1.0, 1.0, Change::Same, true),
            (0.9, 1.0, Change::Better, true),
            (1.0, 1.1, Change::Better, true),
            (1.1, 1.0, Change::Worse, false),
            (1.0, 0.9, Change::Worse, false),
            (0.5, 0.9, Change::Worse, false),
            (f64::NAN, 1.0, Change::Worse, false),
        ] {
            let curve = power_law(&grid, scale, slope * steepness, 0.01);
            let comparison = folder.baseline(Update::No).judge(&curve).unwrap();
            assert_eq!((comparison.change(), comparison.passed()), (change, passed));
        }
    }
}

#[test]
fn runs_too_noisy_to_tell_are_inconclusive() {
    let sharp = power_law(&GRID, 1.0, -1.0, 0.01);
    let noisy = power_law(&GRID, 1.0, -1.0, 0.1);
    for (old, new) in [(&sharp, &noisy), (&noisy, &sharp)] {
        let baseline = Folder::with(old);
        let comparison = baseline.baseline(Update::No).judge(new).unwrap();
        assert!(!comparison.passed());
        let text = comparison.to_string();
        assert!(text.starts_with("inconclusive (a rise of 25% could go"));
        let coarse = baseline.baseline(Update::No).resolution(0.5);
        assert_eq!(coarse.judge(new).unwrap().change(), Change::Same);
    }
    let floored = sharp.clone().noise_floor(0.01);
    assert_eq!(Folder::with(&sharp).change(&floored), Change::Inconclusive);
}

#[test]
fn exact_curves_may_differ_by_rounding_alone() {
    let folder = Folder::with(&power_law(&GRID, 1.0, -1.0, 0.0));
    let change = |scale| folder.change(&power_law(&GRID, scale, -1.0, 0.0));
    assert_eq!(change(1.0 + 1e-12), Change::Same);
    assert_eq!(change(1.0 + 1e-6), Change::Worse);
}

#[test]
fn the_file_keeps_the_errors_of_level_and_slope() {
    let curve = mean_square_error(1e-9, 50, 3);
    let comparison = Folder::with(&curve).baseline(Update::No).judge(&curve);
    let comparison = comparison.unwrap();
    for read in [Curve::slope, Curve::log_level] {
        let (stored, measured) = (read(comparison.baseline()), read(&curve));
        assert_eq!(stored.value(), measured.value());
        assert_close(stored.std_error(), measured.std_error(), 1e-14);
        assert_eq!(stored.degrees_of_freedom(), 49.0);
    }
}

#[test]
fn a_file_of_format_1_opens_however_an_editor_saved_it() {
    let text = "polyak-rates baseline 1\ndegrees of freedom 999\n# a remark\n\
                1 2.0 0.02\n4\t0.5  0.005  0.5\n\nend\n";
    let curve = power_law(&[1.0, 4.0], 2.0, -1.0, 0.01);
    let folder = Folder::with(&curve);
    for text in [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', " \r\n")),
    ] {
        fs::write(folder.path(), text).unwrap();
        let comparison = folder.baseline(Update::No).judge(&curve).unwrap();
        assert_eq!(comparison.change(), Change::Same);
        // Two errors of 1%, with a correlation of ½, differ by 1%.
        let slope = comparison.baseline().slope();
        assert_close(slope.std_error(), 0.01 / 4.0_f64.ln(), 1e-15);
    }
}

#[test]
fn a_missing_or_changed_baseline_is_accepted_by_renaming_the_new_file() {
    let (folder, curve) = (Folder::empty(), power_law(&GRID, 1.0, -1.0, 0.01));
    let missing = BaselineFault::Missing;
    folder.assert_fault(Update::No, &curve, missing, "POLYAK_UPDATE=always");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);
    folder.assert_fault(Update::New, &curve, missing, "rate.txt.new to");
    fs::rename(folder.pending(), folder.path()).unwrap();
    let recorded = folder.text();

    let judge = |update, curve| folder.baseline(update).judge(curve).unwrap();
    let worse = power_law(&GRID, 2.0, -1.0, 0.01);
    assert!(!judge(Update::New, &worse).passed());
    assert!(folder.pending().exists() && folder.text() == recorded);
    assert!(judge(Update::No, &curve).passed() && folder.pending().exists());
    assert!(judge(Update::New, &curve).passed() && !folder.pending().exists());
}

#[test]
fn always_records_a_change_and_force_records_any_run() {
    let folder = Folder::with(&power_law(&GRID, 1.0, -1.0, 0.01));
    let rewrites = |update, scale| {
        let (before, curve) = (folder.text(), power_law(&GRID, scale, -1.0, 0.01));
        assert!(folder.baseline(update).judge(&curve).unwrap().passed());
        folder.text() != before
    };
    assert!(!rewrites(Update::Always, 1.001));
    assert!(rewrites(Update::Force, 1.001));
    assert!(rewrites(Update::Always, 2.0));

    let (before, broken) = (folder.text(), power_law(&GRID, f64::NAN, -1.0, 0.01));
    folder.assert_fault(Update::Force, &broken, BaselineFault::Doubtful, "positive");
    assert!(
        !folder
            .baseline(Update::New)
            .judge(&broken)
            .unwrap()
            .passed()
    );
    assert!(folder.text() == before && !folder.pending().exists());
}

#[test]
fn a_damaged_or_mismatched_baseline_is_an_error_that_says_where() {
    let curve = mean_square_error(1.0, 2000, 0);
    let folder = Folder::with(&curve);
    for grid in [&GRID[..3], &[1.0, 4.0, 16.0, 65.0]] {
        let other = power_law(grid, 1.0, -1.0, 0.01);
        folder.assert_fault(Update::No, &other, BaselineFault::Mismatched, "16.0, 64.0]");
    }
    let whole = folder.text();
    let assert_damaged = |text: &str, words| {
        fs::write(folder.path(), text).unwrap();
        folder.assert_fault(Update::No, &curve, BaselineFault::Damaged, words);
    };
    (0..whole.len() - 1)
        .filter_map(|length| whole.get(..length))
        .for_each(|cut| assert_damaged(cut, "version control"));
    assert_damaged(&whole.replace("baseline 1", "baseline 2"), "start with");
    assert_damaged(&whole.replace("1999", "0"), "line 2");
    for line in [
        "=======",
        "256 -1 0.1",
        "256 1 -0.1",
        "256 inf 0",
        "256 1 0.1 0.5",
    ] {
        assert_damaged(&whole.replace("end", &format!("{line}\nend")), "line 9");
    }
    assert_damaged(&whole.replace("end", "256 1 0.1 0 0 0 2\nend"), "line 9");
    assert_damaged(&whole.replace("end", "2 1 0.1\nend"), "rising or falling");
    assert_damaged(&whole.replace("end", "256 1 0.5\nend"), "error of zero");

    fs::remove_file(folder.path()).unwrap();
    fs::create_dir(folder.path()).unwrap();
    folder.assert_fault(Update::No, &curve, BaselineFault::Io, "cannot be read");
    folder.assert_fault(Update::Always, &curve, BaselineFault::Io, "be written");
}

#[test]
fn a_setting_out_of_range_is_named() {
    let curve = power_law(&GRID, 1.0, -1.0, 0.01);
    let baseline = || Baseline::new("unread").update(Update::No);
    for (baseline, name) in [
        (baseline().false_alarm(0.0), "the false-alarm probability"),
        (baseline().tolerance(-0.1, 0.0), "the level's tolerance"),
        (baseline().tolerance(0.0, f64::NAN), "the slope's tolerance"),
        (baseline().tolerance(0.25, 0.0), "resolution"),
    ] {
        let error = baseline.judge(&curve).unwrap_err().to_string();
        assert!(error.starts_with(name), "{error}");
    }
}
