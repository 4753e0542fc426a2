# Writes the cases for exposures and study designs. Run from this folder: Rscript studies.R
# It needs logistf, marginaleffects, mice, mitml, sandwich, survey and survival.
source("lib.R")
suppressMessages(for (p in c("splines", "survey", "survival")) library(p, character.only = TRUE))

tight <- glm.control(1e-13, 100)
fit_of <- function(terms, d, y = "death") do.call(glm, list(reformulate(c("1", terms), y), binomial, d, control = tight))
loosely <- function(x, share = 1e-3) near(x, abs(x) * share + 1e-12)
ratio_of <- function(estimate, bounds, step = 1) setNames(
  lapply(exp(step * c(estimate, bounds)), loosely), c("odds_ratio", "or_low", "or_high"))
profiled <- function(fit, name, step = 1) ratio_of(coef(fit)[[name]], suppressMessages(confint(fit, name)), step)
lr_p <- function(small, large) anova(small, large, test = "LRT")[2, "Pr(>Chi)"]
measure <- function(row, back = identity) setNames(
  lapply(back(c(row$estimate, row$conf.low, row$conf.high)), near, 1e-4), c("value", "low", "high"))
contrast_of <- function(fit, name, values, ...) {
  by <- function(how) marginaleffects::avg_comparisons(fit, variables = setNames(list(values), name), comparison = how, ...)
  ratio <- by("lnratioavg"); difference <- by("differenceavg"); away <- exp(abs(ratio$estimate))
  list(risk_ratio = measure(ratio, exp), risk_difference = measure(difference),
       number_needed = list(value = loosely(1 / abs(difference$estimate))),
       e_value = list(value = loosely(away + sqrt(away * (away - 1)))))
}
mean_pairwise <- function(groups, gap) mean(combn(levels(groups), 2, function(pair) gap(groups == pair[1], groups == pair[2])))
number_smd <- function(x, groups) mean_pairwise(groups, function(a, b)
  abs(mean(x[a]) - mean(x[b])) / sqrt((var(x[a]) + var(x[b])) / 2))
level_smd <- function(x, groups) mean_pairwise(groups, function(a, b) {
  p <- prop.table(table(x[a]))[-1]; q <- prop.table(table(x[b]))[-1]
  sqrt(mahalanobis(c(p), c(q), (diag(c(p + q), length(p)) - p %o% p - q %o% q) / 2))
})

d <- load_data("nhefs")
groups <- cut(d$wt71, c(-Inf, 60, 70, 80, Inf), right = FALSE)
d$band <- groups; d$trend <- ave(d$wt71, groups, FUN = median); d$older <- d$age >= median(d$age)
knots <- quantile(d$wt71, c(.05, .35, .65, .95)); basis <- function(v) ns(v, knots = knots[2:3], Boundary.knots = knots[c(1, 4)])
d$curve <- basis(d$wt71)[, ]; others <- c("sex", "age"); final <- fit_of(c("wt71", others), d); curved <- fit_of(c("curve", others), d)
point <- function(v) { k <- drop(basis(v) - basis(70)); b <- sum(k * coef(curved)[2:4])
  c(list(value = v), ratio_of(b, b + c(-1, 1) * qnorm(.975) * sqrt(drop(k %*% vcov(curved)[2:4, 2:4] %*% k)))) }
grouped <- fit_of(c("band", others), d); split <- fit_of(c("older", "older:wt71", others), d)
case("exposure-number", "nhefs", "
outcome: {column: death}
predictors: [sex, age]
variables: {wt71: {per: 10, reference: 70, at: [50, 110]}, age: {summary: mean}, smokeyrs: {summary: median}}
exposure: {column: wt71, cuts: [60, 70, 80], subgroups: [age], models: {Smoking: [smokeyrs, exercise]}}
table_one: {by: wt71}",
  list(table_one = list(rows = list(
         age = list(p = oneway.test(d$age ~ groups)$p.value, smd = number_smd(d$age, groups), overall = list(numbers = list(sd = sd(d$age)))),
         smokeyrs = list(p = kruskal.test(d$smokeyrs, groups)$p.value),
         exercise = list(p = chisq.test(d$exercise, groups)$p.value, smd = level_smd(d$exercise, groups)))),
       exposure = list(
         models = lapply(list(crude = NULL, Smoking = c("smokeyrs", "exercise"), final = others),
                         function(set) list(wt71 = profiled(fit_of(c("wt71", set), d), "wt71", 10))),
         groups = list(final = list(p_trend = lr_p(fit_of(others, d), fit_of(c("trend", others), d)),
           rows = c(list(list(n = sum(d$wt71 < 60))), lapply(names(coef(grouped))[2:4], profiled, fit = grouped)))),
         curve = list(p_overall = lr_p(fit_of(others, d), curved), p_nonlinear = lr_p(final, curved), points = lapply(c(50, 110), point)),
         subgroups = list(age = list(p_interaction = lr_p(fit_of(c("older", "wt71", others), d), split),
           levels = list(`<44` = list(wt71 = profiled(split, "olderFALSE:wt71", 10)), `≥44` = list(wt71 = profiled(split, "olderTRUE:wt71", 10))))),
         contrasts = list(`wt71=110` = contrast_of(final, "wt71", c(70, 110)), wt71 = contrast_of(final, "wt71", c(70, 80))))))

