title: Which mortgage applications are denied
data: {path: data/hmda.csv}
outcome: {column: deny, event: yes}
variables:
  deny: {label: denial}
  dir: {label: Debt payments to income}
  hir: {label: Housing costs to income}
  lvr: {label: Loan to value}
  ccs: {label: Consumer credit score, unit: points}
  mcs: {label: Mortgage credit score, unit: points}
  pbcr: {label: Public bad credit record}
  dmi: {label: Denied mortgage insurance}
  self: {label: Self-employed}
  single: {label: Single}
  uria: {label: Unemployment in industry, unit: points}
  condominium: {label: Condominium}
  black: {label: Black applicant}
validation: {column: sample}
threshold: youden
rebalancing: {methods: [weights, oversample, undersample, smote, rose]}
subgroups: [black]
checks: {auc: {min: 0.7}, psi: {max: 0.25}, forbid: [separation]}
