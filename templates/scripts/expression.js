// Runs the trees of logitreport/model/expression.py. A missing value is NaN here.

function interpolate(x, xs, ys) {
  if (Number.isNaN(x)) return x;
  const next = xs.findIndex(edge => edge > x);
  if (next <= 0) return ys[next === 0 ? 0 : ys.length - 1];
  const share = (x - xs[next - 1]) / (xs[next] - xs[next - 1]);
  return ys[next - 1] + share * (ys[next] - ys[next - 1]);
}

const OPERATIONS = {
  add: (...parts) => parts.reduce((a, b) => a + b),
  subtract: (a, b) => a - b,
  multiply: (...parts) => parts.reduce((a, b) => a * b),
  divide: (a, b) => a / b,
  power: Math.pow,
  log: Math.log,
  max: Math.max,
  interpolate,
  less: (a, b) => a < b,
  at_most: (a, b) => a <= b,
  one_of: (x, options) => options.includes(x),
  is_missing: Number.isNaN,
  all: (...conditions) => conditions.every(Boolean),
  any: (...conditions) => conditions.some(Boolean),
  if: (condition, then, otherwise) => (condition ? then : otherwise),
};

// `row` maps each variable's name to its value, and `columns` are the model's trees.
function evaluate(tree, row, columns) {
  if (tree === null) return NaN;
  if (tree.op === undefined) return tree;
  if (tree.op === "value") return row.get(tree.args[0]);
  if (tree.op === "column") return evaluate(columns[tree.args[0]], row, columns);
  return OPERATIONS[tree.op](...tree.args.map(own => evaluate(own, row, columns)));
}
