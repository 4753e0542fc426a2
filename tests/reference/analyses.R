# Writes cases/*. Run from this folder: Rscript analyses.R
# Besides lib.R's packages it needs logistf, marginaleffects and survey.
source("lib.R")

d <- load_data("default")
fit <- logit(default ~ student + balance + income, d)
profiles <- data.frame(student = c("Yes", "No"), balance = 1500, income = 40000)
case("default", "default", "
outcome: {column: default, event: Yes}
variables:
  income: {label: Annual income, unit: USD, per: 1000}
scenarios:
  - {student: Yes, balance: 1500, income: 40000}
  - {student: No, balance: 1500, income: 40000}
effects:
  - {x: balance, color: student}",
  list(data = list(rows_read = 10000, rows_used = 10000, events = 333, event = "Yes"),
       model = model_of(fit, list(income = 1000)),
       crude = list(`student[Yes]` = list(odds_ratio = exp(coef(logit(default ~ student, d))[[2]]))),
       scenarios = lapply(unname(predict(fit, profiles, type = "response")), function(p) list(probability = p))))

d <- load_data("creditcard")
fit <- logit(card ~ reports + income + owner + selfemp + dependents + majorcards, d)
slopes <- as.data.frame(marginaleffects::avg_slopes(fit))
case("creditcard", "creditcard", "
outcome: {column: card}
predictors: [reports, income, owner, selfemp, dependents, majorcards]
effects:
  - {x: income, scale: odds}
  - {x: income, scale: log_odds}",
  list(model = model_of(fit),
       marginal_effects = by_name(ifelse(slopes$contrast == "yes - no", paste0(slopes$term, "[yes]"), slopes$term),
         function(i) list(estimate = near(slopes$estimate[i], 1e-5), se = near(slopes$std.error[i], 1e-5)))))

m <- load_data("mroz")
full <- lfp ~ k5 + k618 + age + wc + hc + lwg + inc
chosen <- lfp ~ k5 + age + wc + lwg + inc
fit <- logit(chosen, m)
case("mroz-selection", "mroz", "
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
selection:
  methods: [best_subset_aic, best_subset_bic, forward_aic, backward_aic, forward_bic, backward_bic, lasso]
  use: best_subset_bic
  lasso: {fold_column: fold}
effects:
  - {x: k5, color: wc}
  - {x: lwg, color: k5, facet: wc}
  - {x: lwg, color: k5, line: wc}
  - {x: lwg, y: inc, facet: k5, at: {wc: yes}}",
  list(selection = c(selection_of(full, m), list(lasso = lasso_of(full, m, m$fold))), model = model_of(fit),
       diagnostics = list(curvature = curvature_of(fit, m, c("k5", "age", "lwg", "inc")),
                          hosmer_lemeshow = hosmer_lemeshow_of(fit)),
       findings = has(list(list(code = "curvature", term = "lwg")))))

fit <- logit(lfp ~ k5 + age + wc + lwg + inc + I(lwg^2), m)
criteria <- function(formula) { f <- logit(formula, m); list(aic = AIC(f), bic = BIC(f)) }
case("mroz-quadratic", "mroz", "
outcome: {column: lfp, event: yes}
predictors: [k5, age, wc, lwg, inc, {square: lwg}]
compare:
  linear: [k5, age, wc, lwg, inc]
  no_college: [k5, age, lwg, inc, {square: lwg}]",
  list(model = list(coefficients = coefficients_of(fit), aic = AIC(fit), bic = BIC(fit)),
       comparison = list(linear = criteria(chosen), no_college = criteria(lfp ~ k5 + age + lwg + inc + I(lwg^2))),
       diagnostics = list(gvif = gvif_of(fit), influence = influence_of(fit))))

train <- m[m$sample == "train", ]; test <- m[m$sample == "test", ]
start <- stepwise(full, train, "backward", log(nrow(train)))
refined <- stepAIC(start, list(upper = update(formula(start), . ~ . + I(k5^2) + I(age^2) + I(lwg^2) + I(inc^2))),
                   k = log(nrow(train)), trace = FALSE)
fit <- logit(formula(refined), train)
case("mroz-holdout", "mroz", "
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {column: sample}
selection: {methods: [backward_bic], use: backward_bic, refine: true}",
  list(model = list(terms = set_of(terms_of(fit)), n = 603, aic = AIC(fit), coefficients = coefficients_of(fit)),
       evaluation = list(train = evaluation_of(train$lfp == "yes", fitted(fit)),
                         test = evaluation_of(test$lfp == "yes", predict(fit, test, type = "response")))))

