title: Who defaults on a credit card
data: {path: data/default.csv}
outcome: {column: default, event: Yes}
variables:
  default: {label: defaulting}
  student: {label: Student}
  balance: {label: Balance, unit: $, per: 100}
  income: {label: Annual income, unit: $, per: 10000}
threshold: youden
scenarios:
  - {student: Yes, balance: 1500, income: 40000}
  - {student: No, balance: 1500, income: 40000}
effects:
  - {x: balance, color: student}
subgroups: [student]
output: {primer: true}
