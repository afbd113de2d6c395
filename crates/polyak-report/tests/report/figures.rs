use polyak_report::{Axis, Chart, Field, Figure, IntervalPlot, Mark, Page, Section, Series, Table};

/// The values of every attribute called `name`.
fn attributes<'a>(svg: &'a str, name: &str) -> Vec<&'a str> {
    svg.split(&format!(" {name}=\""))
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap())
        .collect()
}

fn numbers(svg: &str, name: &str) -> Vec<f64> {
    attributes(svg, name)
        .iter()
        .map(|value| value.parse().unwrap())
        .collect()
}

fn every_series(text: &str, values: &[f64]) -> Vec<Series> {
    let pairs = || values.iter().copied().zip(values.iter().rev().copied());
    let first = values.first().copied().unwrap_or(f64::NAN);
    vec![
        Series::points(text, pairs())
            .errors(values.to_vec())
            .joined(),
        Series::line(text, pairs()),
        Series::band(text, pairs().map(|(x, y)| (x, y, x))),
        Series::histogram(text, values),
        Series::horizontal(text, first),
        Series::vertical(text, first),
        Series::horizontal_band(text, first, f64::INFINITY),
        Series::power_law(text, -0.5, (first, first)),
    ]
}

#[test]
fn a_power_law_is_evenly_spaced_on_log_axes() {
    let points = [(1e2, 1e-1), (1e4, 1e-2), (0.0, 1.0), (1e6, 1e-3)];
    let svg = Chart::new("", Axis::log("n"), Axis::log("error"))
        .with(Series::points("", points))
        .to_svg();
    for pixels in [numbers(&svg, "cx"), numbers(&svg, "cy")] {
        let [first, second, third] = pixels[..] else {
            panic!("{pixels:?}")
        };
        assert!(
            second > first + 50.0 && (third - 2.0 * second + first).abs() <= 0.2,
            "{pixels:?}"
        );
    }
    assert!(svg.contains(">10⁴<") && svg.contains(">0.01<"));
}

#[test]
fn a_point_stands_over_its_tick() {
    let svg = IntervalPlot::new("", Axis::linear(""))
        .row("a", -0.2, -0.5, 0.4)
        .to_svg();
    let tick = svg
        .split("<text")
        .find(|text| text.contains(">−0.2<"))
        .unwrap();
    assert_eq!(numbers(tick, "x"), numbers(&svg, "cx"));
}

#[test]
fn the_contours_of_a_cone_are_circles() {
    let field = Field::sample("", (-1.0, 1.0), (-1.0, 1.0), |x, y| -x.hypot(y));
    let marks = Series::points("", [(0.0, 0.0), (1.0, 1.0)]);
    let svg = Chart::new("", Axis::linear(""), Axis::linear(""))
        .field(field)
        .with(marks)
        .to_svg();
    let (xs, ys) = (numbers(&svg, "cx"), numbers(&svg, "cy"));
    let radius = |step: &str| {
        let (x, y) = step.split_once(' ').unwrap();
        let (x, y): (f64, f64) = (x.parse().unwrap(), y.parse().unwrap());
        ((x - xs[0]) / (xs[1] - xs[0])).hypot((y - ys[0]) / (ys[1] - ys[0]))
    };
    let mut contours = svg.split("<path").filter(|path| path.contains("evenodd"));
    assert!(contours.any(|contour| {
        let radii: Vec<f64> = attributes(contour, "d")[0]
            .split(['M', 'L'])
            .skip(1)
            .map(radius)
            .collect();
        radii.len() > 100 && radii.iter().all(|radius| (radius - 0.5).abs() < 0.003)
    }));
}

#[test]
fn any_values_give_a_drawing_with_finite_coordinates() {
    let samples: [&[f64]; 8] = [
        &[],
        &[0.0],
        &[3.0, 3.0],
        &[1.0, 1.0 + 2e-13],
        &[f64::NAN, f64::INFINITY, -1.0],
        &[f64::MAX, f64::MIN],
        &[5e-324, 1e-320],
        &[1e-300, 1e300],
    ];
    for (values, axis) in samples
        .into_iter()
        .flat_map(|values| [(values, Axis::linear("")), (values, Axis::log(""))])
    {
        let mut cycle = values.iter().copied().cycle();
        let field = Field::sample("", (1.0, 2.0), (1.0, 2.0), |_, _| {
            cycle.next().unwrap_or(f64::NAN)
        });
        let chart = every_series("a", values)
            .into_iter()
            .fold(Chart::new("", axis.clone(), axis.clone()), Chart::with);
        let plot = values
            .iter()
            .fold(IntervalPlot::new("", axis), |plot, &value| {
                plot.row("a", value, -value, value)
            });
        for svg in [chart.to_svg(), chart.field(field).to_svg(), plot.to_svg()] {
            for value in ["d", "x", "y", "cx", "cy", "width"]
                .into_iter()
                .flat_map(|name| attributes(&svg, name))
            {
                assert!(
                    !value.contains("NaN") && !value.contains("inf"),
                    "{values:?}: {value}"
                );
            }
        }
    }
}

#[test]
fn text_stays_text_everywhere_on_a_page() {
    let text = "\"><script>&\u{7}";
    let axis = Axis::linear(text);
    let field = Field::sample(text, (0.0, 1.0), (0.0, 1.0), |x, y| x * y);
    let chart = Chart::new(text, axis.clone(), axis.clone()).field(field);
    let chart = every_series(text, &[1.0, 2.0])
        .into_iter()
        .fold(chart, Chart::with);
    let mut table = Table::new([text]);
    table.push([text]);
    let section = Section::new(text)
        .id(text)
        .summary(text)
        .paragraph(text)
        .code(text)
        .note(Mark::Warning, text)
        .facts([(text, text)])
        .table(&table)
        .figure(Figure::from(chart).caption(text))
        .figure(IntervalPlot::new(text, axis).row(text, 1.0, 0.0, 2.0));
    let html = Page::new(text)
        .subtitle(text)
        .contents()
        .section(section)
        .to_html();
    assert!(!html.contains("<script") && !html.contains('\u{7}'));
    assert_eq!(
        html.matches("script").count(),
        html.matches(r"&quot;&gt;&lt;script&gt;&amp;\u{7}").count()
    );
    assert!(html.matches("script").count() > 25);
}
