// The strategies, the health of their nodes, and the switch.
import {$, badge, el, fill, keepRows} from './dom.js';
import {call} from './client.js';
import {button, toast} from './controls.js';
import {keepFresh, loader} from './loading.js';
import {addressOf, go, here} from './place.js';
import {may} from './session.js';
import {warning} from './warnings.js';

const section = $('#locks');
const showRows = keepRows(section, strategy => strategy.name, strategyRow);
const [warnOfNodes, warnOfMode] = [warning(), warning()];
const refresh = loader(section, () => Promise.all([call('GET', 'v1/strategy'), call('GET', 'v1/strategies')]), ([{strategy, mode}, {data}]) => {
  fill($('#strategy'), strategy);
  showRows(data);
  warnOfNodes(...troubleOf(data));
  warnOfMode(mode === 'textbook' && 'This instance runs in the textbook mode, which can oversell.', 'warn');
});

export const startLocks = () => keepFresh(refresh);

// troubleOf returns the warning and its tone. Only the database and the lock in use can stop a sale.
function troubleOf(strategies) {
  const downOf = ({nodes}) => nodes.filter(node => !node.up).map(node => node.address);
  if (downOf(strategies.find(({name}) => name === 'mysql')).length > 0) return ['The database does not answer, so nothing can be sold.'];
  const inUse = strategies.find(strategy => strategy.in_use);
  const down = downOf(inUse);
  if (down.length === 0) return [];
  const cause = `The ${inUse.name} lock gets no answer from ${down.join(', ')}`;
  if (2 * down.length < inUse.nodes.length) return [`${cause}. Selling goes on while most of its nodes answer.`, 'warn'];
  const showLocks = () => go(addressOf('live', here().view === 'live' ? here().search : {}), {to: section});
  return [[`${cause}, so purchases fail. `, may('admin') ? el('button', {onclick: showLocks}, 'Choose another lock') : 'An admin can choose another lock.']];
}

function strategyRow({name, description}) {
  const [nodes, unavailable] = [el('div', {className: 'badges'}), el('small')];
  const use = button('', {}, async () => {
    await call('PUT', 'v1/strategy', {body: {strategy: name}});
    toast(`Switched to ${name}.`);
    await refresh();
  });
  const tr = el('tr', {},
    el('td', {}, el('strong', {}, name), el('small', {}, description)),
    el('td', {}, nodes, unavailable),
    el('td', {}, el('div', {className: 'actions'}, use)));

  function show({in_use, ...strategy}) {
    fill(use, in_use ? 'In use' : 'Switch');
    Object.assign(use, {
      hidden: strategy.unavailable !== null || !(in_use || may('admin')),
      ariaDisabled: in_use, className: in_use ? 'chosen' : '', ariaLabel: in_use ? `${name} is in use` : `Switch to ${name}`,
    });
    fill(unavailable, strategy.unavailable);
    fill(nodes, strategy.nodes.map(({address, up}) => badge(`${address} ${up ? 'up' : 'down'}`, up ? 'good' : 'bad')));
  }
  return {tr, show};
}
