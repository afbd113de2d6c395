# Writes model-matrices.txt from sample.csv. Run it in this folder with LC_ALL=C Rscript.
# The present file is from R 4.2.2.
formulas <- c(
  "y ~ 1", "y ~ x + a", "y ~ a + x - 1", "y ~ 0 + x + a + b", "y ~ -1 + a + 1", "y ~ x - 0",
  "y ~ a * b", "y ~ a:b", "y ~ a:b - 1", "y ~ a + a:b", "y ~ b + a:b", "y ~ b:a + a",
  "y ~ x * a", "y ~ x:a", "y ~ x:a - 1", "y ~ a + x:a", "y ~ x + x:a", "y ~ x + x:a - 1",
  "y ~ x:z + x:a", "y ~ a * b * x", "y ~ a * b * x - a:b:x", "y ~ a * b - a", "y ~ a:b:flag + a:b",
  "y ~ (x + z + b)^2", "y ~ (x + z + a + b)^3", "y ~ (x + z):(a + b)", "y ~ (x + z) * (a + b)",
  "y ~ a/x", "y ~ (a + b)/x", "y ~ a + x %in% a", "y ~ x + x + x:x", "y ~ z - z + x:z + z",
  "y ~ .", "y ~ . - a - k", "log(y) ~ . + x:b", "y ~ (. - a - k - flag)^2", "y ~ . - 1",
  "y ~ factor(k)", "y ~ as.factor(k) * x", "y ~ factor(x)", "y ~ factor(k %% 2)", "y ~ factor(a) + k",
  "y ~ flag", "y ~ flag - 1", "y ~ I(flag * x) + as.numeric(flag)", "y ~ I(x>2)", "y ~ (x > 2)",
  "y ~ x:I(z >= 2 & x < 5)", "y ~ I(!(z == 3) | x != 2) + I(z <= 1)", "y ~ I(a == 'low') + I(b != \"u\")",
  "I(y>3) ~ x", "y/2 ~ x", "y ~ I(x^2) + I(x ** 3) + I(-x^2) + I(2^-x) + I(x^z^2)",
  "y ~ I(x+z*2) + I((x-z)/4) + I(x - z - 1) + I(x/z/2) + I(z %/% 2) + I(z %% 3)",
  "y ~ I(x*100000) + I(x*10000) + I(x*0.0001) + I(x*.001) + I(x*1.50) + I(x*1e3) + I(x*123456)",
  "y ~ log(x) + log1p(x) + exp(z) + sqrt(x) + abs(z) + log(abs(z) + 1):b",
  "y ~ log2(x) + log10(x) + expm1(x) + floor(x) + ceiling(x) + sin(x) + cos(x)",
  "y ~ `hours per week` * b + log(`hours per week`) + `x`", "y ~ x + offset(log(k))",
  "y ~ offset(z) + a + offset(x / 2)", "y ~ 0 + x:a + x:b", "y ~ 0 + x + x:a + x:b",
  "y ~ 0 + a:b + a:flag", "y ~ 0 + z + x:a + z:b", "y ~ 0 + x:a + b"
)
data <- read.csv("sample.csv", check.names = FALSE)
line <- function(values) cat(paste(values, collapse = "\t"), "\n", sep = "")
sink("model-matrices.txt")
# Each paragraph: the formula, the names, the outcomes, the offsets or "none", and the rows.
for (text in formulas) {
  frame <- model.frame(as.formula(text), data)
  matrix <- model.matrix(attr(frame, "terms"), frame)
  line(text)
  line(colnames(matrix))
  line(as.numeric(model.response(frame)))
  line(if (is.null(model.offset(frame))) "none" else model.offset(frame))
  line(t(matrix))
  line("")
}
sink()
