import { useEffect, type ReactNode } from 'react';
import { countOf } from '../words';

interface ViewProps {
  title: string;
  /** Shown in place of the title, which still names the tab. */
  heading?: ReactNode;
  subtitle?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function View({ title, heading, subtitle, actions, children }: ViewProps) {
  useEffect(() => {
    document.title = `${title} · payonce`;
  }, [title]);
  return (
    <>
      <div className="view-head">
        <div>
          <h1>{heading ?? title}</h1>
          {subtitle && <p className="muted">{subtitle}</p>}
        </div>
        {actions}
      </div>
      {children}
    </>
  );
}

export function Panel(props: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="panel" aria-label={props.title}>
      <div className="panel-head">
        <h2>{props.title}</h2>
        {props.actions}
      </div>
      {props.children}
    </section>
  );
}

/** A row of figures, by their names. */
export function Figures({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="figures">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === 'number' ? countOf(value) : value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}
