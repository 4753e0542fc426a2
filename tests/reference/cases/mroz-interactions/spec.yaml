data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp}
predictors: [k5, age, {square: age}, wc, hc, inc, {interaction: [k5, wc]}, {interaction: [wc, hc]}, {interaction: [age, inc]}]
