// One row's probabilities, from the `Calculator` of logitreport/sections/calculator/result.py.

const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const dot = (a, b) => sum(a.map((own, k) => own * b[k]));
const sigmoid = logOdds => 1 / (1 + Math.exp(-logOdds));
const cell = (triangle, i, j) => (j <= i ? triangle[i][j] : triangle[j][i]);

// Each row ends with its right-hand side. A precision matrix needs no pivoting.
function solve(rows) {
  rows.forEach((pivot, k) => {
    for (const row of rows.filter(own => own !== pivot)) {
      const factor = row[k] / pivot[k];
      pivot.forEach((value, j) => (row[j] -= factor * value));
    }
  });
  return rows.map((row, k) => row[rows.length] / row[k]);
}

// As `Filler.fill`: each column of a blank gets its best linear prediction from the others.
function fill(model, row, x) {
  const isBlank = name => Number.isNaN(row.get(name));
  const unknown = model.drivers
    .filter(own => own.variables.some(isBlank))
    .flatMap(own => own.columns);
  const centred = x.map((own, j) => (unknown.includes(j) ? 0 : own - model.means[j]));
  const equations = unknown.map(i => [
    ...unknown.map(j => cell(model.precision, i, j)),
    sum(centred.map((own, j) => own * cell(model.precision, i, j))),
  ]);
  solve(equations).forEach((shift, k) => (x[unknown[k]] = model.means[unknown[k]] - shift));
  return unknown.length > 0;
}

// Each class's chance, and its derivatives by the log-odds. An event is the upper of two classes.
function classChances(kind, logOdds) {
  if (kind === "nominal") {
    const top = Math.max(0, ...logOdds);
    const odds = [0, ...logOdds].map(own => Math.exp(own - top));
    const chances = odds.map(own => own / sum(odds));
    const rest = k => sum(chances.filter((_, j) => j !== k));
    return chances.map((chance, k) => ({
      chance,
      slopes: chances.slice(1).map((other, e) => chance * (e + 1 === k ? rest(k) : -other)),
    }));
  }
  const edges = [Infinity, ...logOdds, -Infinity];
  return edges.slice(1).map((upper, k) => ({
    chance: sigmoid(edges[k]) * sigmoid(-upper) * -Math.expm1(Math.min(upper - edges[k], 0)),
    slopes: logOdds.map((own, e) => sigmoid(own) * sigmoid(-own) * ((e + 1 === k) - (e === k))),
  }));
}

// Wald's, on the log-odds of the class against the rest.
function waldInterval({ parameters, covariance, critical }, x, { chance, slopes }, rest) {
  const gradient = covariance.map(() => 0);
  parameters.forEach((numbers, column) =>
    numbers.forEach((number, e) => {
      const slope = (x[column] * slopes[e]) / (chance * rest);
      if (number) gradient[Math.abs(number) - 1] += Math.sign(number) * slope;
    }),
  );
  const spread = gradient.map((_, i) => sum(gradient.map((g, j) => g * cell(covariance, i, j))));
  const half = critical * Math.sqrt(Math.max(dot(gradient, spread), 0));
  const ends = [-half, half].map(shift => sigmoid(Math.log(chance / rest) + shift));
  return ends.every(Number.isFinite) ? ends : null;
}

function score(model, row) {
  const x = model.columns.map(tree => evaluate(tree, row, model.columns));
  const filled = model.precision !== null && fill(model, row, x);
  const unseen = !filled && model.dependence !== null && Math.abs(dot(model.dependence, x)) > 1e-5;
  const offset = model.offset === null ? 0 : row.get(model.offset);
  const weights = model.weights[0].map((_, e) => model.weights.map(own => own[e]));
  const classes = classChances(model.kind, weights.map(own => dot(own, x) + offset));
  const outcomes = classes.map(own => {
    const rest = sum(classes.filter(other => other !== own).map(other => other.chance));
    const ends = model.uncertainty && !unseen ? waldInterval(model.uncertainty, x, own, rest) : null;
    return { chance: own.chance, ends };
  });
  const contributions = weights.map(own => [
    ...model.drivers.map(({ columns }) => sum(columns.map(j => own[j] * (x[j] - model.means[j])))),
    ...(model.offset === null ? [] : [offset - model.offset_mean]),
  ]);
  return { outcomes: outcomes.slice(model.kind === "binary" ? 1 : 0), contributions, filled, unseen };
}
