data: {path: ../../../../examples/data/hmda.csv}
outcome: {column: deny, event: yes}
validation: {column: sample}
rebalancing:
  methods: [weights, oversample, undersample, smote, rose]
  class_weights: {no: 3, yes: 22}
