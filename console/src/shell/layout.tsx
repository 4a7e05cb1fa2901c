import { useContext, useEffect, useRef } from 'react';
import { Link, NavLink, Outlet, useLocation } from 'react-router';
import { signOut } from '../api/client';
import { useCaseCounts } from '../api/hooks';
import { countOf, sumOf } from '../words';
import logo from './logo.svg';
import { SearchBox } from './search-box';
import { Session } from './session';

const SECTIONS = {
  '/': 'Overview',
  '/cases': 'Work list',
  '/payments': 'Payments',
  '/reconciliations': 'Reconciliations',
  '/balances': 'Balances',
  '/settlements': 'Settlements',
  '/merchants': 'Merchants',
  '/connections': 'Connections',
  '/endpoints': 'Endpoints',
  '/operators': 'Operators',
  '/audit': 'Audit log',
};

export function Layout() {
  const { name, role } = useContext(Session);
  const openCases = sumOf(useCaseCounts().data?.data ?? [], ({ count }) => count);
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();

  // As after a page load, the keyboard starts at the new view, unless it is typing a search.
  useEffect(() => {
    scrollTo(0, 0);
    if (pathname !== '/search') main.current?.focus({ preventScroll: true });
  }, [pathname]);

  return (
    <div className="layout">
      <header>
        <Link className="brand" to="/">
          <img src={logo} alt="" /> payonce
        </Link>
        <SearchBox />
        <div className="account">
          <span className="muted">
            {name} · {role}
          </span>
          <button onClick={signOut}>Sign out</button>
        </div>
      </header>
      <nav aria-label="Sections">
        {Object.entries(SECTIONS).map(([to, label]) => (
          <NavLink key={to} to={to}>
            {label}
            {to === '/cases' && openCases > 0 && (
              <span className="badge warn">{countOf(openCases)}</span>
            )}
          </NavLink>
        ))}
      </nav>
      <main ref={main} tabIndex={-1}>
        <Outlet key={pathname} />
      </main>
    </div>
  );
}
