# Times the peer of one family or design, and prints as peers.R does.
# Usage: Rscript families.R TASK DATA
arguments <- commandArgs(TRUE)
task <- arguments[1]
d <- read.csv(arguments[2])
model <- reformulate(grep("^x", names(d), value = TRUE), "y")
options(warn = -1)

# `work` gives the estimates and their standard errors, of which one row is the answer.
timed <- function(work, row, repeats = 3) {
  seconds <- Inf
  for (k in seq_len(repeats)) seconds <- min(seconds, system.time(table <- work())[["elapsed"]])
  cat("\n[", paste(format(c(seconds, table[row, ]), digits = 12), collapse = ","), "]\n")
}
with_errors <- function(fit) cbind(coef(fit), sqrt(diag(vcov(fit))))

if (task == "nominal") {
  d$y <- factor(d$y)
  loadNamespace("nnet")
  timed(function() {
    fit <- nnet::multinom(model, d, Hess = TRUE, trace = FALSE)
    cbind(c(t(coef(fit))), sqrt(diag(vcov(fit))))
  }, "1:x1", 1)
} else if (task == "ordinal") {
  d$y <- ordered(d$y)
  loadNamespace("ordinal")
  timed(function() with_errors(ordinal::clm(model, data = d)), "x1")
} else if (task == "matched") {
  library(survival)
  timed(function() with_errors(clogit(update(model, ~ . + strata(set)), d)), "x1")
} else if (task == "survey") {
  suppressMessages(library(survey))
  design <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = d)
  timed(function() with_errors(svyglm(model, design, family = quasibinomial)), "x1")
} else if (task == "imputation") {
  suppressMessages(library(mice))
  timed(function() {
    tables <- complete(mice(d, m = 20, maxit = 10, seed = 1, printFlag = FALSE), "all")
    pooled <- summary(pool(lapply(tables, function(one) glm(model, binomial, one))))
    matrix(c(pooled$estimate, pooled$std.error), ncol = 2, dimnames = list(pooled$term))
  }, "x1", 1)
}
