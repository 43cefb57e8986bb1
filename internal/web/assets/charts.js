// The look of all charts, on top of Chart.js.

export const color = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
  applyTheme();
  for (const chart of Object.values(Chart.instances)) {
    // An axis keeps the defaults with which it was made.
    for (const {ticks, title, grid, border} of Object.values(chart.options.scales)) {
      ticks.color = title.color = color('quiet');
      grid.color = border.color = color('line');
    }
    chart.update();
  }
});

function applyTheme() {
  Chart.defaults.color = color('quiet');
  Chart.defaults.borderColor = color('line');
}

applyTheme();
Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, locale: 'en'});
Chart.defaults.font.family = 'system-ui, sans-serif';
Object.assign(Chart.defaults.plugins.legend, {position: 'bottom', align: 'start'});
Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 10, boxHeight: 10});

export function dataset({name, color: tone}, data) {
  return {label: name, data, borderColor: () => color(tone), backgroundColor: () => color(tone)};
}

// timeline draws lines over seconds. x holds further options of that axis.
export function timeline(canvas, datasets, unit, x) {
  return new Chart(canvas, {
    type: 'line',
    data: {datasets},
    options: {
      elements: {point: {radius: isolated}, line: {borderWidth: 2}},
      interaction: {mode: 'index', intersect: false},
      plugins: {tooltip: {callbacks: {title: ([point]) => `${point.parsed.x.toFixed(1)} s`}}},
      scales: {
        x: {type: 'linear', grid: {display: false}, ticks: {maxTicksLimit: 5, maxRotation: 0, callback: seconds => `${seconds} s`}, ...x},
        y: {beginAtZero: true, grace: '10%', ticks: {maxTicksLimit: 5}, title: {display: true, text: unit}},
      },
    },
  });
}

// A value between two gaps has no line to show it.
function isolated({dataset, dataIndex}) {
  const has = at => dataset?.data[at]?.y != null;
  return has(dataIndex - 1) || has(dataIndex + 1) ? 0 : 2;
}

// mark draws upright lines, each given as {x, text}, and with them any new data.
export function mark(chart, marks) {
  chart.options.plugins.annotation.annotations = marks.map(({x, text}, i) => ({
    type: 'line', scaleID: 'x', value: x, adjustScaleRange: false,
    borderColor: () => color('text'), borderWidth: 1, borderDash: [4, 3],
    label: {
      display: Boolean(text), content: text, position: 'start', yAdjust: 19 * (i % 3), padding: 2, font: {size: 11},
      color: () => color('card'), backgroundColor: () => color('text'),
    },
  }));
  chart.update();
}
