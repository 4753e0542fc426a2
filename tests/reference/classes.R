# Writes the cases for nominal and ordinal outcomes. Run from this folder: Rscript classes.R
# It needs marginaleffects, nnet, ordinal and survey.
source("lib.R")
suppressMessages(for (p in c("nnet", "ordinal", "survey")) library(p, character.only = TRUE))

roughly <- function(x, share = 2e-3) near(x, abs(x) * share + 1e-7)
nominal <- function(formula, data) do.call(multinom, list(formula, data, trace = FALSE, reltol = 1e-16, abstol = 0, maxit = 5000, Hess = TRUE))
d <- load_data("election"); train <- subset(d, sample == "train"); test <- subset(d, sample == "test")
formula <- vote ~ age + Blair + Hague + Europe + gender; fit <- nominal(formula, train); classes <- levels(d$vote)
X <- model.matrix(formula, train); names <- column_names(colnames(X), fit$xlevels); se <- summary(fit)$standard.errors

# The deviance with one coefficient held at b; its roots are the profile interval.
profile <- function(class, j) {
  Y <- class.ind(train$vote); held <- class + 2 * (j - 1); best <- c(coef(fit))
  chances <- function(all) prop.table(exp(cbind(0, X %*% t(matrix(all, 2)))), 1)
  gap <- function(b) optim(best[-held], function(x) -2 * sum(Y * log(chances(append(x, b, held - 1)))),
    function(x) (-2 * c(t(Y - chances(append(x, b, held - 1)))[-1, ] %*% X))[-held], method = "BFGS",
    control = list(reltol = 1e-15, maxit = 1000, parscale = c(se)[-held]))$value - deviance(fit) - qchisq(.95, 1)
  lapply(c(low = -1, high = 1), function(side) near(uniroot(gap, best[held] + side * se[class, j] * c(1, 3), tol = 1e-8)$root, se[class, j] * 2e-3))
}
p <- predict(fit, test, "probs"); m <- confusionMatrix(predict(fit, test), test$vote); tests <- Anova(fit)
areas <- lapply(classes, function(k) as.numeric(ci.auc(curve_of(test$vote == k, p[, k]))))
slopes <- marginaleffects::avg_slopes(fit, variables = c("Blair", "gender"), newdata = train)
effect <- function(k, name) with(subset(slopes, group == k & term == name), list(estimate = roughly(estimate), se = roughly(std.error)))
scenario <- marginaleffects::predictions(fit, newdata = data.frame(age = 40, Blair = 2, Hague = 4, Europe = 6, gender = "male"))
case("nominal-election", "election", "
outcome: {column: vote, kind: nominal}
predictors: [age, Blair, Hague, Europe, gender]
validation: {column: sample}
selection: {methods: [backward_bic, best_subset_bic]}
scenarios: [{age: 40, Blair: 2, Hague: 4, Europe: 6, gender: male}]",
  list(model = list(deviance = deviance(fit), aic = AIC(fit), bic = BIC(fit),
         term_tests = by_name(rownames(tests), function(i) list(statistic = near(tests[i, 1], 2e-3), df = tests[i, 2])),
         classes = by_name(classes[-1], function(k) list(coefficients = by_name(names, function(j)
           c(list(estimate = near(coef(fit)[k, j], se[k, j] * 1e-3), se = roughly(se[k, j])), if (j == 3) profile(k, j)))))),
       selection = sapply(c("backward_bic", "best_subset_bic"), simplify = FALSE, function(method)
         list(terms = set_of(terms_of(stepAIC(fit, k = log(nrow(train)), trace = 0))))),
       diagnostics = list(curvature = list(Europe = list(df = 2,
         statistic = near(deviance(fit) - deviance(nominal(update(formula, ~ . + I(Europe^2)), train)), 2e-3)))),
       classes = by_name(classes, function(k) list(
         marginal_effects = list(Blair = effect(classes[k], "Blair"), `gender[male]` = effect(classes[k], "gender")),
         scenarios = list(with(scenario[k, ], list(probability = roughly(estimate),
           low = roughly(plogis(qlogis(estimate) - qnorm(.975) * std.error / (estimate * (1 - estimate))))))))),
       evaluation = list(test = list(
         matrix = by_name(classes, function(k) as.list(m$table[, k])), kappa = value(m$overall["Kappa"]),
         accuracy = list(value = m$overall[["Accuracy"]], low = m$overall[["AccuracyLower"]]),
         macro_f1 = value(mean(m$byClass[, "F1"])), macro_precision = value(mean(m$byClass[, "Precision"])),
         auc = list(value = near(mean(sapply(areas, `[`, 2)), 2e-4)), brier = value(mean(rowSums((class.ind(test$vote) - p)^2)) / 2),
         classes = by_name(classes, function(k) list(specificity = value(m$byClass[k, "Specificity"]),
           auc = list(low = near(areas[[k]][1], 2e-4))))))))

