data: {path: ../../../tables/attrition.csv}
outcome: {column: Attrition}
predictors: [Age, Department, JobRole, OverTime, MonthlyIncome]
