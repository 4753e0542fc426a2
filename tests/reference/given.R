# Writes given.json, for tests/jobs/test_validation.py. Run it from this folder.
suppressMessages({library(survey); library(jsonlite)})
d <- read.csv("../../examples/data/pima.csv")
i <- seq_len(nrow(d)) - 1
d <- transform(d, y = as.numeric(type == "Yes"), fold = i %% 5, w = 1 + i %% 4, stratum = i %% 3,
  unit = i %/% 12, lp = -15 + .032 * glu + 2.7 * log(bmi) + 1.8 * ped + .05 * age)
d$p <- plogis(d$lp)
loss <- function(p) -ifelse(d$y == 1, log(p), log(1 - p))
update <- function(formula) {
  p <- numeric(nrow(d))
  for (k in 0:4) p[d$fold == k] <-
    predict(glm(formula, binomial, d[d$fold != k, ]), d[d$fold == k, ], type = "response")
  list(log_loss = mean(loss(p)), brier = mean((d$y - p)^2), gain = list(value = mean(loss(d$p) - loss(p))))
}
updating <- list(
  intercept = c(update(y ~ offset(lp)), intercept = coef(glm(y ~ offset(lp), binomial, d))[[1]]),
  recalibrated = update(y ~ lp), refitted = update(y ~ glu + log(bmi) + ped + age))

design <- svydesign(~unit, strata = ~stratum, weights = ~w, data = d, nest = TRUE)
bounds <- function(value, se) value + c(value = 0, low = -1, high = 1) * qt(.975, degf(design)) * se
last <- function(formula) {
  fit <- svyglm(formula, design, family = quasibinomial)
  as.list(bounds(tail(coef(fit), 1)[[1]], tail(SE(fit), 1)[[1]]))
}
ratio <- svyratio(~y, ~p, design)
survey <- list(calibration_intercept = last(y ~ offset(lp)), calibration_slope = last(y ~ lp),
  observed_expected = as.list(exp(bounds(log(coef(ratio)[[1]]), SE(ratio)[[1]] / coef(ratio)[[1]]))))

d$w <- ifelse(d$y == 1, .1 / mean(d$y), .9 / mean(1 - d$y))
line <- coef(glm(y ~ lp, quasibinomial, d, weights = w))
population <- list(
  evaluation = list(external = list(observed_expected = list(value = .1 / weighted.mean(d$p, d$w)))),
  updating = list(recalibrated = list(intercept = line[[1]], slope = line[[2]])))
write_json(list(updating = updating, survey = survey, population = population), "given.json",
  auto_unbox = TRUE, digits = 10, pretty = TRUE)