X <- model.matrix(vote ~ age + Blair + Hague + Europe + gender + political_knowledge, d)[, -1]
folds <- d$economic_cond_household; grouped <- function(f, ...) f(X, d$vote, family = "multinomial", type.multinomial = "grouped", ...)
cv <- grouped(cv.glmnet, foldid = folds, thresh = 1e-14, lambda = grouped(glmnet)$lambda[1] * 1e-4^(0:99 / 99))
b <- sapply(coef(cv), as.matrix); b <- b[, 2] - b[, 1]
case("nominal-lasso", "election", "
outcome: {column: vote, kind: nominal}
predictors: [age, Blair, Hague, Europe, gender, political_knowledge]
selection: {methods: [lasso], lasso: {fold_column: economic_cond_household}}",
  list(selection = list(lasso = list(lambda_1se = cv$lambda.1se,
    coefficients = by_name(paste0("Labour: ", c("(Intercept)", column_names(colnames(X), fit$xlevels))), function(j) roughly(b[j]))))))

d$rating <- ordered(d$economic_cond_national); fit <- clm(rating ~ gender + age + Blair, data = d, control = list(gradTol = 1e-10))
bounds <- confint(fit); se <- sqrt(diag(vcov(fit))); score <- drop(model.matrix(fit)$X[, -1] %*% fit$beta)
polr_fit <- polr(rating ~ gender + age + Blair, d, Hess = TRUE, start = c(fit$beta, fit$alpha), control = list(reltol = 1e-14))
predicted <- as.integer(predict(polr_fit)); apart <- outer(1:5, 1:5, "-")^2; seen <- table(d$rating, factor(predicted, 1:5))
risks <- subset(marginaleffects::avg_comparisons(polr_fit, variables = "gender"), group == "4")
upper <- logit(I(rating > 3) ~ gender + age + Blair, d)
case("ordinal-exposure", "election", "
outcome: {column: economic_cond_national, kind: ordinal}
exposure: {column: gender, subgroups: [vote]}
predictors: [age, Blair]",
  list(model = list(deviance = -2 * fit$logLik, aic = AIC(fit),
         cutpoints = by_name(names(fit$alpha), function(j) list(estimate = fit$alpha[[j]], se = se[[j]])),
         coefficients = by_name(c("gender[male]", "age", "Blair"), function(j) list(estimate = fit$beta[[j]], se = se[[4 + j]],
           low = near(bounds[j, 1], se[[4 + j]] * 2e-3), high = near(bounds[j, 2], se[[4 + j]] * 2e-3)))),
       exposure = list(subgroups = list(vote = list(p_interaction =
         anova(update(fit, ~ . + vote), update(fit, ~ . + vote * gender))[2, "Pr(>Chisq)"]))),
       classes = list(`4` = list(exposure = list(contrasts = list(`gender[male]` = list(
         risk_difference = list(value = roughly(risks$estimate), low = near(risks$conf.low, 1e-4))))))),
       diagnostics = list(gvif = gvif_of(polr_fit), proportional_odds = list(odds_ratios = list(list(splits = list(`3|4` = value(exp(coef(upper)[2]))))))),
       evaluation = list(train = list(
         concordance = value(survival::concordance(d$economic_cond_national ~ score)$concordance),
         weighted_kappa = value(1 - sum(apart * seen) / sum(apart * (rowSums(seen) %o% colSums(seen)) / sum(seen)))))))

# Brant's statistic as he defines it, on the table with its counts expanded.
d <- load_data("housing"); d$Sat <- ordered(d$Sat, c("Low", "Medium", "High")); d <- d[rep(seq_len(nrow(d)), d$Freq), ]
fits <- lapply(1:2, function(k) logit(I(above) ~ Infl + Type + Cont, transform(d, above = as.integer(Sat) > k))); X <- model.matrix(fits[[1]])
between <- vcov(fits[[1]]) %*% crossprod(X, X * fitted(fits[[2]]) * (1 - fitted(fits[[1]]))) %*% vcov(fits[[2]])
V <- vcov(fits[[1]]) + vcov(fits[[2]]) - between - t(between); gaps <- coef(fits[[1]]) - coef(fits[[2]])
brant <- function(j) list(statistic = drop(gaps[j] %*% solve(V[j, j], gaps[j])), df = length(j))
case("ordinal-counts", "housing", "
outcome: {column: Sat, kind: ordinal}
variables: {Sat: {levels: [Low, Medium, High]}}
weights: {column: Freq, kind: frequency}",
  list(model = list(deviance = deviance(polr(Sat ~ Infl + Type + Cont, d))),
       diagnostics = list(proportional_odds = c(brant(2:7), list(terms = list(Type = brant(4:6)))))))

d <- load_data("nhanes"); d$agecat <- ordered(d$agecat)
design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = d)
fit <- svyolr(agecat ~ race + RIAGENDR, design)
case("ordinal-survey", "nhanes", "
outcome: {column: agecat, kind: ordinal}
variables: {agecat: {levels: [0-19, 20-39, 40-59, 60+]}}
predictors: [race, RIAGENDR]
weights: {column: WTMEC2YR, kind: sampling}
strata: SDMVSTRA
cluster: SDMVPSU",
  list(model = list(df = 16, cutpoints = by_name(names(fit$zeta), function(j) list(se = roughly(SE(fit)[[4 + j]], 5e-3))),
    coefficients = by_name(column_names(names(fit$coefficients), fit$xlevels), function(j)
      list(estimate = near(coef(fit)[[j]], 5e-4), se = roughly(SE(fit)[[j]], 5e-3))))))
