# Writes the cases for interactions, offsets, robust inference, Firth and the lasso's measures.
# Run from this folder: Rscript designs.R. It needs the same packages as analyses.R.
source("lib.R")

margins_of <- function(slopes, names) by_name(names, function(i)
  list(estimate = near(slopes$estimate[i], 1e-5), se = near(slopes$std.error[i], 1e-5)))
between_values <- function(fit, a, b) {
  rows <- model.matrix(delete.response(terms(fit)), rbind(a, b), xlev = fit$xlevels)
  contrast <- rows[1, ] - rows[2, ]
  estimate <- sum(contrast * coef(fit))
  half <- qnorm(.975) * sqrt(drop(contrast %*% vcov(fit) %*% contrast))
  list(adjusted = list(value = exp(estimate), low = exp(estimate - half), high = exp(estimate + half)))
}

m <- load_data("mroz")
fit <- logit(lfp ~ k5 + age + I(age^2) + wc + hc + inc + k5:wc + wc:hc + age:inc, m)
slopes <- as.data.frame(marginaleffects::avg_slopes(fit))
case("mroz-interactions", "mroz", "
outcome: {column: lfp}
predictors: [k5, age, {square: age}, wc, hc, inc, {interaction: [k5, wc]}, {interaction: [wc, hc]}, {interaction: [age, inc]}]",
  list(model = model_of(fit), diagnostics = list(gvif = gvif_of(fit), influence = influence_of(fit)),
       marginal_effects = margins_of(slopes, ifelse(slopes$term %in% c("wc", "hc"), paste0(slopes$term, "[yes]"), slopes$term))))

fit <- logit(lfp ~ k5 * wc + inc, m)
row <- function(k5, wc) data.frame(k5 = k5, wc = factor(wc, c("no", "yes")), inc = 20)
prediction <- predict(fit, row(1, "yes"), se.fit = TRUE)
case("mroz-within-levels", "mroz", "
outcome: {column: lfp}
predictors: [{interaction: [k5, wc]}, inc]
model: {intervals: wald}
scenarios: [{k5: 1, wc: yes, inc: 20}]",
  list(odds_ratios = list(k5 = list(rows = list(between_values(fit, row(1, "no"), row(0, "no")),
                                                between_values(fit, row(1, "yes"), row(0, "yes"))))),
       scenarios = list(as.list(setNames(plogis(prediction$fit + c(0, -1, 1) * qnorm(.975) * prediction$se.fit),
                                         c("probability", "low", "high"))))))

fit <- logit(lfp ~ k5 + cut(age, c(-Inf, 40, 50, Inf), right = FALSE) + offset(lwg), m)
link <- logit(update(formula(fit), . ~ . + square), cbind(m, square = predict(fit)^2))
case("mroz-offset-bins", "mroz", "
outcome: {column: lfp}
predictors: [k5, {bins: age, cuts: [40, 50]}]
offset: lwg",
  list(model = list(deviance = deviance(fit), null_deviance = fit$null.deviance, aic = AIC(fit),
                    coefficients = setNames(estimates_of(fit), c("(Intercept)", "k5", "bins(age)[40–<50]", "bins(age)[≥50]"))),
       diagnostics = list(link_test = list(statistic = near(deviance(fit) - deviance(link), 1e-4)))))

full <- lfp ~ k5 + k618 + age + wc + hc + lwg + inc
X <- model.matrix(full, m)[, -1]
grid <- glmnet(X, m$lfp, "binomial")$lambda[1] * 1e-4^(0:99 / 99)
for (measure in c("class", "auc")) {
  cv <- cv.glmnet(X, m$lfp, family = "binomial", foldid = m$fold, lambda = grid, type.measure = measure, thresh = 1e-14)
  case(paste0("mroz-lasso-", measure), "mroz", sprintf("
outcome: {column: lfp}
predictors: [k5, k618, age, wc, hc, lwg, inc]
selection: {methods: [lasso], lasso: {fold_column: fold, measure: %s, rule: min}}", measure),
    list(selection = list(lasso = list(lambda_min = cv$lambda.min, lambda_1se = cv$lambda.1se,
                                       criterion = cv$cvm[cv$lambda == cv$lambda.min]))))
}

train <- m[m$sample == "train", ]
big <- logit(full, train); small <- logit(lfp ~ k5 + age, train)
case("mroz-rivals", "mroz", "
outcome: {column: lfp}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {column: sample}
compare: {small: [k5, age]}",
  list(comparison = list(small = list(aic = AIC(small), lr_test = list(
    statistic = deviance(small) - deviance(big), df = 5)))))

d <- load_data("attrition")
formula <- Attrition ~ Age + Department + JobRole + OverTime + MonthlyIncome
firth <- logistf::logistf(formula, d, control = logistf::logistf.control(maxit = 500, lconv = 1e-10, gconv = 1e-10, xconv = 1e-10),
                          plcontrol = logistf::logistpl.control(maxit = 2000, lconv = 1e-10, xconv = 1e-10))
names <- column_names(names(coef(firth)), logit(formula, d)$xlevels)
case("attrition-firth", "attrition", "
outcome: {column: Attrition}
predictors: [Age, Department, JobRole, OverTime, MonthlyIncome]",
  list(model = list(estimator = "firth", coefficients = by_name(names, function(j) {
    se <- sqrt(firth$var[j, j])
    list(estimate = coef(firth)[[j]], se = se, low = near(firth$ci.lower[j], se * 1e-3),
         high = near(firth$ci.upper[j], se * 1e-3), p = near(firth$prob[j], 1e-5))
  }))))

design <- survey::svydesign(~1, weights = ~pw, data = load_data("schools"))
fit <- survey::svyglm(sch.wide ~ ell + meals + stype, design, family = quasibinomial, control = TIGHT)
bounds <- confint(fit)
case("schools-intervals", "schools", "
outcome: {column: sch.wide}
predictors: [ell, meals, stype]
weights: {column: pw, kind: sampling}",
  list(model = list(aic = NULL, coefficients = by_name(column_names(names(coef(fit)), fit$xlevels), function(j)
    list(low = bounds[j, 1], high = bounds[j, 2], p = coef(summary(fit))[j, 4])),
    term_tests = list(stype = list(p = drop(survey::regTermTest(fit, ~stype)$p))))))

d <- load_data("respiratory")
fit <- logit(outcome ~ treat * baseline + age, d)
covariance <- vcovCL(fit, paste(d$center, d$id), type = "HC0")
tests <- Anova(fit, test.statistic = "Wald", vcov. = covariance)
half <- qt(.975, 110) * sqrt(diag(covariance))
case("respiratory-intervals", "respiratory", "
outcome: {column: outcome}
predictors: [{interaction: [treat, baseline]}, age]
cluster: [center, id]",
  list(data = list(clusters = 111),
       model = list(coefficients = by_name(column_names(names(coef(fit)), fit$xlevels), function(j)
         list(low = coef(fit)[[j]] - half[[j]], high = coef(fit)[[j]] + half[[j]])),
         term_tests = by_name(rownames(tests), function(i) list(statistic = tests[i, "Chisq"])))))
