title: Who buys caravan insurance
data: {path: data/caravan.csv}
outcome: {column: Purchase, event: Yes}
model: {estimator: ml}
validation: {column: sample}
threshold: youden
rebalancing: {methods: [weights, oversample, undersample, smote]}
