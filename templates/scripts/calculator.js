// Reads the form of parts/calculator.html and shows the answer. Every word comes from the page,
// and is only ever copied as text.

const MOST_BARS = 10;
const root = document.getElementById("calculator");
const all = (selector, within = root) => [...within.querySelectorAll(selector)];
const model = JSON.parse(root.querySelector("script[type='application/json']").textContent);
const message = key => root.querySelector(`[data-message="${key}"]`).textContent.trim();
const fields = all(".field").map((box, k) => ({
  entry: model.entries[k],
  control: box.querySelector("input, select"),
  label: box.querySelector("label").textContent.trim(),
  remark: box.querySelector(".remark"),
}));
const barLists = all(".drivers ol").map(list => ({ list, bars: all("li", list) }));

// NaN for a blank, and undefined for what is no number. A comma is a decimal mark only where the
// browser's language has it so, since that is the one that a phone's keypad offers.
function typedNumber(typed) {
  let text = typed.normalize("NFKC").trim().replace("−", "-");
  if (text === "") return NaN;
  if ((1.5).toLocaleString().includes(",")) text = text.replace(",", ".");
  else if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) text = text.replaceAll(",", "");
  const isNumber = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(+text);
  return isNumber ? +text : undefined;
}

function read({ entry, control }) {
  const chosen = () => entry.options[control.value] ?? NaN;
  const typed = entry.options.length ? chosen() : typedNumber(control.value);
  if (typed === undefined) return { refusal: "unreadable" };
  const value = evaluate(entry.read, new Map([[entry.name, typed]]));
  const holds = tree => evaluate(tree, new Map([[entry.name, value]]));
  const refusal = entry.refusals.find(own => holds(own.when))?.reason;
  return { value, refusal, caution: holds(entry.beyond_training) ? "beyond" : undefined };
}

// As `percent` in logitreport/document/numbers.py: rounding must not say never or always.
function percent(chance) {
  const text = (100 * chance).toFixed(chance < 0.001 ? 2 : 1);
  return `${+text === 0 ? "<0.01" : +text === 100 ? ">99.9" : text}%`;
}

function showNumber(element, value, text) {
  element.value = value;
  element.textContent = text;
}

function showOutcomes(outcomes) {
  all(".chance").forEach((line, k) => {
    const { chance, ends } = outcomes[k];
    const numbers = [chance, ...(ends ?? [])];
    all("data", line).forEach((own, j) =>
      j in numbers ? showNumber(own, numbers[j], percent(numbers[j])) : showNumber(own, "", ""),
    );
    line.querySelector("small").hidden = !ends;
  });
}

function showBars(contributions) {
  const longest = Math.max(0.5, ...contributions.slice(0, barLists.length).flat().map(Math.abs));
  barLists.forEach(({ list, bars }, e) => {
    const sized = bars.map((bar, k) => ({ bar, size: contributions[e][k] }));
    sized.sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
    for (const { bar, size } of sized) {
      const digits = Math.abs(size).toFixed(2);
      const sign = +digits === 0 ? "" : size < 0 ? "−" : "+";
      showNumber(bar.querySelector("data"), size, sign + digits);
      bar.className = size < 0 ? "lowers" : "raises";
      bar.style.setProperty("--share", Math.abs(size) / longest);
    }
    list.replaceChildren(...sized.slice(0, MOST_BARS).map(own => own.bar));
  });
}

function update() {
  const readings = fields.map(read);
  fields.forEach(({ control, remark }, k) => {
    const { refusal, caution } = readings[k];
    remark.textContent = refusal || caution ? message(refusal ?? caution) : "";
    control.setAttribute("aria-invalid", Boolean(refusal));
  });
  const naming = (key, flag) => {
    const labels = fields.filter((_, k) => readings[k][flag]).map(own => own.label);
    return labels.length ? `${message(key)} ${labels.join(", ")}` : "";
  };
  let notices = [naming("refused", "refusal")];
  const isRefused = notices[0] !== "";
  all(".chance, .drivers").forEach(part => (part.hidden = isRefused));
  if (isRefused) {
    all("data").forEach(own => showNumber(own, "", ""));
  } else {
    const result = score(model, new Map(fields.map((own, k) => [own.entry.name, readings[k].value])));
    showOutcomes(result.outcomes);
    showBars(result.contributions);
    const flags = ["filled", "unseen"].filter(key => result[key]);
    notices = [...flags.map(message), naming("extrapolated", "caution")];
  }
  root.querySelector(".notice").textContent = notices.join(" ").trim();
}

root.addEventListener("input", update);
update();
root.hidden = false;
document.getElementById("calculator-off").hidden = true;
