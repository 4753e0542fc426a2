# Times mgcv, and prints its seconds and a held-out AUC as JSON-like text on the last line.
# Usage: Rscript learners.R bam|gam|folds DATA
arguments <- commandArgs(TRUE)
task <- arguments[1]
options(warn = -1)
suppressMessages(library(mgcv))

# As in the smooth model, a blank is a level, or the median with an indicator. Rare levels are
# pooled with the commonest, since mgcv can't score one that its fitting rows lack.
d <- read.csv(arguments[2], na.strings = "")
numbers <- setdiff(names(d)[vapply(d, is.numeric, NA)], "y")
for (name in setdiff(names(d), "y")) {
  x <- d[[name]]
  if (name %in% numbers) {
    if (anyNA(x)) d[[paste0(name, "_missing")]] <- is.na(x) * 1
    d[[name]] <- replace(x, is.na(x), median(x, na.rm = TRUE))
  } else {
    counts <- table(x <- replace(x, is.na(x), "missing"))
    d[[name]] <- factor(replace(x, counts[x] < 5, names(which.max(counts))))
  }
}
formula <- reformulate(c(sprintf("s(%s, bs = \"cr\")", numbers), setdiff(names(d), c(numbers, "y"))), "y")

fit <- function(rows) {
  if (task == "gam") gam(formula, binomial, d[rows, ], method = "REML")
  else bam(formula, binomial, d[rows, ], discrete = TRUE)
}
auc <- function(y, score) (mean(rank(score)[y == 1]) - (sum(y) + 1) / 2) / sum(y == 0)

seconds <- min(replicate(if (task == "bam") 3 else 1, system.time(fit(TRUE))[["elapsed"]]))
fold <- (seq_len(nrow(d)) - 1) %% if (task == "folds") 10 else 3
held <- if (task == "folds") 0:9 else 0
scores <- rep(NA, nrow(d))
for (k in held) scores[fold == k] <- predict(fit(fold != k), d[fold == k, ])
cat("\n[", seconds, ",", auc(d$y[fold %in% held], scores[fold %in% held]), "]\n")
