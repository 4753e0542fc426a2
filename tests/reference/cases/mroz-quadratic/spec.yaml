data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp, event: yes}
predictors: [k5, age, wc, lwg, inc, {square: lwg}]
compare:
  linear: [k5, age, wc, lwg, inc]
  no_college: [k5, age, lwg, inc, {square: lwg}]
