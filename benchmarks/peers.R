# Times one of R's peers and prints its seconds and answer as JSON-like text on the last line.
# Usage: Rscript peers.R TASK DATA [ARGUMENT ...]
arguments <- commandArgs(TRUE)
task <- arguments[1]
path <- arguments[2]
options(warn = -1)

read_table <- function(outcome, event) {
  d <- na.omit(read.csv(path, stringsAsFactors = TRUE, na.strings = ""))
  d[] <- lapply(d, function(x) if (is.factor(x)) factor(x, levels(x)[order(tolower(levels(x)), method = "radix")]) else x)
  y <- as.integer(d[[outcome]] == event)
  cbind(y = y, d[setdiff(names(d), c(outcome, "sample"))])
}
timed <- function(work, then = identity) {
  seconds <- system.time(result <- work)[["elapsed"]]
  answer <- then(result)
  cat("\n[", paste(format(c(seconds, answer), digits = 12), collapse = ","), "]\n")
}

if (task == "subsets") {
  d <- read_table("Attrition", "Yes")
  d <- d[c("y", setdiff(names(d)[vapply(d, is.numeric, NA)], "y")[1:15])]
  masks <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 15)))
  timed(min(apply(masks, 1, function(m) AIC(glm(y ~ ., binomial, d[c(TRUE, m)])))))
} else if (task == "forward") {
  d <- read_table("Purchase", "Yes")
  scope <- list(upper = reformulate(names(d)[-1]), lower = ~1)
  timed(AIC(MASS::stepAIC(glm(y ~ 1, binomial, d), scope, trace = FALSE)))
} else if (task == "profile") {
  fit <- glm(y ~ ., binomial, read_table("Attrition", "Yes"))
  timed(suppressMessages(confint(fit))["Age", ])
} else if (task == "firth") {
  d <- read_table("Attrition", "Yes")
  loadNamespace("logistf")
  timed(confint(logistf::logistf(y ~ ., d))["Age", ])
} else if (task == "lasso") {
  d <- read_table(arguments[3], arguments[4])
  x <- model.matrix(y ~ ., d)[, -1]
  folds <- (seq_len(nrow(d)) - 1) %% 10 + 1
  loadNamespace("glmnet")
  lasso <- function(...) glmnet::cv.glmnet(x, d$y, family = "binomial", foldid = folds, ...)
  # Timed as people call it. Its answer comes from a second call with our penalties in every fold.
  timed(lasso(), function(fit) lasso(lambda = fit$lambda[1] * 1e-4^(0:99 / 99))$lambda.1se)
} else if (task == "bootstrap") {
  suppressMessages(library(rms))
  fit <- lrm(y ~ ., read_table("deny", "yes"), x = TRUE, y = TRUE)
  timed(validate(fit, B = 200)["Dxy", "index.corrected"] / 2 + 0.5)
} else if (task == "glm") {
  timed(deviance(glm(y ~ ., binomial, read.csv(path))))
} else if (task == "report") {
  folder <- arguments[7]
  invisible(rmarkdown::render(file.path(folder, "report.Rmd"), quiet = TRUE, params = list(
    data = path, outcome = arguments[3], event = arguments[4],
    select = as.logical(arguments[5]), rebalance = as.logical(arguments[6]))))
}
