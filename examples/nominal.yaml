title: The vote in the British Election Panel Study
data: data/election.csv
outcome: {column: vote, kind: nominal}
predictors: [age, gender, Blair, Hague, Europe, political_knowledge]
variables:
  vote: {label: Vote, reference: Labour}
  age: {label: Age, unit: years, per: 10}
  gender: {label: Gender}
  Blair: {label: Rating of Blair, unit: points}
  Hague: {label: Rating of Hague, unit: points}
  Europe: {label: Euroscepticism, unit: points}
  political_knowledge: {label: Political knowledge, unit: points}
validation: {column: sample}
selection: {methods: [best_subset_bic, backward_aic, lasso]}
scenarios: [{Blair: 2, Hague: 4}, {Blair: 4, Hague: 2}]
rebalancing: {methods: [weights, undersample, smote]}