d$exercise <- factor(d$exercise, c("much", "moderate", "little")); d$rank <- as.integer(d$exercise)
final <- fit_of(c("exercise", others), d); split <- fit_of(c("sex", "sex:exercise", "age"), d)
case("exposure-ordered", "nhefs", "
outcome: {column: death}
predictors: [sex, age]
variables: {exercise: {levels: [much, moderate, little]}}
exposure: {column: exercise, subgroups: [sex]}",
  list(exposure = list(
    models = list(final = list(`exercise[little]` = profiled(final, "exerciselittle"))),
    tests = list(final = list(p = lr_p(fit_of(others, d), final))),
    groups = list(final = list(p_trend = lr_p(fit_of(others, d), fit_of(c("rank", others), d)))),
    subgroups = list(sex = list(p_interaction = lr_p(final, split),
      levels = list(male = list(`exercise[little]` = profiled(split, "sexmale:exerciselittle"))))),
    contrasts = list(`exercise[little]` = contrast_of(final, "exercise", c("much", "little"))))))

d <- load_data("indomethacin"); d$rx <- relevel(d$rx, "placebo"); d$y <- +(d$outcome == "yes")
final <- fit_of(c("rx", "risk"), d, "y")
case("exposure-trial", "indomethacin", "
outcome: {column: outcome}
predictors: [risk]
variables: {rx: {reference: placebo}, risk: {summary: mean}}
exposure: rx",
  list(table_one = list(rows = list(risk = list(p = t.test(risk ~ rx, d)$p.value, smd = number_smd(d$risk, d$rx)))),
       exposure = list(risks = list(placebo = value(mean(predict(final, transform(d, rx = "placebo"), "response")))),
                       contrasts = list(`rx[indomethacin]` = contrast_of(final, "rx", c("placebo", "indomethacin"))))))

firth <- function(formula) logistf::logistf(formula, d, control = logistf::logistf.control(xconv = 1e-9, gconv = 1e-9))
penalised <- function(fit, name) ratio_of(coef(fit)[[name]], confint(fit)[name, ])
case("exposure-firth", "indomethacin", "
outcome: {column: outcome}
predictors: [risk]
variables: {rx: {reference: placebo}}
exposure: {column: rx, subgroups: [sod]}
model: {estimator: firth}",
  list(exposure = list(
    models = list(crude = list(`rx[indomethacin]` = penalised(firth(y ~ rx), "rxindomethacin"))),
    subgroups = list(sod = list(p_interaction = loosely(firth(y ~ risk + rx * sod)$prob[["rxindomethacin:sodyes"]]),
      levels = list(no = list(`rx[indomethacin]` = penalised(firth(y ~ risk + sod + sod:rx), "sodno:rxindomethacin"))))))))

d <- load_data("respiratory"); d$person <- paste(d$center, d$id)
design <- svydesign(~person, weights = ~1, data = d); df <- degf(design)
robust <- function(formula) svyglm(formula, design, family = quasibinomial, control = tight)
by_wald <- function(fit, name, df) ratio_of(coef(fit)[[name]], coef(fit)[[name]] + c(-1, 1) * qt(.975, df) * SE(fit)[[name]])
final <- robust(outcome ~ treat + age + baseline)
case("exposure-clusters", "respiratory", "
outcome: {column: outcome}
predictors: [age, baseline]
cluster: [center, id]
variables: {age: {summary: median}}
exposure: {column: treat, subgroups: [baseline]}",
  list(table_one = list(rows = list(age = list(p = drop(svyranktest(age ~ treat, design)$p.value)),
                                    baseline = list(p = svychisq(~baseline + treat, design)$p.value[[1]]))),
       exposure = list(models = list(final = list(`treat[P]` = by_wald(final, "treatP", df))),
         subgroups = list(baseline = list(p_interaction = drop(regTermTest(robust(outcome ~ age + treat * baseline), ~treat:baseline, df = df)$p))),
         contrasts = list(`treat[P]` = contrast_of(final, "treat", c("A", "P"), df = df)))))

