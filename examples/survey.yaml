title: Serum zinc and high blood pressure in NHANES II
data: data/nhanes2.csv
outcome: highbp
weights: {column: finalwgt, kind: sampling}
strata: stratid
cluster: psuid
missing: multiple
exposure:
  column: zinc
  models:
    Model 1: [race]
  subgroups: [race, diabetes]
predictors: [race, region, diabetes]
variables:
  highbp: {label: High blood pressure}
  zinc: {label: Serum zinc, unit: µg/dL, per: 10}
  race: {label: Race, reference: white}
  region: {label: Region}
  diabetes: {label: Diabetes}
output: {formats: [html, pdf, docx]}
