title: Earlier abortions and secondary infertility
data: data/infert.csv
outcome: case
matched: stratum
predictors: [spontaneous, induced]
variables:
  case: {label: Infertility}
  spontaneous: {label: Spontaneous abortions, type: categorical, recode: {2: 2 or more}}
  induced: {label: Induced abortions, type: categorical, recode: {2: 2 or more}}
