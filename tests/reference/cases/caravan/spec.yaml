data: {path: ../../../../examples/data/caravan.csv}
outcome: {column: Purchase, event: Yes}
model: {estimator: ml}
validation: {column: sample}
threshold: youden
rebalancing: {methods: [weights, oversample, undersample, smote]}