held_out <- numeric(nrow(m))
for (k in 1:10) held_out[m$fold == k] <- predict(stepwise(full, m[m$fold != k, ], "backward", 2),
                                                 m[m$fold == k, ], type = "response")
case("mroz-cross-validation", "mroz", "
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {fold_column: fold}
selection: {methods: [backward_aic], use: backward_aic}",
  list(evaluation = list(cross_validation = cross_validation_of(m$lfp == "yes", held_out, m$fold))))

fit <- logit(lfp ~ k5 + wc + k5:wc + log(age) + splines::ns(inc, knots = quantile(inc, c(.35, .65)),
             Boundary.knots = quantile(inc, c(.05, .95))), m)
case("mroz-terms", "mroz", "
outcome: {column: lfp, event: yes}
predictors: [k5, wc, {interaction: [k5, wc]}, {log: age}, {spline: inc, knots: 4}]",
  list(model = list(terms = set_of(c("k5", "wc", "k5:wc", "log(age)", "spline(inc)")), deviance = deviance(fit),
                    aic = AIC(fit), coefficients = estimates_of(fit)[c("k5", "wc[yes]", "k5:wc[yes]", "log(age)")])))

d <- load_data("caravan")
fit <- glm(Purchase ~ ., binomial, d[d$sample == "train", names(d) != "sample"])
p <- predict(fit, d, type = "response"); y <- d$Purchase == "Yes"
valid <- d$sample == "validation"; test <- d$sample == "test"
cut <- coords(curve_of(y[valid], p[valid]), "best")$threshold
case("caravan", "caravan", "
outcome: {column: Purchase, event: Yes}
model: {estimator: ml}
validation: {column: sample}
threshold: youden
rebalancing: {methods: [weights, oversample, undersample, smote]}",
  list(model = list(estimator = "ml", n = 4076, deviance = near(deviance(fit), 0.01)),
       findings = has(list(list(code = "separation"))), threshold = list(value = near(cut, 1e-5)),
       evaluation = list(validation = list(confusion = confusion_of(y[valid], p[valid], cut)),
                         test = list(confusion = confusion_of(y[test], p[test], cut))),
       rebalancing = list(none = list(test = list(confusion = confusion_of(y[test], p[test]))),
                          threshold = list(test = list(confusion = confusion_of(y[test], p[test], cut))),
                          smote = list(test = list(sensitivity = list(value = between(.45, .72)),
                                                   specificity = list(value = between(.66, .80)))))))

d <- na.omit(load_data("hmda"))
train <- d[d$sample == "train", names(d) != "sample"]; test <- d[d$sample == "test", ]
plain <- logit(deny ~ ., train)
weighted <- logit(deny ~ ., train, weights = ifelse(train$deny == "no", 3, 22))
both <- function(fit) list(train = evaluation_of(train$deny == "yes", fitted(fit)),
                           test = evaluation_of(test$deny == "yes", predict(fit, test, type = "response")))
random <- list(train = list(auc = list(value = between(.79, .84)), sensitivity = list(value = between(.6, .78)),
                            calibration_intercept = list(value = between(-2.4, -1.6))))
case("hmda-rebalancing", "hmda", "
outcome: {column: deny, event: yes}
validation: {column: sample}
rebalancing:
  methods: [weights, oversample, undersample, smote, rose]
  class_weights: {no: 3, yes: 22}",
  list(data = list(rows_read = 2381, rows_used = 2380), model = list(coefficients = estimates_of(plain)),
       rebalancing = list(none = both(plain),
         weights = c(both(weighted), list(coefficients = lapply(estimates_of(weighted), `[[`, "estimate"))),
         oversample = c(random, list(events = 1948, non_events = 1948)),
         undersample = c(random, list(events = 265, non_events = 265)), smote = random, rose = random)))

firth <- logistf::logistf(HG ~ NV + PI + EH, load_data("endometrial"),
  control = logistf::logistf.control(maxit = 500, lconv = 1e-10, gconv = 1e-10, xconv = 1e-10),
  plcontrol = logistf::logistpl.control(maxit = 2000, lconv = 1e-10, xconv = 1e-10))
case("endometrial-separation", "endometrial", "
outcome: {column: HG}",
  list(findings = has(list(list(code = "separation", term = "NV"))),
       evaluation = list(train = list(calibration_intercept = list(value = near(0, 1e-4)))),
       model = list(estimator = "firth", coefficients = by_name(names(coef(firth)), function(j)
         list(estimate = coef(firth)[[j]], low = near(firth$ci.lower[j], 1e-3),
              high = near(firth$ci.upper[j], 1e-3), p = near(firth$prob[j], 1e-5))))))
