title: Satisfaction with housing in Copenhagen
data: data/housing.csv
outcome: {column: Sat, kind: ordinal}
weights: {column: Freq, kind: frequency}
variables:
  Sat: {label: Satisfaction, levels: [Low, Medium, High]}
  Infl: {label: Influence on management, levels: [Low, Medium, High]}
  Type: {label: Type of housing, reference: Tower}
  Cont: {label: Contact with neighbours, levels: [Low, High]}
