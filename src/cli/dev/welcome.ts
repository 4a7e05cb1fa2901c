import type { Credentials } from './credentials.js';

/** What `dev` prints once it is ready. Each command works as it is pasted. */
export function welcome({
  url,
  admin_url,
  sandbox_url,
  merchant_key,
  operator_key,
}: Required<Credentials>): string {
  const pay = [
    `curl -i ${url}/payments`,
    `-H 'Authorization: Bearer ${merchant_key}'`,
    `-H 'Idempotency-Key: order-1042'`,
    `-H 'Content-Type: application/json'`,
    `-d '{"amount": "15000", "currency": "KRW", "reference": "order-1042"}'`,
  ];
  return `
payonce is ready at ${url}

Make a payment. Paste it twice, and the second answer is a replay of the first:

  ${pay.join(' ')}

Then read what happened to it, with its id in place of PAYMENT_ID:

  curl ${admin_url}/admin/payments/PAYMENT_ID/timeline -H 'Authorization: Bearer ${operator_key}'

Console        ${admin_url}/console  (sign in with ${operator_key})
Demo data      npx payonce demo, in another terminal
API reference  ${url}/docs
Sandbox        ${sandbox_url}
Keys           .payonce/credentials.json
`;
}
