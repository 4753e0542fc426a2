# Reference values from R, in the shape of results.json.
suppressMessages(for (p in c("MASS", "car", "caret", "pROC", "glmnet", "jsonlite", "sandwich"))
  library(p, character.only = TRUE))
options(warn = -1)
TIGHT <- glm.control(epsilon = 1e-13, maxit = 200)

read_data <- function(path) {
  d <- read.csv(path, na.strings = "", check.names = FALSE)
  d[] <- lapply(d, function(x) if (!is.character(x)) x else
    factor(x, unique(x)[order(tolower(unique(x)), method = "radix")]))
  d
}
logit <- function(formula, data, ...)
  do.call(glm, list(formula, binomial, data, control = TIGHT, ...))

near <- function(value, tolerance) list(`$near` = unname(value), abs = tolerance)
between <- function(low, high) list(`$between` = c(low, high))
set_of <- function(x) list(`$set` = I(term_name(x)))
has <- function(...) list(`$has` = I(c(...)))
value <- function(x) list(value = unname(x))
by_name <- function(names, f) setNames(lapply(seq_along(names), f), names)

term_name <- function(x) gsub("`", "", sub("^I\\((.*)\\)$", "\\1", x))
terms_of <- function(fit) labels(terms(fit))
column_names <- function(names, levels) vapply(strsplit(term_name(names), ":"), function(parts) {
  for (v in names(levels)) {
    hit <- match(parts, paste0(v, levels[[v]]))
    parts[!is.na(hit)] <- sprintf("%s[%s]", v, levels[[v]][hit[!is.na(hit)]])
  }
  paste(parts, collapse = ":")
}, "")

# The deviance gained by fixing coefficient j at b; its roots are the profile interval.
profile_gap <- function(fit, j, b) {
  X <- model.matrix(fit)
  glm.fit(X[, -j, drop = FALSE], fit$y, fit$prior.weights, offset = b * X[, j],
          family = binomial(), control = TIGHT)$deviance - deviance(fit)
}
coefficients_of <- function(fit, per = list()) {
  s <- coef(summary(fit))
  names <- column_names(rownames(s), fit$xlevels)
  by_name(names, function(j) {
    bound <- function(side) uniroot(function(b) profile_gap(fit, j, b) - qchisq(.95, 1),
      s[j, 1] + side * s[j, 2] * c(1, 3.2), tol = s[j, 2] * 1e-8)$root
    step <- if (is.null(per[[names[j]]])) 1 else per[[names[j]]]
    low <- bound(-1); high <- bound(1)
    row <- list(estimate = s[j, 1], se = s[j, 2], z = s[j, 3], p_wald = s[j, 4],
                low = near(low, s[j, 2] * 1e-3), high = near(high, s[j, 2] * 1e-3))
    if (j == 1) return(row)
    gap <- profile_gap(fit, j, 0)
    if (gap < 100) row$p <- pchisq(gap, 1, lower.tail = FALSE)
    odds <- function(b) near(exp(b * step), exp(b * step) * s[j, 2] * step * 1e-3)
    c(row, list(odds_ratio = exp(s[j, 1] * step), or_low = odds(low), or_high = odds(high)))
  })
}
estimates_of <- function(fit, covariance = vcov(fit))
  by_name(column_names(names(coef(fit)), fit$xlevels), function(j)
    list(estimate = coef(fit)[[j]], se = sqrt(covariance[j, j])))
model_of <- function(fit, per = list()) {
  tests <- Anova(fit)
  list(estimator = "ml", terms = set_of(terms_of(fit)), n = nobs(fit), deviance = deviance(fit),
       null_deviance = fit$null.deviance, aic = AIC(fit), bic = BIC(fit),
       lr_test = list(statistic = fit$null.deviance - deviance(fit), df = fit$rank - 1),
       coefficients = coefficients_of(fit, per),
       term_tests = by_name(term_name(rownames(tests)), function(i)
         list(statistic = tests[i, 1], df = tests[i, 2])))
}

curvature_of <- function(fit, data, columns) by_name(columns, function(i) {
  wider <- logit(update(formula(fit), paste0(". ~ . + I(", columns[i], "^2)")), data)
  list(statistic = near(deviance(fit) - deviance(wider), 1e-4))
})
gvif_of <- function(fit) {
  v <- as.matrix(suppressMessages(vif(fit)))
  by_name(term_name(rownames(v)), function(i) list(gvif = v[i, 1]))
}
influence_of <- function(fit) {
  measures <- cbind(rstudent(fit), hatvalues(fit), cooks.distance(fit))
  rows <- sort(unique(c(apply(abs(measures), 2, function(m) order(-m)[1:2]))))
  by_name(rownames(measures)[rows], function(i)
    setNames(as.list(measures[rows[i], ]), c("studentized", "leverage", "cook")))
}
hosmer_lemeshow_of <- function(fit) {
  p <- fitted(fit)
  group <- droplevels(cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE))
  seen <- tapply(fit$y, group, sum); expected <- tapply(p, group, sum); n <- c(table(group))
  list(statistic = sum((seen - expected)^2 / (expected * (1 - expected / n))), df = nlevels(group) - 2)
}

confusion_of <- function(y, p, cut = 0.5) list(tp = sum(p >= cut & y), fp = sum(p >= cut & !y),
                                               fn = sum(p < cut & y), tn = sum(p < cut & !y))
