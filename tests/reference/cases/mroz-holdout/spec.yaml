data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {column: sample}
selection: {methods: [backward_bic], use: backward_bic, refine: true}
