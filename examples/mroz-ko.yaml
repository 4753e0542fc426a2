title: 기혼 여성의 경제활동 참여
language: ko
data: {path: data/mroz.csv}
outcome: {column: lfp, event: 예}
predictors: [k5, k618, age, wc, hc, lwg, inc]
variables:
  lfp: {label: 경제활동 참여, recode: {yes: 예, no: 아니오}}
  k5: {label: 미취학 자녀 수, unit: 명}
  k618: {label: 취학 자녀 수, unit: 명}
  age: {label: 나이, unit: 세, per: 10}
  wc: {label: 본인 학력, recode: {yes: 대학, no: 고졸 이하}}
  hc: {label: 남편 학력, recode: {yes: 대학, no: 고졸 이하}}
  lwg: {label: 로그 기대임금}
  inc: {label: 기타 가구소득, unit: $1000, per: 10}
selection: {methods: [best_subset_bic, forward_aic, backward_aic, lasso], use: best_subset_bic}
output: {primer: true}
