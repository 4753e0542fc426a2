data: {path: ../../../tables/respiratory.csv}
outcome: {column: outcome}
predictors: [treat, sex, age, baseline]
cluster: [center, id]
