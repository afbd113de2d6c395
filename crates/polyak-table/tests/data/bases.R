# Writes bases.txt from sample.csv. Run it in this folder with LC_ALL=C Rscript.
# The present file is from R 4.2.2.
library(splines)
formulas <- c(
  "y ~ scale(x)", "y ~ scale(x, scale = FALSE)", "y ~ scale(x, center = FALSE)", "scale(y) ~ scale(z, center = 1, scale = 4)",
  "y ~ scale(log(x)):b", "y ~ poly(x, 1)", "y ~ poly(x, 4)", "y ~ poly(z + 2000, degree = 3)",
  "y ~ poly(x, 3, raw = TRUE)", "y ~ poly(x, 2) * a", "y ~ 0 + b:poly(x, 2)", "y ~ poly(x, 2):b:poly(z, 2)",
  "y ~ bs(x)", "y ~ bs(x, df = 6)", "y ~ bs(z, 5, degree = 2)", "y ~ bs(x, degree = 1, knots = c(4, 1))",
  "y ~ 0 + bs(x, df = 5, intercept = TRUE)", "y ~ bs(x, knots = c(2, 2), Boundary.knots = c(0, 10))",
  "y ~ bs(z, df = 5, Boundary.knots = c(-2, 6))", "y ~ splines::bs(x, df = 4)",
  "y ~ ns(x)", "y ~ ns(x, 2)", "y ~ ns(z, df = 4) * b", "y ~ ns(x, knots = c(1, 3))",
  "y ~ 0 + ns(x, df = 4, intercept = TRUE)", "y ~ ns(z, df = 3, Boundary.knots = c(-2, 6))",
  "y ~ ifelse(x > 1, x, -z) + pmin(x, z) + pmax(x, z, 3) + asinh(z)", "y ~ ifelse(a == 'low', 1, x)",
  "y ~ I(a %in% c('low', 'Top')) + I(k %in% c(1, 10)) + I(z %in% -1:3)", "y ~ I(!(a %in% 'mid'))"
)
data <- read.csv("sample.csv", check.names = FALSE)
# New rows, which reach past the fitted ones on both sides.
new <- transform(data, x = 1.5 * x - 0.25, z = 2 * z + 0.5)
line <- function(values) cat(paste(values, collapse = "\t"), "\n", sep = "")
sink("bases.txt")
# Each paragraph: the formula, the names, the outcomes, the rows, and the new rows.
for (text in formulas) {
  frame <- suppressWarnings(model.frame(as.formula(text), data))
  terms <- attr(frame, "terms")
  matrix <- model.matrix(terms, frame)
  line(text)
  line(colnames(matrix))
  line(as.numeric(model.response(frame)))
  line(t(matrix))
  line(t(suppressWarnings(model.matrix(terms, model.frame(terms, new)))))
  line("")
}
sink()
