data: {path: ../../../../examples/data/creditcard.csv}
outcome: {column: card}
predictors: [reports, income, owner, selfemp, dependents, majorcards]
effects:
  - {x: income, scale: odds}
  - {x: income, scale: log_odds}
