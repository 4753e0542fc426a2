data: {path: ../../../tables/respiratory.csv}
outcome: {column: outcome}
predictors: [{interaction: [treat, baseline]}, age]
cluster: [center, id]
