title: Whose credit card application is accepted
data: {path: data/creditcard.csv}
outcome: {column: card}
# share and expenditure are left out: they are recorded only after a card is issued.
predictors:
  - {bins: reports, cuts: [1, 2]}
  - {spline: income, knots: 4}
  - {log: age}
  - dependents
  - majorcards
  - {interaction: [owner, selfemp]}
variables:
  card: {label: acceptance}
  reports: {label: Derogatory reports}
  income: {label: Yearly income, unit: "$10,000"}
  age: {label: Age, unit: years}
  dependents: {label: Dependants}
  majorcards: {label: Holds a major card}
  owner: {label: Home owner}
  selfemp: {label: Self-employed}
compare:
  reports_only: [reports]
  straight: [reports, income, age, dependents, majorcards, owner, selfemp]
validation: {bootstrap: 200}
effects:
  - {x: reports, color: owner, values: {reports: [0, 1, 2]}}
  - {x: income, color: owner, line: selfemp, scale: log_odds}
  - {x: income, color: owner, fitted: true}
output: {templates: theme, paper: Letter}
