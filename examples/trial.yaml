title: Indomethacin to prevent pancreatitis after ERCP
data: data/indomethacin.csv
outcome: outcome
exposure:
  column: rx
  randomised: true
  subgroups: [gender, age, sod]
predictors: [risk]
variables:
  outcome: {label: Pancreatitis}
  rx: {label: Treatment, reference: placebo}
  risk: {label: Risk score}
  age: {label: Age, unit: years}
  gender: {label: Gender}
  sod: {label: Sphincter of Oddi dysfunction}
output: {formats: [html, pdf, docx]}
