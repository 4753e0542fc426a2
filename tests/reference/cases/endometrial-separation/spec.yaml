data: {path: ../../../tables/endometrial.csv}
outcome: {column: HG}