curve_of <- function(y, p) roc(+y, p, direction = "<", levels = 0:1)
evaluation_of <- function(y, p, cut = 0.5) {
  m <- confusionMatrix(factor(+(p >= cut), 0:1), factor(+y, 0:1), positive = "1")
  area <- as.numeric(ci.auc(curve_of(y, p)))
  cuts <- sort(unique(p), decreasing = TRUE)
  hits <- vapply(cuts, function(k) sum(y[p >= k]), 0); called <- vapply(cuts, function(k) sum(p >= k), 0)
  score <- qlogis(p)
  list(confusion = confusion_of(y, p, cut),
       accuracy = list(value = m$overall[["Accuracy"]], low = m$overall[["AccuracyLower"]],
                       high = m$overall[["AccuracyUpper"]]),
       no_information_rate = value(m$overall["AccuracyNull"]), kappa = value(m$overall["Kappa"]),
       mcnemar_p = value(m$overall["McnemarPValue"]), sensitivity = value(m$byClass["Sensitivity"]),
       specificity = value(m$byClass["Specificity"]), precision = value(m$byClass["Precision"]),
       npv = value(m$byClass["Neg Pred Value"]), f1 = value(m$byClass["F1"]),
       balanced_accuracy = value(m$byClass["Balanced Accuracy"]),
       auc = list(value = area[2], low = area[1], high = area[3]),
       average_precision = value(sum(diff(c(0, hits / sum(y))) * hits / called)),
       brier = value(mean((y - p)^2)),
       calibration_intercept = list(value = near(coef(glm(y ~ offset(score), binomial)), 1e-4)),
       calibration_slope = list(value = near(coef(glm(y ~ score, binomial))[2], 1e-4)))
}
# Folds have different models, so ranks and the calibration slope are compared within folds.
cross_validation_of <- function(y, p, fold) {
  pairs <- tapply(y, fold, function(v) sum(v) * sum(!v))
  areas <- vapply(split(seq_along(y), fold), function(i) as.numeric(auc(curve_of(y[i], p[i]))), 0)
  c(evaluation_of(y, p)[c("confusion", "sensitivity", "specificity", "f1", "brier", "calibration_intercept")],
    list(auc = value(weighted.mean(areas, pairs)),
         calibration_slope = value(coef(glm(y ~ qlogis(p) + factor(fold), binomial))[2])))
}

stepwise <- function(formula, data, start, k) {
  full <- glm(formula, binomial, data)
  from <- if (start == "forward") do.call(glm, list(update(formula, . ~ 1), binomial, data))
          else do.call(glm, list(formula(full), binomial, data))
  stepAIC(from, list(upper = formula(full), lower = ~1), direction = "both", k = k, trace = FALSE)
}
every_subset <- function(formula, data) {
  full <- glm(formula, binomial, data)
  X <- model.matrix(full); names <- terms_of(full)
  masks <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(names))))
  fits <- apply(masks, 1, function(m) {
    keep <- attr(X, "assign") %in% c(0, which(m))
    c(glm.fit(X[, keep, drop = FALSE], full$y, family = binomial())$deviance, sum(keep))
  })
  function(k) names[masks[which.min(fits[1, ] + k * fits[2, ]), ]]
}
selection_of <- function(formula, data, best = every_subset(formula, data)) {
  out <- list()
  for (criterion in c("aic", "bic")) {
    k <- if (criterion == "aic") 2 else log(nrow(data))
    describe <- function(names) list(terms = set_of(names),
      criterion = AIC(logit(reformulate(names, formula[[2]]), data), k = k))
    if (!is.null(best)) out[[paste0("best_subset_", criterion)]] <- describe(best(k))
    for (start in c("forward", "backward"))
      out[[paste0(start, "_", criterion)]] <- describe(terms_of(stepwise(formula, data, start, k)))
  }
  out
}
lasso_of <- function(formula, data, folds) {
  full <- glm(formula, binomial, data)
  X <- model.matrix(full)[, -1]
  grid <- glmnet(X, full$y, "binomial")$lambda[1] * 1e-4^(0:99 / 99)
  cv <- cv.glmnet(X, full$y, family = "binomial", foldid = folds, lambda = grid, thresh = 1e-14)
  b <- as.matrix(coef(cv))[, 1]
  list(lambda_1se = cv$lambda.1se,
       terms = set_of(terms_of(full)[unique(attr(model.matrix(full), "assign")[b != 0])]),
       coefficients = by_name(column_names(names(b), full$xlevels), function(j)
         near(b[[j]], 1e-3 * abs(b[[j]]) + 1e-9)))
}

write_case <- function(folder, spec, expected) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  writeLines(trimws(spec), file.path(folder, "spec.yaml"))
  write_json(expected, file.path(folder, "expected.json"), auto_unbox = TRUE, digits = I(10),
             pretty = TRUE, null = "null")
  cat("wrote", folder, "\n")
}

table_path <- function(name) {
  example <- sprintf("../../examples/data/%s.csv", name)
  if (file.exists(example)) example else sprintf("../tables/%s.csv", name)
}
load_data <- function(name) read_data(table_path(name))
case <- function(name, data, spec, expected) write_case(file.path("cases", name),
  sprintf("data: {path: ../../%s}%s", table_path(data), spec), expected)
