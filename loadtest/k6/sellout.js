// Sells out a new item on running instances, and fails if it was oversold or does not add up.
//
//   SECKILL_ADMIN_KEY=... k6 run loadtest/k6/sellout.js
//
// SECKILL_URLS (comma-separated), STOCK, BUYERS and CONNECTIONS change the defaults below.
import http from 'k6/http';
import exec from 'k6/execution';
import { sleep } from 'k6';
import { Counter, Rate } from 'k6/metrics';

const urls = (__ENV.SECKILL_URLS || 'http://127.0.0.1:8080').split(',').map((url) => url.trim().replace(/\/$/, ''));
const stock = Number(__ENV.STOCK || 200);
const buyers = Number(__ENV.BUYERS || 2000);
const connections = Number(__ENV.CONNECTIONS || 64);
const attempts = 10;
const expected = Math.min(stock, buyers);
const headers = { Authorization: `Bearer ${__ENV.SECKILL_ADMIN_KEY}`, 'Content-Type': 'application/json' };

const orders = new Counter('orders');
const storedOrders = new Counter('stored_orders');
const oversold = new Counter('oversold');
const unanswered = new Counter('unanswered');
const auditOK = new Rate('audit_ok');

export const options = {
  scenarios: { sellout: { executor: 'shared-iterations', vus: Math.min(connections, buyers), iterations: buyers, maxDuration: '5m' } },
  thresholds: {
    oversold: ['count==0'],
    orders: [`count==${expected}`],
    stored_orders: [`count==${expected}`],
    unanswered: ['count==0'],
    audit_ok: ['rate==1'],
  },
};

// "Sold out" is a right answer, not a failed request.
http.setResponseCallback(http.expectedStatuses(200, 201, 409));

export function setup() {
  if (!__ENV.SECKILL_ADMIN_KEY) exec.test.abort('set SECKILL_ADMIN_KEY');
  const sku = `k6-${crypto.randomUUID()}`;
  const reply = http.post(`${urls[0]}/v1/items`, JSON.stringify({ sku, stock }), { headers });
  if (reply.status !== 201) exec.test.abort(`cannot create the item: ${reply.status} ${reply.body || reply.error}`);
  return { sku };
}

export default function ({ sku }) {
  const buyer = exec.scenario.iterationInTest;
  const params = { headers: { ...headers, 'Idempotency-Key': crypto.randomUUID() } };
  for (let attempt = 0; attempt < attempts; attempt++) {
    const url = `${urls[(buyer + attempt) % urls.length]}/v1/items/${sku}/purchase`;
    const { status } = http.post(url, JSON.stringify({ buyer: `buyer-${buyer}` }), params);
    if (status === 201) orders.add(1);
    if (status === 201 || status === 409) return;
    sleep(1);
  }
  unanswered.add(1);
}

export function teardown({ sku }) {
  const audit = http.get(`${urls[0]}/v1/items/${sku}/audit`, { headers }).json();
  auditOK.add(audit.ok === true);
  oversold.add(audit.oversold);
  storedOrders.add(audit.recount.sold);
  for (const difference of audit.differences) console.error(difference);
}
