import type { Endpoint } from '../api/types';
import { fromTimeField, toTimeField } from '../ui/time';
import type { Action } from './action';
import type { Offered } from './actions';

export function endpointActions({ id, url, enabled }: Endpoint): Offered[] {
  const path = `/webhook-endpoints/${id}`;
  return [
    enabled && {
      label: 'Recover',
      subject: url,
      effect: 'Sends this endpoint, at a steady pace, the events that it missed.',
      path: `${path}/recover`,
      fields: [
        { name: 'since', label: 'Since (UTC)', type: 'datetime-local', initial: toTimeField(-7) },
      ],
      body: ({ since }) => ({ since: fromTimeField(since) }),
    },
    {
      label: enabled ? 'Disable' : 'Enable',
      subject: url,
      effect: enabled
        ? 'Stops deliveries to this endpoint. Its events are kept.'
        : 'Starts deliveries again, and sends the endpoint what it missed.',
      path,
      method: 'PATCH',
      grave: enabled,
      body: () => ({ enabled: !enabled }),
    },
  ];
}

export function replay(eventId: string, endpointId: string): Action {
  return {
    label: 'Replay',
    subject: eventId,
    effect: 'Delivers the same event, under the same id, to this endpoint again. No money moves.',
    path: `/events/${eventId}/replay`,
    body: () => ({ endpoint_id: endpointId }),
  };
}
