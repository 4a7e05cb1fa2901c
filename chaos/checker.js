// Compares four accounts of a run: what callers were told, the provider's book, the webhooks that
// arrived, and what the API says at the end. It imports nothing, so it shares no mistake with the server.

const FINAL = ['completed', 'failed', 'canceled'];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

const sum = (amounts) => amounts.reduce((total, amount) => total + BigInt(amount), 0n);

function* doubled({ told, book, operations, accepted }) {
  for (const [intent, answers] of told) {
    const acceptances = new Set(
      answers.filter(({ status }) => status === 201).map(({ digest }) => digest),
    );
    if (acceptances.size > 1) yield `${intent} was accepted with different answers`;
  }
  for (const [name, transfers] of groupBy(book, ({ id, intent }) => intent ?? id)) {
    if (transfers.length > 1) yield `${name} is in the provider's book ${transfers.length} times`;
  }
  for (const { id } of [...operations, ...book]) {
    if (!accepted.has(id)) yield `${id} exists, and no caller was told of it`;
  }
}

function* lost({ accepted, operations }) {
  const stored = new Set(operations.map(({ id }) => id));
  for (const id of accepted) if (!stored.has(id)) yield `${id} was accepted, and is gone`;
}

function* stuck({ operations, openCases }) {
  for (const { id, status } of operations)
    if (!FINAL.includes(status)) yield `${id} is still ${status}`;
  for (const { kind, summary } of openCases) yield `a ${kind} case is still open: ${summary}`;
}

function* falseVerdicts({ operations, book, canceled }) {
  const moved = new Map(
    book.filter(({ status }) => status !== 'declined').map(({ id, amount }) => [id, amount]),
  );
  for (const { id, status, settled_amount } of operations) {
    const ours = status === 'completed' ? settled_amount : undefined;
    if (FINAL.includes(status) && ours !== moved.get(id)) {
      yield `${id} is ${status} for ${ours ?? 0}, and the provider moved ${moved.get(id) ?? 0}`;
    }
    if (canceled.has(id) && status !== 'canceled')
      yield `${id} was said to be canceled, and is ${status}`;
  }
}

function* overRefunded({ operations }) {
  const completed = operations.filter(
    ({ kind, status }) => kind === 'refund' && status === 'completed',
  );
  const refunds = groupBy(completed, ({ payment_id }) => payment_id);
  for (const { id, kind, settled_amount, refunded_amount } of operations) {
    const total = sum((refunds.get(id) ?? []).map(({ amount }) => amount));
    if (
      kind === 'charge' &&
      (total > BigInt(settled_amount ?? 0) || total !== BigInt(refunded_amount))
    ) {
      yield `${id} of ${settled_amount} shows ${refunded_amount} refunded, and its refunds come to ${total}`;
    }
  }
}

function* wrongWebhooks({ operations, events, forgeries, accepted }) {
  yield* forgeries;
  const endings = groupBy(
    events.filter(({ happening }) => FINAL.includes(happening)),
    ({ operationId }) => operationId,
  );
  for (const { id, status } of operations.filter(({ status }) => FINAL.includes(status))) {
    const heard = (endings.get(id) ?? []).map(({ happening }) => happening).join();
    if (heard !== status) yield `${id} is ${status}, and its webhooks said [${heard}]`;
  }
  for (const id of endings.keys())
    if (!accepted.has(id)) yield `a webhook told of ${id}, which was never accepted`;
}

function* wrongLedger({ book, balances }) {
  const completed = book.filter(({ status }) => status === 'completed');
  const theirs = sum(
    completed.map(
      ({ kind, amount, fee }) => (kind === 'charge' ? 1n : -1n) * BigInt(amount) - BigInt(fee),
    ),
  );
  const ours = sum(balances.map(({ balance }) => balance));
  if (ours !== theirs) yield `the ledger holds ${ours}, and the provider ${theirs}`;
  for (const { pending_in, pending_out } of balances) {
    if (pending_in !== '0' || pending_out !== '0')
      yield `the ledger still has ${pending_in} and ${pending_out} in flight`;
  }
}

/** What went wrong, by kind. Every list is empty after a good run. */
export function check(run) {
  const checks = { doubled, lost, stuck, falseVerdicts, overRefunded, wrongWebhooks, wrongLedger };
  return Object.fromEntries(Object.entries(checks).map(([kind, find]) => [kind, [...find(run)]]));
}
