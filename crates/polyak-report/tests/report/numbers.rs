use polyak_report::number::{count, p_value, percent, significant, to_error};

#[test]
fn significant_digits_survive_a_carry_and_any_size() {
    let cases = [
        (0.099996, "0.100"),
        (-9.996, "-10.0"),
        (123456.7, "123457"),
        (0.00012345, "0.000123"),
        (1.2345e-5, "1.23e-5"),
        (6.022e23, "6.02e23"),
        (-0.0, "0"),
        (f64::INFINITY, "inf"),
    ];
    for (value, shown) in cases {
        assert_eq!(significant(value, 3), shown);
    }
}

#[test]
fn a_value_ends_at_the_third_digit_of_its_error() {
    let cases = [
        (0.700353, 0.028612, "0.7004"),
        (-3482258.63, 890420.4, "-3482259"),
        (-0.00001, 0.5, "0.000"),
        (-869701567.0, 4.3e9, "-8.7e8"),
        (2.834e-5, 2.834e-5, "0.0000283"),
        (3.14159e-9, 2.5e-11, "3.1416e-9"),
        (2.0, 1e-16, "2.00000000000"),
        (1.23456789, 0.0, "1.23457"),
    ];
    for (value, error, shown) in cases {
        assert_eq!(to_error(value, error), shown);
    }
}

#[test]
fn p_values_counts_and_levels_read_as_usual() {
    assert_eq!(
        [0.0, 0.00123, 0.0456, 1.0].map(p_value),
        ["<0.0001", "0.0012", "0.046", "1.000"]
    );
    assert_eq!(
        [0, 999, 1000, 50_000_007].map(count),
        ["0", "999", "1,000", "50,000,007"]
    );
    assert_eq!(
        [0.95, 0.999, 0.9, 0.57].map(percent),
        ["95%", "99.9%", "90%", "57%"]
    );
}
