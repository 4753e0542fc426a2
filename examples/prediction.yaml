title: Predicting the denial of a mortgage
data: data/hmda.csv
outcome: deny
model: {estimator: smooth}
validation: {column: sample}
threshold: youden
compare:
  Straight lines: [dir, lvr, ccs, pbcr, dmi]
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
