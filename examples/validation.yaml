# Does an existing equation hold in other women? The equation is made up for this example.
title: Validation of a diabetes risk equation
data: data/pima.csv
outcome: type
given:
  intercept: -15
  coefficients: {glu: 0.032, log(bmi): 2.7, ped: 1.8, age: 0.05}
variables:
  type: {label: diabetes}
  glu: {label: Plasma glucose, unit: mg/dL}
  bmi: {label: Body mass index, unit: kg/m²}
  ped: {label: Diabetes pedigree}
  age: {label: Age, unit: years}
threshold: 0.3
subgroups: [age]
