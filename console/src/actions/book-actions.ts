import { withQuery } from '../api/client';
import type { Books, Connection } from '../api/types';
import { parseMoney } from '../money';
import type { Choices, Field } from '../ui/field';
import { fromTimeField, toTimeField } from '../ui/time';
import type { Action } from './action';

function connectionField(connections: Choices): Field {
  const choices: Choices = connections.length > 1 ? [['', 'Choose…'], ...connections] : connections;
  return { name: 'connection_id', label: 'Connection', choices };
}

export function adjust(connections: Connection[]): Action {
  return {
    label: 'Add adjustment',
    effect:
      'Enters in the ledger, for good, money that came or went by no payment: funding, a payout by the provider, a correction. It sends nothing.',
    path: '/adjustments',
    grave: true,
    fields: [
      connectionField(connections.map(({ id, name }) => [id, name])),
      {
        name: 'direction',
        label: 'Direction',
        choices: [
          ['', 'Choose…'],
          ['in', 'In: raises the balance'],
          ['out', 'Out: lowers the balance'],
        ],
      },
      { name: 'currency', label: 'Currency' },
      { name: 'amount', label: 'Amount', hint: 'In major units, such as 1234.56.' },
    ],
    body: ({ amount = '', currency = '', ...rest }) => {
      const assets = connections.find(({ id }) => id === rest.connection_id)?.assets;
      return { ...rest, currency, amount: parseMoney(amount, currency.toUpperCase(), assets) };
    },
  };
}

export function settle({ connection_id, currency }: Books): Action {
  return {
    label: 'Settle',
    effect: `Closes the ${currency} entries since the last settlement into a statement that never changes. It sends nothing.`,
    path: '/settlements',
    grave: true,
    opensResult: true,
    fields: [
      {
        name: 'until',
        label: 'Last day',
        type: 'date',
        initial: toTimeField(-1).slice(0, 10),
        hint: 'It must have ended in the connection’s time zone.',
      },
    ],
    body: ({ until }) => ({ connection_id, currency, until }),
  };
}

export function reconcile(connections: Choices): Action {
  return {
    label: 'Reconcile',
    effect:
      'Compares a period with the rail’s own records, and opens a case for each difference. It changes no amount and sends no money.',
    path: '/reconciliations',
    opensResult: true,
    fields: [
      connectionField(connections),
      { name: 'from', label: 'From (UTC)', type: 'datetime-local', initial: toTimeField(-1) },
      { name: 'to', label: 'Up to (UTC)', type: 'datetime-local', initial: toTimeField(0) },
    ],
    body: ({ connection_id, from, to }) => ({
      connection_id,
      from: fromTimeField(from),
      to: fromTimeField(to),
    }),
  };
}

/** The API names these when it cannot read a file, so they are labelled with the same names. */
const READING_OPTIONS = Object.entries({
  charset: 'The file’s encoding, such as cp949 or windows-1252.',
  currency: 'The only currency that the file covers.',
  decimal_mark: 'Either point or comma.',
  date_order: 'One of ymd, dmy and mdy.',
  provider_id_column: 'For this and the next five, the file’s own header.',
  amount_column: undefined,
  currency_column: undefined,
  date_column: undefined,
  type_column: undefined,
  fee_column: undefined,
  charge_types: 'For this and the next three, the file’s own types, separated by commas.',
  refund_types: undefined,
  payout_types: undefined,
  ignore_types: undefined,
}).map(([name, hint]): Field => ({ name, label: name, hint, optional: true }));

export function uploadStatement(connections: Choices): Action {
  return {
    label: 'Upload statement',
    effect:
      'Compares a provider’s statement with our records of the days that it covers, and opens a case for each difference.',
    path: '/statements',
    reasonless: true,
    opensResult: true,
    fields: ({ reading }) => [
      connectionField(connections),
      {
        name: 'file',
        label: 'CSV file',
        type: 'file',
        hint: 'With the columns provider_id, amount, currency and date, and perhaps type and fee.',
      },
      {
        name: 'reading',
        label: 'How to read it',
        choices: [
          ['', 'Work it out from the file'],
          ['options', 'Set options'],
        ],
        optional: true,
      },
      ...(reading ? READING_OPTIONS : []),
    ],
    upload: ({ connection_id, reading: _reading, ...options }, form) => ({
      path: withQuery(`/connections/${connection_id}/statements`, options),
      headers: { 'content-type': 'text/csv' },
      body: form.get('file') as File,
    }),
  };
}
