import type { Balance } from '../ledger/balances.js';

export function balanceList(balances: Balance[]) {
  const data = balances.map((each) => ({
    connection: each.connectionName,
    connection_id: each.connectionId,
    currency: each.currency,
    balance: each.balance.toString(),
    pending_in: each.pendingIn.toString(),
    pending_out: each.pendingOut.toString(),
  }));
  return { data, next_cursor: null };
}
