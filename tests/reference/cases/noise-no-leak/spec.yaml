data: {path: ../../../tables/noise.csv}
outcome: {column: y}
selection: {methods: [forward_aic], use: forward_aic}
rebalancing: {methods: [oversample, smote]}
