title: An application scorecard for consumer loans
data: data/loans.csv
outcome: {column: status, event: bad}
scorecard: {points: 600, odds: 50, double: 20, grades: 7, cutoff: 500}
exclude: [marital]
validation: {date: applied, test_from: 2023-10-01}
checks: {auc: {min: 0.7}, psi: {max: 0.25}}
variables:
  seniority: {label: Time in job, unit: years}
  home: {label: Home}
  time: {label: Term, unit: months}
  age: {label: Age, unit: years}
  records: {label: Adverse records}
  job: {label: Job}
  expenses: {label: Expenses}
  income: {label: Income}
  assets: {label: Assets}
  debt: {label: Debt}
  amount: {label: Amount requested}
  price: {label: Price of the goods}
