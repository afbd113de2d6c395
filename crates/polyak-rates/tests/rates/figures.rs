use polyak_rates::report::{Axis, Chart, Color, Series};
use polyak_rates::{Band, Baseline, Curve, Estimate, Guard, Update};

fn curve(scale: f64) -> Curve {
    let points = [8.0, 2.0].map(|y| Estimate::new(y, 0.125).scaled(scale));
    Curve::independent(&[1.0, 4.0], &points).unwrap()
}

#[test]
fn a_judgement_is_drawn_with_its_claimed_slope_through_the_centre_or_the_first_point() {
    let curve = curve(1.0);
    for (band, slope, through) in [
        (Band::between(-1.5, -1.0), -1.25, (2.0, 4.0)),
        (Band::at_most(-0.5), -0.5, (1.0, 8.0)),
        (Band::at_least(-2.0), -2.0, (1.0, 8.0)),
    ] {
        let guard = Guard::new(band.resolution(1.0));
        let judgement = guard.judge(curve.slope()).unwrap();
        let points = [(1.0, 8.0), (4.0, 2.0)];
        let measured = Series::points("measured, slope -1 ± 0.046: pass", points);
        let claimed = Series::power_law(format!("claimed slope: {band}"), slope, through);
        let expected = Chart::new("Rate", Axis::log("n"), Axis::log("error"))
            .with(measured.errors([0.25; 2]))
            .with(claimed.dashed().color(Color::Black));
        let drawn = judgement.chart(&curve, "Rate", ["n", "error"]);
        assert_eq!(drawn.to_svg(), expected.to_svg());
    }
}

#[test]
fn a_comparison_is_drawn_with_both_curves_and_its_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let baseline = |update| Baseline::new(folder.path().join("rate.txt")).update(update);
    drop(baseline(Update::Always).judge(&curve(1.0)).unwrap());
    let comparison = baseline(Update::No).judge(&curve(2.0)).unwrap();
    let svg = comparison.chart("Rate", ["n", "error"]).to_svg();
    assert!(svg.contains("baseline, slope -1 ± 0.046"), "{svg}");
    assert!(svg.contains("level × 2 ± 0.091: worse"), "{svg}");
}
