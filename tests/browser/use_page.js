// Appended to a page of `bench` by page_test.sh. It uses the page as a reader would, and throws if that goes wrong.

// The stored document is older than `recommended`, and has the timeline of only one row.
const stored = JSON.parse(document.getElementById('data').textContent);
stored.recommended = 1;
stored.results[1].timeline = stored.results.find((row) => row.timeline).timeline;
document.getElementById('data').textContent = JSON.stringify(stored);

addEventListener('DOMContentLoaded', () => {
  const expect = (holds, what) => {
    if (!holds) throw new Error(`expected ${what}`);
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const button = (label) => all('button').find((node) => node.textContent === label);
  const {results, recommended} = stored;
  const lines = () => all('.choosable')[0].tBodies[0].rows;
  const original = [...lines()];

  expect(original[recommended].hasAttribute('aria-current'), 'the recommended row to be open');
  const rates = () => [...lines()].map((line) => results[original.indexOf(line)].kernels_per_second);
  button('Kernels/s').click();
  expect(rates().every((rate, index, list) => !index || rate <= list[index - 1]), 'the fastest row first');
  button('Kernels/s').click();
  expect(rates().every((rate, index, list) => !index || rate >= list[index - 1]), 'the slowest row first');
  button('Kernels/s').click();
  expect(original.every((line, index) => lines()[index] === line), 'the first order again');

  const tabStops = all('a, button, select, summary, [tabindex]').filter((node) => node.tabIndex >= 0);
  expect(tabStops.indexOf(button('Zoom in')) < 5, '"Zoom in" within five tabs');

  const select = all('select').find((node) => node.parentNode.textContent.startsWith('Compare'));
  select.selectedIndex = 1;
  select.dispatchEvent(new Event('change'));
  const views = () => all('.timeline').map((node) => node.dataset.view);
  const [whole] = views();
  showTooltip({clientX: 0, clientY: 0}, ['a span']);
  for (let times = 0; times < 6; ++times) button('Zoom in').click();
  expect(views().length === 2 && views()[0] === views()[1] && views()[0] !== whole, 'two timelines that zoom together');
  expect(all('.timeline').some((node) => node.dataset.timelineSpans > 0), 'work in view after zooming');
  expect(document.querySelector('.tooltip').hidden, 'no tooltip after zooming');

  const names = ['left', 'right'].map((word) => `a_rather_long_name_of_the_${word}_half_of_some_pipeline_of_frames`);
  const shortened = names.map((name) => makeShortener(names)(name, 20));
  expect(shortened[0] !== shortened[1] && shortened.every((name) => name.length <= 20), 'long names to stay apart');
  document.documentElement.dataset.used = 'true';
});
