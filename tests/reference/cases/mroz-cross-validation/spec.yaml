data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {fold_column: fold}
selection: {methods: [backward_aic], use: backward_aic}
