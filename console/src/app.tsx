import { useState } from 'react';
import { Route, Routes } from 'react-router';
import { ActionHost } from './actions/actions';
import { storedKey } from './api/client';
import { EVERY, useApi } from './api/hooks';
import type { Operator } from './api/types';
import { Layout } from './shell/layout';
import { Session } from './shell/session';
import { SignIn } from './shell/sign-in';
import { View } from './ui/frame';
import { Loaded } from './ui/loaded';
import { AuditView } from './views/audit';
import { BalancesView } from './views/balances';
import { CasesView, CaseView } from './views/cases';
import { ConnectionView } from './views/connection';
import { ConnectionsView } from './views/connections';
import { EndpointsView, EndpointView } from './views/endpoints';
import { MerchantsView, MerchantView } from './views/merchants';
import { OperatorsView, OperatorView } from './views/operators';
import { OverviewView } from './views/overview/overview';
import { PaymentView } from './views/payment/payment';
import { PaymentsView } from './views/payments';
import { ReconciliationView } from './views/reconciliation';
import { ReconciliationsView } from './views/reconciliations';
import { SearchView } from './views/search';
import { SettlementsView, SettlementView } from './views/settlements';

const VIEWS = {
  '': OverviewView,
  search: SearchView,
  cases: CasesView,
  'cases/:id': CaseView,
  payments: PaymentsView,
  'payments/:id': PaymentView,
  reconciliations: ReconciliationsView,
  'reconciliations/:id': ReconciliationView,
  balances: BalancesView,
  settlements: SettlementsView,
  'settlements/:id': SettlementView,
  merchants: MerchantsView,
  'merchants/:id': MerchantView,
  connections: ConnectionsView,
  'connections/:id': ConnectionView,
  endpoints: EndpointsView,
  'endpoints/:id': EndpointView,
  operators: OperatorsView,
  'operators/:id': OperatorView,
  audit: AuditView,
  '*': () => <View title="Not found">The console has no view at this address.</View>,
};

export function App() {
  const [key, setKey] = useState(storedKey.get);
  const me = useApi<Operator>(key && '/me', EVERY.never);
  if (!key) {
    return (
      <SignIn
        onSignedIn={() => {
          setKey(storedKey.get());
        }}
      />
    );
  }
  return (
    <Loaded reading={me}>
      {(operator) => (
        <Session value={operator}>
          <ActionHost>
            <Routes>
              <Route element={<Layout />}>
                {Object.entries(VIEWS).map(([path, Content]) => (
                  <Route key={path} path={`/${path}`} element={<Content />} />
                ))}
              </Route>
            </Routes>
          </ActionHost>
        </Session>
      )}
    </Loaded>
  );
}
