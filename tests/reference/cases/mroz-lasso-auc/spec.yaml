data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp}
predictors: [k5, k618, age, wc, hc, lwg, inc]
selection: {methods: [lasso], lasso: {fold_column: fold, measure: auc, rule: min}}
