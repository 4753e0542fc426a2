data: {path: ../../../tables/wdbc.csv}
outcome: {column: diagnosis, event: malignant}
