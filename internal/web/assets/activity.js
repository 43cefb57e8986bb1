// The live charts.
import {$, badge, count, counted, el, fill} from './dom.js';
import {call} from './client.js';
import {dataset, mark, timeline} from './charts.js';
import {keepFresh, loader} from './loading.js';

// In seconds. Samples come once a second, and nothing is known of the time between two that are further apart than longestStep.
const [span, longestStep] = [120, 2.5];

// All charts share the switches, and the seconds shown, which are fewer on an instance that has just started.
let [switches, shown] = [[], span];

const secondsBetween = (earlier, later) => (Date.parse(later.at) - Date.parse(earlier.at)) / 1000;

// pointsOf breaks the line wherever samples are missing.
function pointsOf(samples, field) {
  return samples.flatMap((sample, i) => {
    const point = {x: -secondsBetween(sample, samples.at(-1)), y: sample[field]};
    return i > 0 && secondsBetween(samples[i - 1], sample) > longestStep ? [{x: point.x - 1, y: null}, point] : point;
  });
}

// A series shows one field of each sample.
function addChart(title, scope, unit, series) {
  const canvas = el('canvas', {role: 'img'});
  $('#activity .charts').append(el('figure', {className: 'card'},
    el('figcaption', {}, el('h3', {}, title), badge(scope, scope === 'all instances' ? 'info' : '')),
    el('div', {className: 'plot'}, canvas)));
  const chart = timeline(canvas, series.map(one => dataset(one, [])), unit, {min: -span, max: 0});
  return samples => {
    series.forEach(({field}, i) => { chart.data.datasets[i].data = pointsOf(samples, field); });
    chart.options.scales.x.min = -shown;
    chart.options.scales.x.ticks.stepSize = shown / 4;
    canvas.ariaLabel = `${title}, ${unit}, now: ${series.map(({name, field}) => `${name} ${samples.at(-1)?.[field]?.toFixed(1) ?? 'none'}`).join(', ')}`;
    mark(chart, switches);
  };
}

function switchesIn(samples) {
  return samples
    .filter((sample, i) => i > 0 && sample.strategy !== samples[i - 1].strategy)
    .map(sample => ({x: -secondsBetween(sample, samples.at(-1)) - .5, text: sample.strategy}));
}

// The database keeps no history, so this chart is made of the totals that the page has seen.
function addSalesChart() {
  const draw = addChart('Units sold', 'all instances', 'per second', [{name: 'sold, less returns', field: 'rate', color: 'teal'}]);
  let samples = [];
  return stock => {
    // Archiving an item takes its units out of `sold`, which is no sale and no return.
    const [last, sample] = [samples.at(-1), {at: stock.server_time, sold: stock.sold + stock.sold_archived}];
    const step = last ? secondsBetween(last, sample) : Infinity;
    sample.rate = step > 0 && step <= longestStep ? (sample.sold - last.sold) / step : null;
    samples = [...samples, sample].filter(kept => secondsBetween(kept, sample) <= span);
    draw(samples);
  };
}

// startActivity returns the function that adds the latest totals to the chart of units sold.
export function startActivity() {
  const [section, here] = [$('#activity'), 'this instance'];
  const drawOutcomes = addChart('Orders and refusals', here, 'per second', [
    {name: 'orders', field: 'orders', color: 'blue'},
    {name: 'refused', field: 'refusals', color: 'amber'},
    {name: 'busy or failed', field: 'failures', color: 'red'},
  ]);
  const addTotals = addSalesChart();
  const drawLatency = addChart('Latency of a purchase', here, 'ms', [
    {name: 'median', field: 'p50_ms', color: 'blue'},
    {name: 'p99', field: 'p99_ms', color: 'amber'},
  ]);
  const drawWait = addChart('Lock wait', here, 'ms', [{name: 'mean of a batch', field: 'lock_wait_ms', color: 'blue'}]);
  const drawSize = addChart('Batch size', here, 'commands', [{name: 'mean', field: 'batch_size', color: 'blue'}]);

  keepFresh(loader(section, () => call('GET', 'v1/activity'), ({instance, queued, rejected_writes, samples}) => {
    fill($('#instance'), `Instance ${instance}: ${count(queued)} queued, ${counted(rejected_writes, 'write')} stopped by the version check`);
    switches = switchesIn(samples);
    const known = samples.length > 0 ? secondsBetween(samples[0], samples.at(-1)) : 0;
    const opened = performance.now() / 1000;
    shown = [span / 6, span / 3].find(seconds => Math.max(known, opened) <= seconds) ?? span;
    for (const draw of [drawOutcomes, drawLatency, drawWait, drawSize]) draw(samples);
  }), section);
  return addTotals;
}
