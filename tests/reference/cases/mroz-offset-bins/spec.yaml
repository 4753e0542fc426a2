data: {path: ../../../../examples/data/mroz.csv}
outcome: {column: lfp}
predictors: [k5, {bins: age, cuts: [40, 50]}]
offset: lwg
