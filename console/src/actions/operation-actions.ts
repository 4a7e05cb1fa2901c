import type { Operation } from '../api/types';
import { editableMoney, formatMoney, parseMoney, type Assets } from '../money';
import type { Field } from '../ui/field';
import { titleOf } from '../words';
import { jsonField, type Action } from './action';
import type { Offered } from './actions';

type Target = Pick<Action, 'subject' | 'path' | 'assets'>;

/** What can be done to a payment or a refund in its present status. */
export function operationActions(operation: Operation, assets: Assets | undefined): Offered[] {
  const { id, kind, status, reference, refundable_amount = '0' } = operation;
  const money = formatMoney(operation.amount, operation.currency, assets);
  const at = (action: string): Target => ({
    subject: `${titleOf(kind)} of ${money} · ${reference ?? id}`,
    path: `/${kind === 'refund' ? 'refunds' : 'payments'}/${id}/${action}`,
    assets,
  });
  return [
    status === 'held' && {
      ...at('approve'),
      label: 'Approve',
      effect: `Sends this ${kind} of ${money} to the rail. Once sent, it may be impossible to stop.`,
      grave: true,
    },
    status === 'held' && {
      ...at('reject'),
      label: 'Reject',
      effect: 'Cancels it for good. Nothing is sent, and no money moves.',
      grave: true,
    },
    status !== 'held' && {
      ...at('recheck'),
      label: 'Recheck',
      effect: 'Asks the rail now what became of it. That cannot move the money a second time.',
    },
    status === 'unknown' && resolve(at('resolve'), operation, assets),
    ['accepted', 'processing', 'unknown'].includes(status) && {
      ...at('cancel'),
      label: `Cancel ${kind}`,
      effect:
        'Cancels it at once if nothing that was sent can still take effect. Otherwise the rail is asked to call it off, if it can, and it may still complete.',
      grave: true,
    },
    refundable_amount !== '0' && refund(at('refunds'), operation, assets),
  ];
}

function resolve(target: Target, { amount, currency }: Operation, assets?: Assets): Action {
  const outcome: Field = {
    name: 'outcome',
    label: 'Outcome',
    choices: [
      ['', 'Choose…'],
      ['completed', 'Completed: the money moved'],
      ['failed', 'Failed: the money did not move'],
    ],
  };
  const whatMoved: Field[] = [
    {
      name: 'settled',
      label: `Amount that moved, in ${currency}`,
      initial: editableMoney(amount, currency, assets),
    },
    { name: 'provider_id', label: 'The provider’s id for it, if you have it', optional: true },
  ];
  return {
    ...target,
    label: 'Resolve',
    effect:
      'Ends it for good on your word, so ask the provider first. Completed enters it in the ledger. Failed tells the merchant that it is safe to pay again. It is refused if the rail shows otherwise.',
    grave: true,
    fields: (values) => [outcome, ...(values.outcome === 'completed' ? whatMoved : [])],
    body: ({ outcome, settled, provider_id }) => {
      const moved = settled && parseMoney(settled, currency, assets);
      // Sent unchanged, it would pass for the worth of a transfer that was made in another currency.
      return { outcome, provider_id, settled_amount: moved === amount ? undefined : moved };
    },
  };
}

function refund(target: Target, operation: Operation, assets?: Assets): Action {
  const { currency, refundable_amount = '0' } = operation;
  const most = formatMoney(refundable_amount, currency, assets);
  return {
    ...target,
    label: 'Refund',
    effect: 'Sends money back to the buyer. A refund that has completed cannot be undone.',
    grave: true,
    fields: [
      { name: 'amount', label: `Amount, in ${currency}`, hint: `At most ${most}.` },
      {
        name: 'options',
        label: 'The rail’s options, as JSON',
        hint: 'Rarely needed: a bank account to refund to, for example.',
        optional: true,
      },
    ],
    body: ({ amount = '', options }) => ({
      amount: parseMoney(amount, currency, assets),
      options: options && jsonField('The options', options),
    }),
  };
}
