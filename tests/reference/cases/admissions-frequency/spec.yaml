data: {path: ../../../tables/admissions.csv}
outcome: {column: Admit, event: Admitted}
weights: {column: Freq, kind: frequency}
