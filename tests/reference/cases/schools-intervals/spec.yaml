data: {path: ../../../tables/schools.csv}
outcome: {column: sch.wide}
predictors: [ell, meals, stype]
weights: {column: pw, kind: sampling}