case("endometrial-ml", "endometrial", "
outcome: {column: HG}
model: {estimator: ml}",
  list(model = list(estimator = "ml", coefficients = list(
    NV = list(estimate = NULL, odds_ratio = NULL),
    EH = list(estimate = coef(logit(HG ~ NV + PI + EH, load_data("endometrial")))[["EH"]])))))
case("wdbc-separation", "wdbc", "
outcome: {column: diagnosis, event: malignant}",
  list(model = list(estimator = "firth"), findings = has(list(list(code = "separation"))),
       evaluation = list(cross_validation = list(auc = list(value = between(.96, .999))))))

d <- load_data("attrition")
numbers <- names(d)[vapply(d, is.numeric, NA)][1:9]
formula <- reformulate(c(numbers, "JobRole", "OverTime", "MaritalStatus"), "Attrition")
case("attrition-factors", "attrition", sprintf("
outcome: {column: Attrition}
predictors: [%s]
selection:
  methods: [best_subset_aic, best_subset_bic, forward_aic, backward_aic, forward_bic, backward_bic]",
  paste(labels(terms(formula)), collapse = ", ")),
  list(selection = selection_of(formula, d), model = model_of(logit(formula, d)),
       diagnostics = list(gvif = gvif_of(logit(formula, d)))))

expanded <- function(fit, y) c(model_of(fit)[c("n", "deviance", "aic", "bic", "coefficients")])
area <- function(fit) list(train = list(auc = value(as.numeric(auc(curve_of(fit$y, fitted(fit)))))))
d <- load_data("admissions")
fit <- logit(I(Admit == "Admitted") ~ Gender + Dept, d[rep(seq_len(nrow(d)), d$Freq), ])
case("admissions-frequency", "admissions", "
outcome: {column: Admit, event: Admitted}
weights: {column: Freq, kind: frequency}", list(model = expanded(fit), evaluation = area(fit)))

d <- load_data("esoph")
rows <- rbind(cbind(d[rep(seq_len(nrow(d)), d$ncases), ], y = 1), cbind(d[rep(seq_len(nrow(d)), d$ncontrols), ], y = 0))
fit <- logit(y ~ alcgp + tobgp, rows)
case("esoph-counts", "esoph", "
outcome: {events: ncases, non_events: ncontrols}
predictors: [alcgp, tobgp]", list(model = expanded(fit), evaluation = area(fit)))

d <- load_data("respiratory")
fit <- logit(outcome ~ treat + sex + age + baseline, d)
case("respiratory-cluster", "respiratory", "
outcome: {column: outcome}
predictors: [treat, sex, age, baseline]
cluster: [center, id]",
  list(model = list(intervals = "wald",
       coefficients = estimates_of(fit, vcovCL(fit, paste(d$center, d$id), type = "HC0")))))

fit <- survey::svyglm(sch.wide ~ ell + meals + mobility + stype, family = quasibinomial, control = TIGHT,
                      design = survey::svydesign(~1, weights = ~pw, data = load_data("schools")))
case("schools-sampling", "schools", "
outcome: {column: sch.wide}
weights: {column: pw, kind: sampling}", list(model = list(intervals = "wald", coefficients = estimates_of(fit))))

set.seed(4)
noise <- data.frame(y = rbinom(300, 1, .3), matrix(round(rnorm(300 * 50), 3), 300))
write.csv(noise, "../tables/noise.csv", row.names = FALSE, quote = FALSE)
chance <- list(cross_validation = list(auc = list(value = between(.33, .6))))
case("noise-no-leak", "noise", "
outcome: {column: y}
selection: {methods: [forward_aic], use: forward_aic}
rebalancing: {methods: [oversample, smote]}",
  list(evaluation = c(chance, list(train = list(auc = list(value = between(.66, 1))))),
       rebalancing = list(oversample = chance, smote = chance)))

visits <- cbind(person = sprintf("P%03d", 1:100), noise[1:100, 1:21])[rep(1:100, each = 6), ]
write.csv(visits, "../tables/visits.csv", row.names = FALSE, quote = FALSE)
case("repeated-subjects", "visits", "
outcome: {column: y}
id: person", list(model = list(intervals = "wald"), `$not_in_html` = I(sprintf("P%03d", 1:100)),
                  evaluation = list(cross_validation = list(auc = list(value = between(.25, .72))))))
