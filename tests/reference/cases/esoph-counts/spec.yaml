data: {path: ../../../tables/esoph.csv}
outcome: {events: ncases, non_events: ncontrols}
predictors: [alcgp, tobgp]
