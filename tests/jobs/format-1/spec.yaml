# With model.json and results.json beside it, as format 1 wrote them. Never regenerate these.
outcome: {column: lfp, event: yes}
predictors: [{interaction: [k5, wc]}, {square: lwg}, {log: age}, {bins: k618, cuts: [1, 3]}, {spline: inc}]
variables: {age: {label: Age, unit: years}, wc: {reference: yes}}
missing: impute
threshold: youden
checks: {auc: {min: 0.7}, psi: {max: 0.25}}
previous: results.json