d <- load_data("schools"); design <- svydesign(~1, weights = ~pw, data = d)
final <- robust(sch.wide ~ stype + ell)
case("exposure-weights", "schools", "
outcome: {column: sch.wide}
predictors: [ell]
weights: {column: pw, kind: sampling}
variables: {ell: {summary: mean}}
exposure: stype
table_one: {by: sch.wide}",
  list(table_one = list(rows = list(
         ell = list(p = drop(svyttest(ell ~ sch.wide, design)$p.value),
                    groups = list(No = list(numbers = list(sd = sqrt(c(svyvar(~ell, subset(design, sch.wide == "No")))))))),
         stype = list(p = svychisq(~stype + sch.wide, design)$p.value[[1]]))),
       exposure = list(models = list(final = list(`stype[H]` = by_wald(final, "stypeH", final$df.residual))),
         contrasts = list(`stype[H]` = contrast_of(final, "stype", c("E", "H"), df = final$df.residual, wts = d$pw, newdata = d)))))

options(survey.lonely.psu = "adjust")
designed <- function(fit, df) list(df = df, coefficients = by_name(column_names(names(coef(fit)), fit$xlevels), function(j)
  list(estimate = coef(fit)[[j]], se = SE(fit)[[j]], low = coef(fit)[[j]] - qt(.975, df) * SE(fit)[[j]])))
