data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp}
predictors: [k5, k618, age, wc, hc, lwg, inc]
validation: {column: sample}
compare: {small: [k5, age]}
