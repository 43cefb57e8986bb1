// How far the webhook is behind the events.
import {$, el, fill} from './dom.js';
import {call} from './client.js';
import {duration, when} from './clock.js';
import {keepFresh} from './loading.js';
import {warning} from './warnings.js';

const worryingLag = 60; // seconds

export function startWebhook() {
  const warn = warning();
  keepFresh(async () => {
    const status = await call('GET', 'v1/webhook').catch(() => null);
    if (!status?.configured) {
      fill($('#webhook'), status ? 'Not set' : 'Unknown');
      return warn(null);
    }
    const {lag_seconds: lag, last_error, last_error_at} = status;
    const behind = `${lag < worryingLag ? `${Math.floor(lag)} s` : duration(lag * 1000)} behind`;
    const failure = last_error && `The last failure was on ${when(last_error_at)}: ${last_error}.`;
    fill($('#webhook'), lag < 1 ? 'Up to date' : [behind, last_error && el('small', {title: failure}, `last failure: ${last_error}`)]);
    warn(lag >= worryingLag && `The webhook is more than a minute behind. No event is lost. ${failure ?? ''}`, 'warn');
  });
}