term_p <- function(fit, term, df) list(p = drop(regTermTest(fit, term, df = df)$p))
SURVEY <- "
outcome: {column: HI_CHOL}
weights: {column: WTMEC2YR, kind: sampling}
strata: SDMVSTRA"
d <- load_data("nhanes"); whole <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = d)
design <- subset(whole, !is.na(HI_CHOL)); df <- degf(design); final <- robust(HI_CHOL ~ RIAGENDR + race + agecat)
case("survey-exposure", "nhanes", paste0(SURVEY, "
cluster: SDMVPSU
exposure: {column: RIAGENDR, subgroups: [race]}
predictors: [race, agecat]"),
  list(model = c(designed(final, df), list(strata = 15, term_tests = list(race = term_p(final, ~race, df)))),
       table_one = list(rows = list(race = list(p = svychisq(~race + RIAGENDR, design)$p.value[[1]]))),
       exposure = list(subgroups = list(race = list(p_interaction = term_p(robust(HI_CHOL ~ agecat + RIAGENDR * race), ~RIAGENDR:race, df)$p)),
         contrasts = list(`RIAGENDR[male]` = contrast_of(final, "RIAGENDR", c("female", "male"), df = df, wts = weights(design), newdata = design$variables)))))

design <- subset(whole, !is.na(HI_CHOL) & race == "other" & agecat == "60+")
write_case("cases/survey-subpopulation", paste0("data: {path: ../../../tables/nhanes.csv, where: {race: other, agecat: 60+}}", SURVEY, "
cluster: SDMVPSU
predictors: [RIAGENDR]"), list(model = designed(robust(HI_CHOL ~ RIAGENDR), degf(design))))

design <- subset(svydesign(~1, strata = ~SDMVSTRA, weights = ~WTMEC2YR, data = d), !is.na(HI_CHOL))
case("survey-without-units", "nhanes", paste0(SURVEY, "
predictors: [race]"), list(model = designed(robust(HI_CHOL ~ race), degf(design))))

d <- load_data("schools"); design <- svydesign(~1, strata = ~meals, weights = ~pw, data = d)
case("survey-lonely-strata", "schools", "
outcome: {column: sch.wide}
weights: {column: pw, kind: sampling}
strata: meals
predictors: [ell, stype]",
  list(model = designed(robust(sch.wide ~ ell + stype), degf(design)), findings = list(`$has` = list(list(code = "lonely_strata")))))

conditional <- function(terms, sets, d) clogit(reformulate(c(terms, sprintf("strata(%s)", sets)), "case"), d, eps = 1e-12, toler.chol = 1e-14)
lr_of <- function(small, large) 2 * (tail(large$loglik, 1) - tail(small$loglik, 1))
matched_of <- function(terms, sets, d) {
  fit <- conditional(terms, sets, d)
  list(estimator = "conditional", deviance = -2 * fit$loglik[2], aic = AIC(fit), bic = BIC(fit),
       term_tests = by_name(terms, function(j) list(statistic = lr_of(conditional(terms[-j], sets, d), fit))),
       coefficients = by_name(terms, function(j) {
         b <- coef(fit)[[j]]; se <- sqrt(vcov(fit)[j, j])
         gap <- function(at) lr_of(conditional(c(terms[-j], sprintf("offset(%.12f * %s)", at, terms[j])), sets, d), fit) - qchisq(.95, 1)
         bound <- function(side) near(uniroot(gap, b + side * se * c(1, 3), tol = 1e-9)$root, se * 1e-3)
         list(estimate = b, se = se, low = bound(-1), high = bound(1))
       }))
}
d <- load_data("infert"); terms <- c("spontaneous", "induced"); fit <- conditional(terms, "stratum", d)
moves <- residuals(clogit(case ~ spontaneous + induced + strata(stratum), d, method = "approximate"), "dfbeta", collapse = d$stratum)
cook <- rowSums((moves %*% solve(vcov(fit))) * moves) / 2
case("matched-one-case", "infert", "
outcome: {column: case}
matched: stratum
predictors: [spontaneous, induced, age]",
  list(model = matched_of(terms, "stratum", d), findings = list(`$has` = list(list(code = "constant_in_sets", term = "age"))),
       diagnostics = list(influential_sets = setNames(list(list(cook = max(cook))), match(which.max(cook), d$stratum)))))

terms <- c("spontaneous", "induced", "parity", "age"); subsets <- unlist(lapply(1:4, combn, x = terms, simplify = FALSE), FALSE)
aic <- vapply(subsets, function(own) AIC(conditional(own, "education", d)), 0)
case("matched-several-cases", "infert", "
outcome: {column: case}
matched: education
predictors: [spontaneous, induced, parity, age]
selection: {methods: [best_subset_aic, backward_aic]}",
  list(model = matched_of(terms, "education", d), selection = sapply(c("best_subset_aic", "backward_aic"), simplify = FALSE,
       function(method) list(terms = set_of(subsets[[which.min(aic)]]), criterion = min(aic)))))

d <- load_data("nhefs"); d$case <- d$death
case("matched-large-sets", "nhefs", "
outcome: {column: death}
matched: sex
predictors: [smokeyrs, smokeintensity]", list(model = matched_of(c("smokeyrs", "smokeintensity"), "sex", d)[c("deviance", "term_tests")]))

# Imputations are random, so these agree to a share of a standard error.
d <- load_data("wards"); set.seed(1)
fits <- with(mice::mice(d, 200, maxit = 10, printFlag = FALSE), glm(died ~ severity + age + ward + exposed, binomial))
pooled <- mice::pool(fits)$pooled
case("imputation-wards", "wards", "
outcome: {column: died}
missing: {kind: multiple, imputations: 100}",
  list(model = list(coefficients = by_name(column_names(as.character(pooled$term), list(ward = levels(d$ward))), function(j) {
    se <- sqrt(pooled$t[j])
    list(estimate = near(pooled$estimate[j], se / 3), se = near(se, se / 10), fmi = near(pooled$fmi[j], 0.12))
  }))))

# Pooling itself is exact, given the fits.
fits <- fits$analyses[1:6]; pooled <- mice::pool(mice::as.mira(fits))$pooled; wards <- grep("ward", pooled$term, value = TRUE)
test <- mitml::testConstraints(fits, constraints = wards, df.com = df.residual(fits[[1]]))$test
write_json(list(betas = t(sapply(fits, coef)), covariances = lapply(fits, vcov), complete_df = df.residual(fits[[1]]),
                se = sqrt(pooled$t), df = pooled$df, fmi = pooled$fmi, tested = match(wards, pooled$term) - 1,
                f = test[[1, "F.value"]], residual_df = test[[1, "df2"]]), "pooling.json", auto_unbox = TRUE, digits = I(12))

d <- load_data("mroz"); d$y <- +(d$lfp == "yes"); fit <- fit_of(c("k5", "age"), d, "y")
shift <- qlogis(0.1) - qlogis(mean(d$y)); p <- plogis(predict(fit) + shift); w <- ifelse(d$y, 0.1 / mean(d$y), 0.9 / mean(1 - d$y))
case("population-rate", "mroz", "
outcome: {column: lfp, population_rate: 0.1}
predictors: [k5, age]
threshold: 0.1",
  list(model = list(coefficients = list(`(Intercept)` = list(estimate = coef(fit)[[1]] + shift), k5 = estimates_of(fit)$k5)),
       marginal_effects = list(age = list(estimate = weighted.mean(p * (1 - p), w) * coef(fit)[["age"]])),
       evaluation = list(train = list(brier = value(weighted.mean((d$y - p)^2, w)), prevalence = value(0.1),
                                      precision = value(weighted.mean(d$y[p >= 0.1], w[p >= 0.1]))))))
