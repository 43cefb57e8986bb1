// The warnings at the top of every view.
import {$, el, fill} from './dom.js';

// warning returns the function that shows one warning, or without a message takes it away.
export function warning() {
  const line = el('p');
  $('#warnings').append(line);
  return (message, tone = 'bad') => {
    line.className = tone;
    fill(line, message);
  };
}
