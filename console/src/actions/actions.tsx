import { createContext, useContext, useEffect, useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useSWRConfig } from 'swr';
import { useMay } from '../shell/session';
import { addressOf } from '../ui/links';
import type { Action } from './action';
import { ActionDialog } from './action-dialog';
import type { Outcome } from './perform';

const TOAST_MS = 8_000;

const Begin = createContext<(action: Action) => void>(() => undefined);

/** Holds the dialog above the views, so that it outlives a button which a live update removes. */
export function ActionHost({ children }: { children: ReactNode }) {
  const [action, setAction] = useState<Action>();
  const [toast, setToast] = useState<{ text: string }>();
  const { mutate } = useSWRConfig();
  const navigate = useNavigate();
  useEffect(() => {
    const timer = setTimeout(setToast, TOAST_MS, undefined);
    return () => {
      clearTimeout(timer);
    };
  }, [toast]);

  function report({ label, opensResult }: Action, { answer, replayed }: Outcome) {
    const result = replayed ? 'an earlier try had done it, and it was not done again' : 'done';
    setToast({ text: `${label}: ${result}.` });
    void mutate(() => true);
    const address = opensResult && addressOf(answer.id);
    if (address) void navigate(address);
  }

  return (
    <Begin value={setAction}>
      {children}
      {action && (
        <ActionDialog
          action={action}
          onDone={(outcome) => {
            report(action, outcome);
          }}
          onClose={() => {
            setAction(undefined);
          }}
        />
      )}
      <div role="status">{toast && <p className="toast">{toast.text}</p>}</div>
    </Begin>
  );
}

export type Offered = Action | false | undefined;

/** Buttons for those of the actions that apply and that the operator's role allows. */
export function Actions({ of }: { of: Offered[] }) {
  const begin = useContext(Begin);
  const may = useMay();
  const allowed = of.flatMap((action) => (action && may(action.role ?? 'operator') ? action : []));
  if (allowed.length === 0) return null;
  return (
    <div className="buttons">
      {allowed.map((action) => (
        <button
          key={action.label}
          onClick={() => {
            begin(action);
          }}
        >
          {action.label}
        </button>
      ))}
    </div>
  );
}
