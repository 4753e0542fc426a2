data: {path: ../../../tables/visits.csv}
outcome: {column: y}
id: person
