title: Who joins the labour force
data: {path: data/mroz.csv}
outcome: {column: lfp, event: yes}
predictors: [k5, k618, age, wc, hc, lwg, inc]
variables:
  lfp: {label: working}
  k5: {label: Young children}
  k618: {label: Older children}
  age: {label: Age, unit: years, per: 10}
  wc: {label: Wife’s college}
  hc: {label: Husband’s college}
  lwg: {label: Log expected wage}
  inc: {label: Other family income, unit: $1000, per: 10}
validation: {column: sample}
selection:
  methods: [best_subset_bic, forward_aic, backward_aic, forward_bic, backward_bic, lasso]
  use: backward_bic
  refine: true
effects:
  - {x: lwg, color: k5, values: {k5: [0, 1, 2]}}
  - {x: lwg, y: inc, facet: k5, values: {k5: [0, 1, 2]}}
