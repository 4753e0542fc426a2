data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp}
predictors: [{interaction: [k5, wc]}, inc]
model: {intervals: wald}
scenarios: [{k5: 1, wc: yes, inc: 20}]
