data: {path: ../../../../examples/data/default.csv}
outcome: {column: default, event: Yes}
variables:
  income: {label: Annual income, unit: USD, per: 1000}
scenarios:
  - {student: Yes, balance: 1500, income: 40000}
  - {student: No, balance: 1500, income: 40000}
effects:
  - {x: balance, color: student}
