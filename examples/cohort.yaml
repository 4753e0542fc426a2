title: Weight and death within ten years
data:
  path: data/nhefs.csv
  where: {age: {min: 30}}
outcome: death
exposure:
  column: wt71
  cuts: [60, 70, 80]
  models:
    Model 1: [sex, age]
  subgroups: [sex, age, exercise]
predictors: [sex, race, age, smokeintensity, exercise]
table_one: {by: wt71}
variables:
  death: {label: Death}
  wt71: {label: Weight, unit: kg, per: 10, reference: 70, at: [50, 90, 110]}
  sex: {label: Sex}
  race: {label: Race, reference: white}
  age: {label: Age, unit: years, per: 10}
  smokeintensity: {label: Cigarettes a day, summary: median}
  exercise: {label: Exercise, levels: [much, moderate, little]}
output: {formats: [html, pdf, docx]}
