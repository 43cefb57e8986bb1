// Walks a list of the API. The address keeps the cursor of each page so far, since the API only leads onwards.
import {$, fill} from './dom.js';
import {call, withQuery} from './client.js';
import {addressOf, go, here} from './place.js';

export class Pager {
  #filter;

  // parameter is the name under which the address keeps the cursors.
  constructor(section, {path, limit, parameter}) {
    Object.assign(this, {section, path, limit, parameter, bar: $('.pager', section)});
  }

  get #cursors() { return here().search[this.parameter]?.split('.') ?? []; }

  // load leaves the buttons as they are for another page of the same list, so one that failed can be pressed again.
  load(filter) {
    const list = withQuery(this.path, filter);
    if (list !== this.#filter) this.hide();
    this.#filter = list;
    return call('GET', withQuery(this.path, {...filter, limit: this.limit, cursor: this.#cursors.at(-1)}));
  }

  hide() { this.bar.hidden = true; }

  show({next_cursor}) {
    const [cursors, [back, number, forth]] = [this.#cursors, this.bar.children];
    this.#lead(back, cursors.length > 0 && cursors.slice(0, -1));
    this.#lead(forth, next_cursor && [...cursors, next_cursor]);
    fill(number, `Page ${cursors.length + 1}`);
    this.bar.hidden = cursors.length === 0 && !next_cursor;
  }

  #lead(button, cursors) {
    button.ariaDisabled = !cursors;
    button.onclick = () => cursors && go(addressOf(here().view, {...here().search, [this.parameter]: cursors.join('.')}), {to: this.section});
  }
}
