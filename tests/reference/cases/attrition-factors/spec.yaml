data: {path: ../../../tables/attrition.csv}
outcome: {column: Attrition}
predictors: [Age, DailyRate, DistanceFromHome, HourlyRate, JobLevel, MonthlyIncome, MonthlyRate, NumCompaniesWorked, PercentSalaryHike, JobRole, OverTime, MaritalStatus]
selection:
  methods: [best_subset_aic, best_subset_bic, forward_aic, backward_aic, forward_bic, backward_bic]
