data: {path: ../../../../examples/data/mroz.csv}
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
  - {x: lwg, y: inc, facet: k5, at: {wc: yes}}
