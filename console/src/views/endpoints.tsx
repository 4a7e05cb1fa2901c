import { Actions } from '../actions/actions';
import { endpointActions } from '../actions/webhook-actions';
import { withQuery } from '../api/client';
import { useApi, useIdParameter } from '../api/hooks';
import type { DeliveryAttempt, Endpoint } from '../api/types';
import { Badge } from '../ui/badge';
import { Facts } from '../ui/facts';
import { Panel, View } from '../ui/frame';
import { IdLink, MerchantLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Relative, Time } from '../ui/time';
import { countOf } from '../words';

const DISABLED_BECAUSE: Partial<Record<string, string>> = {
  requested: 'Someone asked for it.',
  gone: 'It answered 410 Gone.',
  failing: 'It failed for too long.',
};

function lastDelivery({ health: { last_success_at } }: Endpoint) {
  return last_success_at ? <Relative at={last_success_at} /> : 'Never';
}

const COLUMNS: Columns<Endpoint> = {
  Endpoint: ({ id, url }) => <IdLink id={id}>{url}</IdLink>,
  Health: ({ health }) => <Badge name={health.status} />,
  Merchant: ({ merchant_id }) => <MerchantLink id={merchant_id} />,
  'Last delivery': lastDelivery,
  '#Waiting': ({ health }) => countOf(health.waiting),
  '#Missed': ({ health }) => countOf(health.missed),
};

const FAILURE_COLUMNS: Columns<DeliveryAttempt> = {
  When: ({ at }) => <Time at={at} />,
  Event: ({ event_id }) => <IdLink id={event_id} />,
  Answer: ({ status, error, response }) => error ?? `HTTP ${status} ${response ?? ''}`,
  'Next try': ({ next_attempt_at }) => (next_attempt_at ? <Time at={next_attempt_at} /> : 'None'),
};

export function EndpointsTable({ merchantId }: { merchantId?: string }) {
  return (
    <PagedTable
      name="endpoints"
      path={withQuery('/webhook-endpoints', { merchant_id: merchantId })}
      columns={COLUMNS}
      empty="No webhook endpoints. A merchant adds its own through the API."
    />
  );
}

export function EndpointsView() {
  return (
    <View title="Webhook endpoints" subtitle="Where merchants are told what happened.">
      <Panel title="Newest first">
        <EndpointsTable />
      </Panel>
    </View>
  );
}

export function EndpointView() {
  const path = `/webhook-endpoints/${useIdParameter()}`;
  return (
    <Loaded reading={useApi<Endpoint>(path)}>
      {(endpoint) => (
        <View
          title="Webhook endpoint"
          subtitle={endpoint.url}
          actions={<Actions of={endpointActions(endpoint)} />}
        >
          <Panel title="Health">
            <Health endpoint={endpoint} />
          </Panel>
          <Panel title="Failed deliveries">
            <PagedTable path={`${path}/failures`} columns={FAILURE_COLUMNS} empty="None." />
          </Panel>
        </View>
      )}
    </Loaded>
  );
}

function Health({ endpoint }: { endpoint: Endpoint }) {
  const { status, failing_since, waiting, missed } = endpoint.health;
  return (
    <Facts
      of={{
        Status: <Badge name={status} />,
        Because: DISABLED_BECAUSE[endpoint.disabled_reason ?? ''],
        'Failing since': failing_since && <Time at={failing_since} />,
        'Last delivery': lastDelivery(endpoint),
        Waiting: countOf(waiting),
        Missed: countOf(missed),
        Merchant: <MerchantLink id={endpoint.merchant_id} />,
        'Event types': endpoint.event_types.join(', ').replace('*', 'All'),
      }}
    />
  );
}
