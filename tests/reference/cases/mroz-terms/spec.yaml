data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp, event: yes}
predictors: [k5, wc, {interaction: [k5, wc]}, {log: age}, {spline: inc, knots: 4}]
