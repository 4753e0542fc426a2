data: {path: ../../../tables/endometrial.csv}
outcome: {column: HG}
model: {estimator: ml}
